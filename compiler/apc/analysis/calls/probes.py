"""Everything that one policy set asks of a call to one tool, and the mark that each answer leaves."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apc.analysis.calls import hosts
from apc.analysis.calls.slots import Slot, slots_of
from apc.ir.expressions import VOUCHED, Expression, Literal, Operation, contains
from apc.language import automata
from apc.language.canonical import Json
from apc.language.paths import Path
from apc.language.schema_paths import named_paths
from apc.language.vocabulary import EMAIL, URL

# The side (0, or in a comparison also 1), the kind of mark, and what it is about.
Mark = tuple[Any, ...]
Marks = frozenset[Mark]

NOT_TRUE = frozenset((False, None))
NOT_FALSE = frozenset((True, None))


@dataclass
class Probes:
    side: int
    tool: Json
    # Each with the outcomes at which it fires.
    conditions: list[tuple[Expression, frozenset[bool | None], Mark]] = field(default_factory=list)
    # Each fires if any one resource matches it, or if any one does not.
    forbidding: dict[Mark, set[str]] = field(default_factory=dict)
    permitting: list[tuple[str, Mark]] = field(default_factory=list)
    # A compiled `recipients`, which has a regex or the name of a list in the context.
    recipients: list[tuple[Json, Mark]] = field(default_factory=list)
    # The limits with a `sum`. Only a call with arguments leaves their marks, so no proof rests on them.
    sums: list[tuple[Json, Mark]] = field(default_factory=list)
    # What some agent checks for its provenance, and by kind the regexes of all `allow` lists.
    slots: set[Slot] = field(default_factory=set)
    allowed: Mapping[str, Collection[str]] = field(default_factory=dict)
    # Whether the tool has addresses or links, and no closed `args`.
    is_open: bool = False

    @property
    def spared_args(self) -> frozenset[Path] | None:
        """Where else an address or a link cannot stop a call. None if that is everywhere."""
        if not self.recipients and not any(slot.kind in (EMAIL, URL) and not slot.is_link for slot in self.slots):
            return None
        ignored = frozenset((name,) for name in self.tool["reading"].get("ignore_args", ()))
        return ignored if self.is_open else ignored | named_paths(self.schema)

    @property
    def schema(self) -> Json | None:
        schema: Json | None = self.tool["reading"].get("args")
        return schema

    @property
    def templates(self) -> list[list[Any]]:
        return list(self.tool["reading"].get("templates", ()))

    @property
    def stores(self) -> list[list[list[Any]]]:
        """The templates of `writes`, and those of `reads`."""
        return [self.tool["reading"][key] for key in ("writes", "reads") if key in self.tool["reading"]]

    @property
    def regexes(self) -> set[str]:
        return {*map(_any_of, self.forbidding.values()), *(regex for regex, _ in self.permitting)}

    def marks_of_resource(self, is_matched: Callable[[str], bool]) -> set[Mark]:
        hit = {mark for mark, regexes in self.forbidding.items() if is_matched(_any_of(regexes))}
        return {(self.side, "touches"), *hit, *(mark for regex, mark in self.permitting if not is_matched(regex))}

    def ask(self, test: Expression, fires: frozenset[bool | None], *mark: Any) -> None:
        """`vouched()` turns on the chain and the history, so a condition with it leaves a mark for each answer."""
        if not contains(test, VOUCHED):
            self.conditions.append((test, fires, (self.side, *mark)))
            return
        for answer in (False, True):
            self.conditions.append((_given(test, answer), fires, (self.side, "if_vouched", answer, (self.side, *mark))))

    def forbid(self, pattern: Json, *mark: Any) -> None:
        self.forbidding.setdefault((self.side, *mark), set()).add(pattern["regex"])

    def permit(self, pattern: Json, *mark: Any) -> None:
        self.permitting.append((pattern["regex"], (self.side, *mark)))


def _given(test: Expression, vouched: bool) -> Expression:
    if test == VOUCHED:
        return Literal(vouched)
    if isinstance(test, Operation):
        return Operation(test.operator, tuple(_given(operand, vouched) for operand in test.operands))
    return test


def settled(marks: Marks, *, vouched: bool) -> Marks:
    """The marks once it is known what `vouched()` comes to."""
    return marks.union([mark[3] for mark in marks if mark[1] == "if_vouched" and mark[2] == vouched])


def _any_of(regexes: Iterable[str]) -> str:
    return "|".join(sorted(regexes))


def bundled(marks: set[Mark]) -> Marks:
    """The marks of one resource. Its blasts become one mark, because blast adds up over resources."""
    blasts = frozenset(mark for mark in marks if mark[1] == "blast")
    highest = frozenset(mark for mark in blasts if not any(other[:3] == mark[:3] and other > mark for other in blasts))
    return frozenset(marks - blasts | {(None, "blasts", highest)} if blasts else marks)


def classes_of(tool: Json) -> set[str]:
    return {tool["class"], *(case["class"] for case in tool.get("cases", ()))}


def classing(tool: Json) -> object:
    """Where this is the same, so is the class of every call."""
    cases = [(case["when"], case["class"]) for case in tool.get("cases", ())]
    return tool["class"], cases if len(classes_of(tool)) > 1 else []


def selects(entry: Json, name: str, action: str) -> bool:
    """Whether the selectors of a rule or an exemption that need no arguments match."""
    by_name = "tools" not in entry or automata.matches(entry["tools"]["regex"], name)
    return by_name and action in entry.get("classes", [action])


def rule_marks(side: int, policy: str, rule: Json, classes: frozenset[str]) -> dict[str, Mark]:
    """By selector. The rule fires if all are there. Rules that come to the same share a mark, which keeps sets few."""
    selectors = [key for key in ("when", "resources") if key in rule]
    if len(selectors) == 1:
        return {selectors[0]: (side, "rule", policy, rule["effect"], classes)}
    return {key: (side, key, rule["origin"]["entry"]) for key in selectors}


def selected_classes(entry: Json, name: str, tool: Json) -> frozenset[str]:
    return frozenset(action for action in classes_of(tool) if selects(entry, name, action))


def of_tool(side: int, tool: Json, expressions: Mapping[str, Expression]) -> Probes:
    """Only those that tell which of its cases applies."""
    probes = Probes(side, tool)
    for index, case in enumerate(tool.get("cases", ())):
        probes.conditions.append((expressions[case["when"]], frozenset([True]), (side, "case", index)))
        probes.conditions.append((expressions[case["when"]], frozenset([None]), (side, "undetermined", index)))
    return probes


def add_listing(probes: Probes, agent: str, listing: Json, expressions: Mapping[str, Expression]) -> None:
    refused = (probes.side, "refused", f"agent:{agent}")
    if "scope" in listing:
        probes.ask(expressions[listing["scope"]["when"]], NOT_TRUE, *refused[1:])
    if "recipients" in listing:
        probes.recipients.append((listing["recipients"], refused))
    probes.slots |= slots_of(listing)
    probes.is_open |= "other_args" in listing["reading"]


def add_policy(probes: Probes, name: str, label: str, policy: Json, expressions: Mapping[str, Expression]) -> None:
    scope = policy.get("scope", {})
    if "deny" in scope:
        probes.forbid(scope["deny"], "refused", label)
    if "resources" in scope:
        probes.permit(scope["resources"], "refused", label)
    for risk in policy.get("risks", ()):
        if risk["properties"] or risk["sensitivity"]:
            probes.forbid(risk, "risk", label, tuple(risk["properties"]), risk["sensitivity"])
        if risk["blast"]:
            probes.forbid(risk, "blast", label, risk["blast"])
    _add_selectors(probes, name, label, policy, expressions)
    _add_guards(probes, name, label, policy.get("guards", {}))


def _add_guards(probes: Probes, name: str, label: str, guards: Json) -> None:
    if "egress" in guards and hosts.may_give_a_host(probes.templates):
        for regex in hosts.permitted_resources(guards["egress"]):
            probes.permit({"regex": regex}, "refused", label)
    for limit in guards.get("limits", ()):
        if "sum" in limit and selected_classes(limit, name, probes.tool):
            probes.sums.append((limit, (probes.side, "over", limit["key"])))


def _add_selectors(probes: Probes, name: str, label: str, policy: Json, expressions: Mapping[str, Expression]) -> None:
    for rule in policy.get("rules", ()):
        classes = selected_classes(rule, name, probes.tool)
        for selector, mark in rule_marks(probes.side, label, rule, classes).items() if classes else ():
            if selector == "when":
                probes.ask(expressions[rule["when"]], NOT_FALSE, *mark[1:])
            else:
                probes.forbid(rule["resources"], *mark[1:])
    for index, exemption in enumerate(policy.get("rule_of_two", {}).get("exempt", ())):
        if selected_classes(exemption, name, probes.tool):
            if "when" in exemption:
                probes.ask(expressions[exemption["when"]], NOT_TRUE, "unexempt", label, index)
            if "resources" in exemption:
                probes.permit(exemption["resources"], "unexempt", label, index)


def add_intent(probes: Probes, intent: Json) -> None:
    probes.forbid(intent["deny"], "refused", "intent")
    for action in classes_of(probes.tool) & intent["actions"].keys():
        if intent["actions"][action]["limited"]:
            probes.permit(intent["actions"][action], "deviates", action)


def add_steps(probes: Probes, steps: Sequence[tuple[str, str | None]]) -> None:
    for action, regex in steps:
        if regex and action in classes_of(probes.tool):
            probes.forbid({"regex": regex}, "fills", regex)
