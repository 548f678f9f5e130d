"""The findings that may ask about one call, by their terms, and the facts to which each binds an approval."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from apc.analysis.calls import probes
from apc.analysis.diff.budgets import DAMAGE, counts_against
from apc.analysis.diff.guard_rails import View
from apc.analysis.sessions.chains import Question
from apc.language.canonical import Json
from apc.language.vocabulary import REQUIRE_APPROVAL, STATE_CHANGE_OR_EGRESS

Paths = frozenset[tuple[str | None, ...]]

# A pair is a sequence in either order.
SEQUENCE = "prohibited_sequence"


class Finding(NamedTuple):
    question: Question
    # Two findings of one kind with equal terms are raised together, if both sides see the session's calls alike.
    # A sequence has its earlier steps here, and a budget its ceiling and its hop.
    terms: Any = None
    facts: Paths = frozenset()
    # Whether it can come or go between two proposals of one call with the same facts.
    varies: bool = False

    @property
    def kind(self) -> str:
        return kind_of(self.question)

    @property
    def key(self) -> tuple[str, object]:
        return self.kind, self.terms


def kind_of(question: Question) -> str:
    return SEQUENCE if question[1] == "prohibited_pair" else question[1]


def asking(view: View, properties: frozenset[str]) -> Iterator[Finding]:
    """`properties` are all that a session could come to hold."""
    chain, tool, move, _ = view
    by_case = _read(view, "facts", (chain.listing(tool) or {}).get("cases", ()))
    for question in sorted(move.questions):
        if question[1] == "rule":
            yield from _rules(view, question, by_case)
        elif question[1] != "limit":
            facts = by_case if question[1] == "intent" else frozenset()
            yield Finding(question, None, facts, varies=question[1] == "provenance")
    for _, entry in chain.prohibitions.get(move.action, ()):
        if entry.effect == REQUIRE_APPROVAL and move.fills(entry.steps[-1]):
            code = "prohibited_pair" if entry.is_pair else SEQUENCE
            yield Finding((entry.policy, code), entry.steps[:-1], by_case, varies=True)
    for label, bounds, pairs in chain.bounds if move.properties and len(properties) > 1 else ():
        is_checked = STATE_CHANGE_OR_EGRESS in move.properties or bounds["check"] == "every_call"
        is_waived = properties in pairs or label in move.exempt_from
        if bounds["effect"] == REQUIRE_APPROVAL and is_checked and not is_waived:
            facts = by_case | _read(view, "facts", _selecting(view, bounds["exempt"]))
            allowed = frozenset(pair for pair in pairs if move.properties <= pair)
            yield Finding((label, "rule_of_two"), allowed, facts, varies=True)
    yield from of_budgets_and_rails(view, by_case)


def of_budgets_and_rails(view: View, by_case: Paths = frozenset()) -> Iterator[Finding]:
    for ceiling in view.chain.ceilings:
        if ceiling.effect == REQUIRE_APPROVAL and counts_against(ceiling.meter, view.move):
            terms = ceiling.limit, 0 if ceiling.meter in DAMAGE else ceiling.hop
            yield Finding((ceiling.policy, f"budget_{ceiling.meter}"), terms, varies=True)
    for rail, stated in view.binding.items():
        if rail.effect == REQUIRE_APPROVAL and rail.code == "limit":
            yield Finding((rail.policy, rail.code), measure_of(stated), by_case, varies=True)
        elif rail.effect == REQUIRE_APPROVAL and rail.code == "content":
            yield Finding((rail.policy, rail.code), rail.name, by_case)


def measure_of(limit: Json) -> str:
    return repr([limit.get(key) for key in ("max", "sum", "distinct", "window", "per", "effect")])


def surely_bound(view: View, findings: Iterable[Finding]) -> Paths:
    """The facts that every approval of this call is bound to. A move says whose rule asks, but not which one."""
    found = list(findings)
    candidates = ([each.facts for each in found if each.question == question] for question in view.move.questions)
    return frozenset().union(*(frozenset.intersection(*facts) for facts in candidates if facts))


def _rules(view: View, question: Question, by_case: Paths) -> Iterator[Finding]:
    conditions, ignored = view.chain.setting.subject.data["conditions"], view.move.ignored_arguments
    for rule in _selecting(view, view.chain.policies[question[0]]["rules"]):
        if rule["effect"] == REQUIRE_APPROVAL:
            facts = _read(view, "facts", [rule]) | (by_case if "classes" in rule else frozenset())
            varies = "by_vouched" in conditions.get(rule.get("when"), ())
            varies |= any(not path or path[0] in ignored for path in _read(view, "args", [rule]) if ignored)
            varies |= bool(ignored) and "resources" in rule
            yield Finding(question, (rule.get("when"), rule.get("resources", {}).get("regex")), facts, varies)


def _selecting(view: View, entries: Iterable[Json]) -> list[Json]:
    return [entry for entry in entries if probes.selects(entry, view.tool, view.move.action)]


def _read(view: View, root: str, entries: Iterable[Json]) -> Paths:
    conditions = view.chain.setting.subject.data["conditions"]
    reads = (read for entry in entries if "when" in entry for read in conditions[entry["when"]]["reads"])
    return frozenset(tuple(path) for first, *path in reads if first == root)
