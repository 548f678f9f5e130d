"""What a part of a condition comes to, and how two such values compare."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from apc.analysis.calls.arguments import UNIT, Value, lowered
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, first_of, ite, not_, or_
from apc.language import automata


class Truth(NamedTuple):
    true: Term = False
    false: Term = False

    @classmethod
    def of(cls, is_determined: Term, holds: Term) -> "Truth":
        return cls(and_(is_determined, holds), and_(is_determined, not_(holds)))

    @classmethod
    def any(cls, truths: Iterable["Truth"]) -> "Truth":
        listed = list(truths)
        return cls(any_of(each.true for each in listed), all_of(each.false for each in listed))

    @property
    def negated(self) -> "Truth":
        return Truth(self.false, self.true)

    def given(self, condition: Term) -> "Truth":
        return Truth(and_(condition, self.true), and_(condition, self.false))


class Number(NamedTuple):
    is_one: Term = False
    units: Term = 0


class Items(NamedTuple):
    """Those of a list that are told apart, each with whether the list has it."""

    listed: Sequence[tuple[Term, "Outcome"]]
    length: Term
    has_more: Term = False


@dataclass(frozen=True)
class Operand:
    """With these defaults it is null."""

    truth: Truth = Truth()  # noqa: RUF009
    number: Number = Number()  # noqa: RUF009
    literal: str | None = None
    listed: Items | None = None
    members: Mapping[str, "Outcome"] | None = None
    value: Value | None = None
    # It is the text of `value` in lower case, or else null.
    is_lowered: bool = False
    length_of: Value | None = None

    @classmethod
    def of(cls, value: Value) -> "Operand":
        truth = Truth.of(value.kind.is_("boolean"), value.flag)
        return cls(truth, Number(value.kind.is_("number"), value.number), value=value)

    @classmethod
    def stated(cls, given: Any) -> "Operand":
        match given:
            case bool():
                return cls(Truth.of(True, given))
            case str():
                return cls(literal=given)
            case int() | float():
                return cls(number=Number(True, int(Decimal(repr(given)) * UNIT)))
            case list():
                return cls(listed=Items([(True, Outcome.of(cls.stated(each))) for each in given], len(given)))
            case dict():
                return cls(members={name: Outcome.of(cls.stated(each)) for name, each in given.items()})
        return cls()

    @property
    def whole(self) -> Value | None:
        return None if self.is_lowered else self.value

    @property
    def is_text(self) -> Term:
        return self.value.kind.is_("string") if self.value else self.literal is not None

    @property
    def is_list(self) -> Term:
        return self.whole.kind.is_("array") if self.whole else self.listed is not None

    @property
    def is_present(self) -> Term:
        if self.whole:
            return self.whole.is_present
        return or_(*self.truth, self.number.is_one, self.is_text, self.is_list, self.members is not None)

    @property
    def items(self) -> Items:
        """Given that it is a list."""
        if value := self.whole:
            listed = [(exists, Outcome.of(Operand.of(item))) for exists, item in value.items]
            return Items(listed, value.length, value.has_more_items)
        return self.listed or Items((), 0)

    def field(self, name: str) -> "Outcome":
        return Outcome.of(Operand.of(self.whole.field(name))) if self.whole else (self.members or {}).get(name, NULL)

    def matches(self, regex: str) -> Term:
        """Given that it is a text."""
        if self.value:
            return self.value.texts.hit(_before_lowering(regex) if self.is_lowered else regex)
        return automata.matches(regex, self.literal or "")


@dataclass(frozen=True)
class Outcome:
    """Operands, each with when it is the one. No two are at once, and where none is, it is null."""

    cases: Sequence[tuple[Term, Operand]] = ()

    @classmethod
    def of(cls, operand: Operand) -> "Outcome":
        return cls([(True, operand)])

    @classmethod
    def among(cls, outcomes: Iterable[tuple[Term, "Outcome"]]) -> "Outcome":
        cases = ((and_(is_it, holds), operand) for is_it, each in outcomes for holds, operand in each.cases)
        return cls([case for case in cases if case[0] is not False])

    def then(self, work: Callable[[Operand], "Outcome"]) -> "Outcome":
        return Outcome.among((holds, work(operand)) for holds, operand in self.cases)

    def field(self, *path: str) -> "Outcome":
        return self.then(lambda operand: operand.field(path[0])).field(*path[1:]) if path else self

    def has(self, quality: Callable[[Operand], Term]) -> Term:
        return any_of(and_(holds, quality(operand)) for holds, operand in self.cases)

    def tested(self, test: Callable[[Operand], Truth]) -> Truth:
        truths = [test(operand).given(holds) for holds, operand in self.cases]
        return Truth(any_of(each.true for each in truths), any_of(each.false for each in truths))

    @property
    def truth(self) -> Truth:
        return self.tested(lambda operand: operand.truth)

    @property
    def is_present(self) -> Term:
        return self.has(lambda operand: operand.is_present)

    @property
    def number(self) -> Number:
        *earlier, last = [(holds, operand.number.units) for holds, operand in self.cases] or [(True, 0)]
        return Number(self.has(lambda operand: operand.number.is_one), first_of(earlier, last[1]))

    def is_same_as(self, other: "Outcome") -> Truth:
        return self.tested(lambda left: other.tested(lambda right: _same(left, right)))


NULL = Outcome()


def _same(left: Operand, right: Operand) -> Truth:
    numbers, texts = and_(left.number.is_one, right.number.is_one), and_(left.is_text, right.is_text)
    flags = and_(or_(*left.truth), or_(*right.truth))
    same_text = texts is not False and _is_same_text(left, right)
    otherwise = ite(texts, same_text, equal(left.truth.true, right.truth.true))
    return Truth.of(or_(numbers, texts, flags), ite(numbers, equal(left.number.units, right.number.units), otherwise))


def _is_same_text(left: Operand, right: Operand) -> Term:
    if left.value and right.value:
        left.value.compared[right.value] = None
        return equal(*(value.lower_id if each.is_lowered else value.text_id for each, value in _pair(left, right)))
    unknown, text = (left, right.literal or "") if left.value else (right, left.literal or "")
    return unknown.whole.is_literal(text) if unknown.whole else unknown.matches(automata.literal(text))


def _pair(left: Operand, right: Operand) -> list[tuple[Operand, Value]]:
    return [(each, each.value) for each in (left, right) if each.value]


def _before_lowering(regex: str) -> str:
    """The texts whose lower case matches. It is the regex of a literal or of `matches()`, so each letter is itself."""

    def spellings(found: re.Match[str]) -> str:
        letter = found[0]
        if len(letter) > 1 or not letter.isalpha():
            return letter
        return f"[{letter}{_capitals().get(letter, '')}]" if lowered(letter) == letter else r"[^\s\S]"

    return re.sub(r"\(\?s:|\\.|.", spellings, regex, flags=re.DOTALL)


@cache
def _capitals() -> dict[str, str]:
    found: dict[str, str] = {}
    for char in map(chr, range(0x1F000)):
        if (lower := lowered(char)) != char:
            found[lower] = found.get(lower, "") + char
    return found
