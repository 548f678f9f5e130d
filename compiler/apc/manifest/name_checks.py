"""Names in a policy that do not fit the arguments of the tools which it is about."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from apc.manifest.diagnostics import Name, Report, suggestion
from apc.manifest.expressions import Condition
from apc.manifest.linking import Manifests, classes_of, facts_of
from apc.manifest.model import Document, Facts, Limit, Prerequisite, Selector
from apc.manifest.tool_selectors import selected

Selecting = Selector | Limit | Prerequisite


def conditions_of(policy: Document) -> Iterator[tuple[Selector | Limit, Condition]]:
    yield from ((rule, each) for rule in policy.rules for each in (rule.when, rule.unless) if each)
    yield from ((each, each.when) for each in policy.exemptions if each.when)
    yield from ((limit, limit.max) for limit in policy.limits if not isinstance(limit.max, Decimal))


def concerns(entry: Selecting, name: str, facts: Facts, *, permits: bool = False) -> bool:
    by_class = entry.classes is None or not classes_of(facts).isdisjoint(entry.classes)
    return by_class and (entry.tools is None or bool(selected(entry.tools, [name], permits=permits)))


def check_names(agent: Document, manifests: Manifests, report: Report) -> None:
    in_force = manifests.in_force(agent)
    _check_definitions_elsewhere(agent, in_force, report)
    naming = [each for policy in in_force for each in conditions_of(policy) if each[1].names]
    sharing = [entry for policy in in_force for entry in policy.requires if entry.same]
    for name, facts in facts_of(agent).items():
        if (schema := facts.args) is None:
            continue
        own = [each for each in (agent.tools[name].scope, *(case.when for case in facts.cases)) if each]
        for condition in (*own, *(each for entry, each in naming if concerns(entry, name, facts))):
            for used in sorted(filter(schema.declares, condition.names)):
                advice = f'write args["{used}"] for the argument, and rename a name under `let`, or narrow this entry'
                report.error(condition.text.span, f"`{used}` is also an argument of `{name}`", advice)
        for entry in sharing:
            is_involved = concerns(entry, name, facts) or not classes_of(facts).isdisjoint(entry.after)
            for argument in entry.same if is_involved else ():
                if not schema.declares(first := str(argument.path[0])):
                    advice = suggestion(first, schema.names, "both calls must have each argument in `same`")
                    report.error(argument.text.span, f"`{name}` has no argument `{first}`", advice)


def _check_definitions_elsewhere(agent: Document, in_force: Sequence[Document], report: Report) -> None:
    """A name under another document's `let` would be read as an argument, which the model sets."""
    defined = {name: policy for policy in in_force for name in policy.let}
    scopes = [tool.scope for tool in agent.tools.values() if tool.scope] if defined else []
    for condition in (*scopes, *(each for policy in in_force for _, each in conditions_of(policy) if defined)):
        for mention in (each for each in condition.mentions if each.root == "args" and each.path[0] in defined):
            name, written = str(mention.path[0]), condition.text.part(mention.start, mention.length)
            if condition.text[mention.start :].startswith(name) and name not in condition.names:
                message = f"`{name}` is under the `let` of {defined[Name(name)].label}, and holds only there"
                report.error(written, message, f'define it here too, or write args["{name}"] for an argument')
