"""Rules about an agent that nothing of its own stops."""

from collections.abc import Iterator

from apc.analysis.lint.findings import Finding, finding
from apc.manifest.linking import Manifests

WORK_CEILINGS = ("max_steps", "max_spend_usd", "max_tokens", "max_wall_clock_seconds")


def findings(manifests: Manifests) -> Iterator[Finding]:
    for agent in manifests.agents.values():
        if agent.enforcement == "monitor":
            message = f"`{agent.name}` only monitors, so its own rules and budgets stop nothing"
            advice = "remove this once the rollout is over; until then, add `# apc-lint: ignore only-monitors`"
            yield finding("only-monitors", agent.given["enforcement"], message, advice)
        budgets = [policy.session for policy in manifests.in_force(agent) if policy.session]
        if agent.entry and all(getattr(session, key) is None for session in budgets for key in WORK_CEILINGS):
            advice = "add `session: {max_steps: N}` here or in a global layer, so that a loop comes to an end"
            yield finding(
                "no-budget", agent.name.span, f"`{agent.name}` has no ceiling on steps, spend, tokens or time", advice
            )
