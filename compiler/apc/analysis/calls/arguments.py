"""A JSON value that is not known, such as a call's arguments. It has only the parts that something has asked about."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from apc.analysis.calls.texts import Texts
from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, equal, implies, ite, less, not_, total
from apc.analysis.solver.variables import Scope
from apc.language import automata
from apc.language.paths import Path
from apc.language.units import MILLION, is_exact

# Numbers are whole billionths. A condition's have six places, so there is room for 999 others between any two.
UNIT = 10**9
# So many items of a list are told apart. Whatever is asked of the rest may come out any way.
ITEMS = 3
LONGEST_LIST = 5000
LONGEST_TEXT = 500_000
# When a played session opens, if the time matters: the start of 2030, in microseconds.
START = 1_893_456_000 * MILLION
KINDS: dict[type, str] = {type(None): "null", str: "string", int: "number", bool: "boolean", list: "array"}
KINDS |= {dict: "object", float: "number"}


class TextIds:
    """Texts are compared by number. One that a manifest states has a positive number, and an example a negative one."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self.texts: dict[int, str] = {}

    def of(self, text: str, *, is_stated: bool = True) -> int:
        if text not in self._ids:
            self._ids[text] = len(self._ids) + 1 if is_stated else -1000 - len(self._ids)
            self.texts[self._ids[text]] = text
        return self._ids[text]


class Value:
    def __init__(self, scope: Scope, ids: TextIds, *, is_loose: bool = False) -> None:
        """OPA finds a field in a company's document even if that is a set or a list. Such a value `is_loose`."""
        self.scope, self.ids, self.is_loose = scope, ids, is_loose
        self.kind = scope.choice(dict.fromkeys(KINDS.values()), "kind")
        self.flag, self.number, self.text_id = scope.flag("flag"), scope.integer("number"), scope.integer("text")
        self.texts = Texts(scope.below("texts"))
        self.literals: dict[str, None] = {}
        self.fields: dict[str, Value] = {}
        self._members: dict[object, Value] = {}
        # The values whose text this one's is compared with.
        self.compared: dict[Value, None] = {}
        # The numbers that its length is compared with.
        self.lengths: set[int] = set()

    @property
    def is_present(self) -> Term:
        """It is neither missing nor null."""
        return not_(self.kind.is_("null"))

    @cached_property
    def length(self) -> Term:
        """Of a text or a list."""
        length, variables = self.scope.amount("length"), self.scope.variables
        longest = ite(self.kind.is_("array"), LONGEST_LIST, LONGEST_TEXT)
        variables.approximate(at_most(length, longest), "a list or a text that is too long to play")
        variables.preferences += [at_most(length, ite(self.kind.is_("array"), 1, 12)), at_most(1, length)]
        return length

    @cached_property
    def lower_id(self) -> Term:
        lower_id = self.scope.integer("lower")
        self.scope.variables.preferences.append(equal(lower_id, self.text_id))
        return lower_id

    @cached_property
    def items(self) -> list[tuple[Term, "Value"]]:
        """Each with whether the list has it."""
        return [(less(n, self.length), Value(self.scope.below(None, n), self.ids)) for n in range(ITEMS)]

    @property
    def has_more_items(self) -> Term:
        return less(ITEMS, self.length)

    @cached_property
    def is_whole(self) -> Term:
        """It can be shown, and not refuted."""
        return equal(self.number, UNIT * self.scope.integer("whole"))

    @cached_property
    def instant(self) -> tuple[Term, Term]:
        """Of a text: whether it is a time, and its microseconds since the epoch."""
        is_time, microseconds = self.scope.flag("is a time"), self.scope.integer("instant")
        variables = self.scope.variables
        variables.approximate(and_(at_most(0, microseconds), less(microseconds, 4 * START)), "a very distant time")
        variables.preferences += [is_time, equal(microseconds % MILLION, 0), equal(microseconds, START)]
        return is_time, microseconds

    def member(self, key: object) -> "Value":
        """An item at a fixed place. It is not tied to `items`, which could be any of the list's."""
        if key not in self._members:
            self._members[key] = Value(self.scope.below(None, key), self.ids)
        return self._members[key]

    def has(self, part: str) -> bool:
        """Whether something has asked about `length`, `lower_id`, `instant` or `items`."""
        return part in vars(self)

    def field(self, name: str) -> "Value":
        if name not in self.fields:
            self.fields[name] = Value(self.scope.below(name, None), self.ids, is_loose=self.is_loose)
            is_held = implies(self.fields[name].is_present, self.kind.is_("object"))
            if self.is_loose:
                self.scope.variables.approximate(is_held, "a set that is read as an object")
            else:
                self.scope.variables.facts.append(is_held)
        return self.fields[name]

    def at(self, path: Sequence[str | None]) -> "Value | None":
        """If something has asked about it. The first item stands for a list's."""
        if not path:
            return self
        below = (self.items[0][1] if self.has("items") else None) if path[0] is None else self.fields.get(path[0])
        return below and below.at(path[1:])

    def walk(self) -> Iterator["Value"]:
        yield self
        items = (item for _, item in (self.items if self.has("items") else ()))
        for part in (*self.fields.values(), *self._members.values(), *items):
            yield from part.walk()

    @property
    def contents(self) -> list[Term]:
        """Its kind, and all that tells it from another number, text or flag."""
        kind = self.kind
        scalars = and_(kind.is_("boolean"), self.flag), ite(kind.is_("number"), self.number, 0)
        return [*map(kind.is_, kind.options), *scalars, ite(kind.is_("string"), self.text_id, 0)]

    def is_like(self, other: "Value") -> Term:
        """True if they are the same value. It asks about nothing new."""
        fields = (own.is_like(other.fields[name]) for name, own in self.fields.items() if name in other.fields)
        return and_(*map(equal, self.contents, other.contents), *fields)

    def is_literal(self, text: str) -> Term:
        """Given that it is a text."""
        self.literals[text] = None
        return equal(self.text_id, self.ids.of(text))

    def is_constant(self, given: Any) -> Term:
        """Of a list or an object, only the kind is told."""
        content = True
        if isinstance(given, str):
            content = self.is_literal(given)
        elif isinstance(given, bool):
            content = equal(self.flag, given)
        elif isinstance(given, int | float):
            content = and_(self.is_above(given), self.is_below(given))
        return and_(self.kind.is_(KINDS[type(given)]), content)

    def is_above(self, bound: float, *, strictly: bool = False) -> Term:
        """Given that it is a number."""
        return self._exceeds(self.number, Decimal(repr(bound)), strictly)

    def is_below(self, bound: float, *, strictly: bool = False) -> Term:
        return self._exceeds(-self.number, -Decimal(repr(bound)), strictly)

    def _exceeds(self, number: Term, bound: Decimal, strictly: bool) -> Term:
        if is_exact(bound):
            return at_most(int(bound * UNIT) + strictly, number)
        # A schema's bound can have more places than a condition's, and is then taken more widely.
        self.scope.variables.preferences.append(less(math.floor(bound * UNIT), number))
        return less(math.floor(bound * MILLION) * (UNIT // MILLION), number)

    def amount_at(self, path: Path) -> tuple[Term, Term]:
        """Whether a limit can add up the numbers there, and their sum in millionths, each rounded up."""
        are_numbers, any_number, amount = self._amounts(path)
        return and_(are_numbers, any_number), amount

    def _amounts(self, path: Path) -> tuple[Term, Term, Term]:
        variables = self.scope.variables
        if not path:
            amount, step = self.scope.amount("millionths"), UNIT // MILLION
            is_usable = and_(self.kind.is_("number"), at_most(0, self.number))
            rounded = and_(at_most(self.number, step * amount), less(step * amount, self.number + step))
            variables.facts.append(implies(is_usable, rounded))
            variables.preferences += [is_usable, less(0, self.number)]
            return is_usable, True, amount
        if path[0] is not None:
            return self.field(path[0])._amounts(path[1:])
        rest, more = self.scope.below("rest", path), self.has_more_items
        parts = [(exists, item._amounts(path[1:])) for exists, item in self.items]
        parts.append((more, (rest.flag("numbers"), rest.flag("any"), rest.amount("sum"))))
        variables.approximate(not_(more), f"a sum over more than {ITEMS} items")
        return (
            and_(self.kind.is_("array"), *(implies(exists, part[0]) for exists, part in parts)),
            any_of(and_(exists, part[1]) for exists, part in parts),
            total(ite(exists, part[2], 0) for exists, part in parts),
        )

    def equals(self, given: Any) -> Term:
        """It asks about nothing new."""
        terms = [self.kind.is_(KINDS[type(given)])]
        if isinstance(given, str):
            terms += [equal(self.text_id, self.ids.of(given, is_stated=False)), self.texts.are([given])]
            terms += (
                [equal(self.lower_id, self.ids.of(lowered(given), is_stated=False))] if self.has("lower_id") else []
            )
        elif isinstance(given, bool):
            terms.append(equal(self.flag, given))
        elif isinstance(given, int | float):
            terms.append(equal(self.number, math.ceil(Decimal(repr(given)) * UNIT)))
        elif isinstance(given, dict):
            terms += (part.equals(given.get(name)) for name, part in self.fields.items())
        elif isinstance(given, list) and self.has("items"):
            terms += (item.equals(each) for (_, item), each in zip(self.items, given, strict=False))
        if isinstance(given, str | list) and self.has("length"):
            terms.append(equal(self.length, len(given)))
        return all_of(terms)


def relate_texts(values: Sequence[Value]) -> Iterator[Term]:
    """What the regexes, lengths and literals of these values say of each other. Nothing may be asked of them after."""
    pairs = [(value, other) for value in values for other in value.compared]
    while any([_learns_from(one, other) | _learns_from(other, one) for one, other in pairs]):  # noqa: C419
        pass
    for value in values:
        yield implies(value.kind.is_("string"), all_of(_of_one_text(value)))
    for one, other in pairs:
        same = [equal(one.texts.hit(regex), other.texts.hit(regex)) for regex in one.texts.regexes()]
        same += [equal(getattr(one, part), getattr(other, part)) for part in ("length", "lower_id") if one.has(part)]
        are_equal = and_(one.kind.is_("string"), other.kind.is_("string"), equal(one.text_id, other.text_id))
        yield implies(are_equal, all_of(same))


def lowered(text: str) -> str:
    """As OPA does it, letter by letter."""
    return "".join(char.lower()[0] for char in text)


def _learns_from(value: Value, other: Value) -> bool:
    literals, regexes = (
        other.literals.keys() - value.literals.keys(),
        {*other.texts.regexes()} - {*value.texts.regexes()},
    )
    parts = [part for part in ("length", "lower_id") if other.has(part) and not value.has(part)]
    for text in sorted(literals):
        value.is_literal(text)
    for regex in sorted(regexes):
        value.texts.hit(regex)
    for part in parts:
        getattr(value, part)
    return bool(literals or regexes or parts)


def _of_one_text(value: Value) -> Iterator[Term]:
    if regexes := value.texts.regexes():
        if value.literals:
            yield equal(value.texts.hit(stated(value)), any_of(map(value.is_literal, list(value.literals))))
        yield value.texts.drawn_from([(True, ".*")], value.texts.regexes(), most=1)
    for regex in regexes if value.has("length") else ():
        shortest = len(next(iter(automata.partition(regex, ()).values()), ""))
        is_fixed = not automata.overlap(regex, f".{{{shortest + 1},}}") if shortest < 999 else False
        yield implies(value.texts.hit(regex), (equal if is_fixed else at_most)(shortest, value.length))
    for text in value.literals:
        yield implies(equal(value.text_id, value.ids.of(text)), value.equals(text))


def stated(value: Value) -> str:
    """The regex of its literals."""
    return "|".join(map(automata.literal, value.literals))
