"""Rules that hold an intent or a sub-agent against the limits that bind it anyway."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from apc.analysis.lint.findings import Finding, finding
from apc.analysis.lint.unbounded import WORK_CEILINGS
from apc.errors import OutOfReach
from apc.language import automata, globs
from apc.manifest.diagnostics import Name, Span
from apc.manifest.linking import Manifests, classes_of, facts_of
from apc.manifest.model import Document

_CEILINGS = (*WORK_CEILINGS, "max_blast_radius", "max_irreversible")

# Where it is asked for, and what stands in its way.
Excess = tuple[Span, str]


def findings(manifests: Manifests) -> Iterator[Finding]:
    for agent in manifests.agents.values():
        in_force = manifests.in_force(agent)
        for span, excess in _of_intents(agent, in_force):
            yield finding("intent-exceeds-scope", span, excess, "an intent only narrows; remove it, or widen the agent")
        for callee in (manifests.agents[name] for name in manifests.callees(agent) if name != agent.name):
            for span, excess in _of_sub_agent(callee, agent, in_force):
                advice = f"a sub-agent only narrows; remove it, or widen `{agent.name}`"
                yield finding("sub-agent-exceeds-scope", span, excess, advice)


def _of_intents(agent: Document, in_force: Sequence[Document]) -> Iterator[Excess]:
    own = {action for facts in facts_of(agent).values() for action in classes_of(facts)}
    for intent in agent.intents.values():
        yield from (
            (action.span, f"`{agent.name}` has no tool of the class `{action}`")
            for action in intent.actions
            if action not in own
        )
        yield from _classes_beyond((action for action in intent.actions if action in own), in_force)
        by_action = (glob for listed in intent.action_resources.values() for glob in listed)
        yield from _globs_beyond([*(intent.resources or ()), *by_action], in_force)


def _of_sub_agent(callee: Document, parent: Document, in_force: Sequence[Document]) -> Iterator[Excess]:
    yield from (
        (tool.span, f"`{parent.name}` does not list `{tool}`") for tool in callee.tools if tool not in parent.tools
    )
    if callee.scope:
        yield from _classes_beyond(callee.scope.actions or (), in_force)
        yield from _globs_beyond(callee.scope.resources or (), in_force)
    for key in _CEILINGS:
        for policy in in_force:
            asked, limit = (getattr(document.session, key, None) for document in (callee, policy))
            if callee.session and asked is not None and limit is not None and asked > limit:
                yield callee.session.given[key], f"{_named(policy)} has `{key}: {limit}`"


def _classes_beyond(actions: Iterable[Name], in_force: Sequence[Document]) -> Iterator[Excess]:
    for action in actions:
        for policy in in_force:
            if policy.scope and policy.scope.actions is not None and action not in policy.scope.actions:
                yield action.span, f"`{action}` is not in `scope.actions` of {_named(policy)}"


def _globs_beyond(wanted: Iterable[Name], in_force: Sequence[Document]) -> Iterator[Excess]:
    for glob in wanted:
        for policy, scope in ((policy, policy.scope) for policy in in_force if policy.scope):
            with suppress(OutOfReach):
                if (
                    scope.resources is not None
                    and (stray := _outside(glob, globs.permitting(scope.resources))) is not None
                ):
                    yield glob.span, f"this covers `{stray}`, which is outside `scope.resources` of {_named(policy)}"
                if scope.deny and _outside(glob, globs.forbidding(scope.deny)) is None:
                    yield glob.span, f"`scope.deny` of {_named(policy)} forbids all of this"


def _outside(glob: str, regex: str) -> str | None:
    return automata.partition(globs.permitting([glob]), (regex,)).get(frozenset())


def _named(policy: Document) -> str:
    return f"{policy.kind} `{policy.name}`"
