"""Names in a policy that do not fit the arguments of the tools which it is about."""

from collections.abc import Iterator
from decimal import Decimal

from apc.manifest.diagnostics import Report, suggestion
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
