"""Warnings: manifests that compile, but probably do not do what their author wants."""

from apc.manifest.diagnostics import Report, suggestion
from apc.manifest.linking import Manifests, classes_of, facts_of
from apc.manifest.model import Delay, Document, Facts, Intent
from apc.manifest.tool_selectors import selected as selected_tools


def warn(manifests: Manifests, report: Report) -> None:
    for policy in manifests.policies:
        if policy.approvals and isinstance(policy.approvals.irreversible, Delay) and not policy.irreversible:
            advice = "list the tools under `irreversible` in this document; a delay covers no other policy's list"
            report.warn(policy.approvals.given["irreversible"], "this delay applies to no tool", advice)
    for agent in manifests.agents.values():
        for callee in agent.may_call:
            if callee not in manifests.agents:
                advice = suggestion(callee, manifests.agents, "add its manifest; until then delegating to it is denied")
                report.warn(callee.span, f"no manifest defines the agent `{callee}`", advice)
        _warn_of_missing_amounts(agent, manifests, report)
        _warn_of_idle_keys(agent, manifests, report)
        for name, facts in facts_of(agent).items():
            tool = agent.tools[name]
            if "recipients" in tool.given and "args" not in facts.given:
                advice = (
                    "add `args`; until then any argument that is an address counts as a recipient, and no other does"
                )
                report.warn(tool.given["recipients"], f"`{name}` has `recipients` but no `args`", advice)
            _warn_of_ignored_resources(facts, report)
            if "resource" not in facts.given and (limit := _refusing_list(agent, facts, manifests)):
                advice = "give it a `resource` template, or `resource: []` if it touches none"
                report.warn(name.span, f"`{name}` has no `resource`, so {limit} always refuses it", advice)


def _warn_of_idle_keys(agent: Document, manifests: Manifests, report: Report) -> None:
    if agent.delegation and not agent.delegation.inherit_session_properties and not agent.may_call:
        advice = "it is about the agents that this one starts; put it on the agent that starts this one"
        report.warn(agent.delegation.given["inherit_session_properties"], "this agent has no sub-agent", advice)
    # A catalog's `text_args` are there for whoever wants them.
    reads_text = any(policy.egress or policy.style for policy in manifests.in_force(agent))
    checked = [
        name
        for name, facts in facts_of(agent).items()
        if facts.trusted_args or (facts.text_args and not facts.catalog and not reads_text)
    ]
    if checked and agent.entry and "provenance" not in agent.given:
        above = (reached[0] for reached in manifests.reach.values() if any(other is agent for other in reached))
        if not any(other.provenance for other in above) and not all(agent.tools[n].delegate_only for n in checked):
            advice = "add `provenance`; until then the user's request vouches for nothing, and links are not checked"
            report.warn(
                checked[0].span, f"`{checked[0]}` has arguments to check, but its agent has no `provenance`", advice
            )


def _warn_of_missing_amounts(agent: Document, manifests: Manifests, report: Report) -> None:
    for limit in (limit for policy in manifests.in_force(agent) for limit in policy.limits):
        for name, facts in facts_of(agent).items() if limit.sum else ():
            by_name = limit.tools is None or selected_tools(limit.tools, [name])
            selected = by_name and (limit.classes is None or classes_of(facts).intersection(limit.classes))
            if selected and limit.sum and facts.args and not facts.args.declares(str(limit.sum.path[0])):
                advice = suggestion(str(limit.sum.path[0]), facts.args.names, "narrow the limit's selectors")
                report.warn(
                    limit.sum.text.span, f"`{name}` has no such argument, so it always fails this limit", advice
                )


def _warn_of_ignored_resources(facts: Facts, report: Report) -> None:
    in_templates = {mention.path[0] for template in facts.templates for mention in template.mentions}
    for name in facts.ignore_args:
        if name in in_templates:
            advice = "remove it from `ignore_args`, or an approval for one resource will admit another"
            report.warn(name.span, f"`{name}` is ignored, but it names a resource", advice)


def _refusing_list(agent: Document, facts: Facts, manifests: Manifests) -> str | None:
    for policy in manifests.in_force(agent):
        if policy.scope and policy.scope.resources is not None:
            return f"`scope.resources` of {policy.kind} `{policy.name}`"
    return next((f"the intent `{name}`" for name, intent in agent.intents.items() if _refuses(intent, facts)), None)


def _refuses(intent: Intent, facts: Facts) -> bool:
    """Whether the intent wants the tool's class, and yet can never admit the tool unasked."""
    wanted = classes_of(facts).intersection(intent.actions)
    limited = all(intent.resources is not None or action in intent.action_resources for action in wanted)
    return bool(wanted) and limited and intent.mode in ("strict", "require_approval")
