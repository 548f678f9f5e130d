"""What conditions read beyond the call: records, the company's documents and the time.

At each step these could be anything, since any result may have come in. So a proof holds whatever the tools return.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from apc.analysis.calls import kinds
from apc.analysis.calls.arguments import TextIds, Value
from apc.analysis.calls.numbers import MILLIONTH, is_a_key
from apc.analysis.calls.operands import Number, Operand, Outcome, Truth
from apc.analysis.solver.terms import Term, all_of, and_, implies, less, not_
from apc.analysis.solver.variables import Key, Register, Variables
from apc.ir.checks import conditions_of
from apc.ir.expressions import LOOK_UPS, Expression, Literal, Lookup, Operation, parts_of
from apc.ir.program import Agent, Program

# The first part of the key of every input that a played session keeps the same throughout.
SOURCE = "source"


@dataclass(eq=False)
class LookUp:
    """Of one record, or without `key` of all that its kind has."""

    side: int
    kind: str
    key: Sequence[Outcome] | None
    written_key: Key
    exists: Term
    value: Value
    age: Term = 0
    tools: set[str] = field(default_factory=set)
    # Of a whole kind: for each test that a loop makes, whether any record meets it.
    loops: dict[Key, Truth] = field(default_factory=dict)

    @property
    def records(self) -> list[tuple[Term, Value]]:
        """Those that a condition reads, each with whether it is there."""
        if self.key is not None:
            return [(self.exists, self.value)]
        items = self.value.items if self.value.has("items") else []
        return [(is_there, item.fields["value"]) for is_there, item in items if "value" in item.fields]


@dataclass(eq=False)
class Member:
    """What an object or a list has under a key that is worked out."""

    whole: Value
    key: Outcome
    value: Value
    tools: set[str] = field(default_factory=set)


class Sources:
    def __init__(
        self, variables: Variables, programs: Sequence[Program], names: Sequence[str], labels_differ: bool
    ) -> None:
        """`names` are the agents, with the root first."""
        self.variables, self.ids, self._programs, self._names = variables, TextIds(), programs, names
        self._labels_differ = labels_differ
        self._roots = kinds.with_shared_tools([program.agents[names[0]] for program in programs])
        self.scope = variables.of_each_step(SOURCE)
        self.look_ups: dict[Key, LookUp] = {}
        self.members: dict[Key, Member] = {}
        self.values: dict[Key, Value] = {}
        self.kind, self.contents = cache(self._kind), cache(self._contents)
        self.reads_an_age = False
        self._numbers: dict[object, int] = {}

    def number_of(self, thing: object) -> int:
        """A short name for it."""
        return self._numbers.setdefault(thing, len(self._numbers))

    def state(self, side: int, kind: str) -> int:
        """It is the same on sides that hold the same records."""
        return self.number_of((self.kind(side, kind), self.contents(side, kind)))

    def value(self, *key: object, is_loose: bool = False) -> Value:
        if key not in self.values:
            self.values[key] = Value(self.scope.below(key), self.ids, is_loose=is_loose)
        return self.values[key]

    def may_have(self, side: int, kind: str) -> Register:
        """Where it is false, the session has no record of the kind."""
        return self.variables.flag(side, "may have", kind)

    @cached_property
    def now(self) -> Term:
        """In microseconds."""
        return self.variables.of_each_step("step").amount("now")

    @cached_property
    def asks_opa_alike(self) -> bool:
        """Whether a company's rule gets the same input on each side."""
        asking = {
            name
            for side, program in enumerate(self._programs)
            for agent in self._agents(side)
            for name, tool in agent.tools.items()
            for table in (tool.table, *(case.table for case in tool.cases))
            for when in (*(c.when for c in tool.cases), *(n for check in table.checks for n in conditions_of(check)))
            if program.conditions[when].text.asks_opa
        }
        roots = [program.agents[self._names[0]] for program in self._programs]
        listings = ([root.tools[name] for root in roots if name in root.tools] for name in asking)
        inputs = (
            {
                (t.reading.templates, t.table.profile.action, *((c.when, c.table.profile.action) for c in t.cases))
                for t in own
            }
            for own in listings
        )
        return all(len(each) < 2 for each in inputs)

    def walk(self) -> Iterator[Value]:
        return (part for value in self.values.values() for part in value.walk())

    def _agents(self, side: int) -> list[Agent]:
        return [self._programs[side].agents[name] for name in self._names]

    def _kind(self, side: int, name: str) -> kinds.Kind:
        kind = kinds.kind_of(name, [self._roots[side], *self._agents(side)[1:]], self._labels_differ and side)
        return kinds.as_carried_over(kind, name, *self._roots) if side else kind

    def _contents(self, side: int, name: str) -> int:
        """It is the same on sides whose records under one key are."""
        kind = self.kind(side, name)
        is_shared = kinds.is_kept_alike(name, self._programs, self._roots)
        return self.number_of(kind if kind.is_event else (name, kind.origin, is_shared or (side,)))


@dataclass
class Reader:
    """One condition of one side, and what it has read."""

    sources: Sources
    side: int
    # A company's rule is given the tool's own class while its cases are being decided.
    is_of_a_case: bool
    read: list[LookUp | Member] = field(default_factory=list)

    def is_asked_of(self, tools: Collection[str]) -> None:
        for each in self.read:
            each.tools.update(tools)

    def identity(self, expression: Expression) -> Key:
        """Sides that agree on it read the same for this expression."""
        asks_opa = any(isinstance(part, Lookup) and part.root == "opa" for part in parts_of(expression))
        return *map(self._state, kinds_in(expression)), *([self._asking] if asks_opa else [])

    @property
    def documents(self) -> Value:
        value = self.sources.value("opa", self._asking, is_loose=True)
        self.sources.variables.facts.append(value.kind.is_("object"))
        return value

    @property
    def now(self) -> Term:
        return MILLIONTH * self.sources.now

    def is_within_limits(self, expression: Expression) -> Term:
        """Past a limit on records, a whole condition is undetermined."""
        own = [kind for kind in kinds_in(expression) if not self.sources.kind(self.side, kind).is_event]
        # A whole kind can be past one while each of its records can be read.
        whole = ((kind, "whole") for kind in kinds_in(expression, ("records", "count_records")))
        is_within = all_of(not_(self.sources.scope.flag("past a limit", each)) for each in (*own, *whole))
        self.sources.variables.approximate(is_within, "records that are past a limit")
        return is_within

    def record(self, kind: str, key: Sequence[Outcome], written: Key) -> Outcome:
        sources, contents = self.sources, self.sources.contents(self.side, kind)
        if (name := (self.side, kind, written)) not in sources.look_ups:
            is_found = sources.scope.flag("found", self._state(kind), written)
            are_keys = (p.is_present if sources.kind(self.side, kind).is_event else p.has(is_a_key) for p in key)
            exists = and_(is_found, sources.may_have(self.side, kind).now, *are_keys)
            age = sources.variables.of_each_step("step").amount("age", contents, written)
            sources.look_ups[name] = LookUp(
                self.side, kind, key, written, exists, sources.value(contents, written), age
            )
        self.read.append(found := sources.look_ups[name])
        sources.variables.preferences.append(found.value.is_present)
        age = Outcome.of(Operand(number=Number(True, MILLIONTH * found.age)))
        return Outcome([(found.exists, Operand(members={"value": Outcome.of(Operand.of(found.value)), "age": age}))])

    def records(self, kind: str) -> Outcome:
        sources = self.sources
        if (name := (self.side, kind)) not in sources.look_ups:
            listed = sources.value(self._state(kind))
            exists = less(0, listed.length)
            sources.variables.facts += [
                listed.kind.is_("array"),
                implies(exists, sources.may_have(self.side, kind).now),
            ]
            sources.look_ups[name] = LookUp(self.side, kind, None, (), exists, listed)
        self.read.append(found := sources.look_ups[name])
        return Outcome.of(Operand.of(found.value))

    def note_loop(self, source: Value | None, test: Key, is_met: Truth) -> None:
        for each in self.read:
            if isinstance(each, LookUp) and each.key is None and each.value is source:
                each.loops[test] = is_met

    def member(self, whole: Value, key: Outcome, written: Key, *, is_fixed: bool) -> Value:
        sources = self.sources
        if (name := (whole.scope.key, written)) not in sources.members:
            value = whole.member(written) if is_fixed else sources.value(*name)
            sources.variables.facts.append(implies(value.is_present, whole.kind.among(("object", "array"))))
            sources.members[name] = Member(whole, key, value)
        self.read.append(sources.members[name])
        return sources.members[name].value

    @property
    def _asking(self) -> Key:
        return self.is_of_a_case, 0 if self.sources.asks_opa_alike else self.side

    def _state(self, kind: str) -> int:
        return self.sources.state(self.side, kind)


def kinds_in(expression: Expression, operators: Collection[str] = LOOK_UPS) -> Iterator[str]:
    for part in parts_of(expression):
        if isinstance(part, Operation) and part.operator in operators and isinstance(part.operands[0], Literal):
            yield str(part.operands[0].value)
