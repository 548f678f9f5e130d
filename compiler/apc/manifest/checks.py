"""Errors that show only once all documents are linked."""

from apc.language.vocabulary import URL
from apc.manifest.diagnostics import Name, Report, listing, suggestion
from apc.manifest.expressions import Condition
from apc.manifest.fields import Field
from apc.manifest.glob_checks import check_globs
from apc.manifest.linking import Manifests, classes_of, facts_of
from apc.manifest.meaning import meaning
from apc.manifest.model import Document, Entry, Facts, Intent
from apc.manifest.name_checks import check_names, conditions_of
from apc.manifest.templates import Template


def check(manifests: Manifests, report: Report) -> None:
    _check_classes(manifests, report)
    _check_kinds(manifests, report)
    for document in manifests.documents:
        _check_ids(document, report)
        _check_argument_names(document, report)
        _check_ignored_arguments(document, report)
    for agent in manifests.agents.values():
        _check_impact(agent, manifests, report)
        _check_hand_off(agent, manifests, report)
        check_names(agent, manifests, report)
        for intent in agent.intents.values():
            _check_overrides(agent, intent, report)
    _check_shared_facts(manifests, report)
    check_globs(manifests, report)


def _check_classes(manifests: Manifests, report: Report) -> None:
    known: set[str] = set()
    for document in manifests.documents:
        known.update(document.classes, *map(classes_of, facts_of(document).values()))
    for name in report.classes_used:
        if name not in known:
            report.undefined("class", name, known, "give a tool this class, or declare it in a top-level `classes`")


def _check_kinds(manifests: Manifests, report: Report) -> None:
    all_facts = [facts for document in manifests.documents for facts in facts_of(document).values()]
    known: set[str] = {URL, *(trusted.kind for facts in all_facts for trusted in facts.trusted_args)}
    for agent in manifests.agents.values():
        if agent.provenance:
            known.update(kinds := agent.provenance.kinds)
            for kind in (trusted.kind for facts in facts_of(agent).values() for trusted in facts.trusted_args):
                if kind not in kinds:
                    advice = suggestion(kind, kinds, f"add `{kind}: {{}}` under its `provenance.kinds`")
                    report.error(kind.span, f"the agent `{agent.name}` does not declare the kind `{kind}`", advice)
    for kind in (vouch.kind for facts in all_facts for vouch in facts.vouches):
        if kind not in known:
            report.undefined("kind", kind, known, "declare it under an agent's `provenance.kinds`")


def _check_ignored_arguments(document: Document, report: Report) -> None:
    for facts in facts_of(document).values():
        checked = {argument.path[0] for argument in facts.checked_arguments}
        for name in facts.ignore_args:
            if name in checked:
                advice = "remove it from `ignore_args`, or an approval of one value would vouch for another"
                report.error(name.span, f"`{name}` is ignored, but its values are checked", advice)


def _check_hand_off(agent: Document, manifests: Manifests, report: Report) -> None:
    asked = agent.delegation and not agent.delegation.inherit_session_properties
    if agent.delegation and asked and manifests.callees(agent) and not manifests.handed_off(agent):
        advice = f"give {listing(manifests.callees(agent))} a `returns` schema; free text would carry an injection back"
        report.error(agent.delegation.given["inherit_session_properties"], "no sub-agent has `returns`", advice)


def _check_ids(policy: Document, report: Report) -> None:
    entries: list[Entry] = [*policy.rules, *policy.exemptions, *policy.prohibited_pairs, *policy.prohibited_sequences]
    entries += [*policy.limits, *policy.requires]
    _report_repeats([entry.id for entry in entries if entry.id], report)
    if stated := policy.outcomes:
        # Apart from the entries', so that a sequence can bear the name of the outcome that it prevents.
        _report_repeats([each.id for kind in (stated.never, stated.possible, stated.at_most) for each in kind], report)


def _report_repeats(ids: list[Name], report: Report) -> None:
    first: dict[str, Name] = {}
    for name in sorted(ids, key=lambda name: name.span[1:]):
        if (other := first.setdefault(name, name)) is not name:
            report.error(name.span, f"repeated id `{name}`", f"rename one; the other is on line {other.span.line}")


def _check_argument_names(document: Document, report: Report) -> None:
    for _, condition in conditions_of(document):
        _report_typos(condition, report)
    for name, tool in document.tools.items():
        if tool.facts is None:
            continue
        conditions = [case.when for case in tool.facts.cases] + ([tool.scope] if tool.scope else [])
        if "args" not in tool.facts.given:
            for condition in conditions:
                _report_typos(condition, report)
        elif schema := tool.facts.args:
            readers: list[Condition | Template | Field] = [
                *conditions,
                *tool.facts.templates,
                *tool.facts.checked_arguments,
                *tool.facts.key_arguments,
            ]
            for reader in readers:
                for root, (argument, *_), start, length in reader.mentions:
                    if root == "args" and argument and not schema.declares(argument):
                        known = [*schema.names, "session", "facts"]
                        advice = suggestion(argument, known, "add it under `properties` in the tool's `args`")
                        report.error(reader.text.part(start, length), f"`{name}` has no argument `{argument}`", advice)


def _report_typos(condition: Condition | None, report: Report) -> None:
    if condition:
        for typo in condition.typos:
            report.error(condition.text.part(typo.start, typo.length), typo.message, typo.advice)


def _check_impact(agent: Document, manifests: Manifests, report: Report) -> None:
    for policy in manifests.in_force(agent):
        if policy.approvals and policy.approvals.threshold is not None:
            for name, facts in facts_of(agent).items():
                if "impact" not in facts.given:
                    message = f"`{name}` has no `impact`, but {policy.kind} `{policy.name}` sets a threshold"
                    report.error(name.span, message, "add `impact: {irreversibility, blast, sensitivity}` to its facts")
            return


def _check_overrides(agent: Document, intent: Intent, report: Report) -> None:
    if "overrides" in intent.given and intent.mode != "strict":
        report.error(
            intent.given["overrides"], "only a strict intent has `overrides`", "make it strict, or remove them"
        )
    own = {frozenset(entry.pair) for entry in agent.prohibited_pairs}
    for pair in intent.overrides:
        if frozenset(pair) not in own:
            advice = "an intent can lift only its own agent's `prohibited_pairs`, and never a sequence"
            report.error(pair[0].span, f"this agent does not prohibit the pair {listing(pair)}", advice)
        for name in pair:
            if name not in intent.actions:
                report.error(
                    name.span, f"`{name}` is not among this intent's `actions`", "add it, or drop the override"
                )


def _check_shared_facts(manifests: Manifests, report: Report) -> None:
    """Otherwise a sub-agent could call a tool harmless that its parent knows is not."""
    for reached in manifests.reach.values():
        own = facts_of(reached[0]) if len(reached) > 1 else {}
        for callee in reached[1:]:
            for name, facts in facts_of(callee).items():
                if name in own and own[name] is not facts and (differences := _differences(own[name], facts)):
                    message = f"`{name}` differs in {differences} between `{reached[0].name}` and `{callee.name}`"
                    report.error(name.span, message, f"move its facts to one catalog; the other is at {own[name].span}")


def _differences(one: Facts, other: Facts) -> str:
    first, second = meaning(one), meaning(other)
    keys = sorted(key for key in first.keys() | second.keys() if first.get(key) != second.get(key))
    return listing("class" if key == "action" else key for key in keys)
