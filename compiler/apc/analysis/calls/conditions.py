"""What a condition comes to, as logic.rego has it: true, false, or neither."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple, assert_never

from apc.analysis.calls.arguments import ITEMS, UNIT, Value, lowered
from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, equal, implies, ite, less, not_, or_
from apc.analysis.solver.variables import Variables
from apc.ir.expressions import Expression, Literal, Lookup, LoopItem, Operation, Operator
from apc.language import automata, globs


class Truth(NamedTuple):
    true: Term = False
    false: Term = False

    @classmethod
    def of(cls, is_determined: Term, holds: Term) -> "Truth":
        return cls(and_(is_determined, holds), and_(is_determined, not_(holds)))

    @property
    def negated(self) -> "Truth":
        return Truth(self.false, self.true)


@dataclass(frozen=True)
class _Operand:
    """What a part of a condition comes to. With these defaults it is null."""

    truth: Truth = Truth()  # noqa: RUF009
    is_number: Term = False
    number: Term = 0
    literal: str | None = None
    listed: Sequence["_Operand"] | None = None
    value: Value | None = None
    # It is the text of `value` in lower case, or else null.
    is_lowered: bool = False
    length_of: Value | None = None

    @classmethod
    def of(cls, value: Value) -> "_Operand":
        return cls(Truth.of(value.kind.is_("boolean"), value.flag), value.kind.is_("number"), value.number, value=value)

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
        return self.whole.is_present if self.whole else or_(*self.truth, self.is_number, self.is_text, self.is_list)

    def field(self, path: Sequence[str]) -> "_Operand":
        if not path:
            return self
        return _Operand.of(self.whole.field(path[0])).field(path[1:]) if self.whole else _Operand()

    def matches(self, regex: str) -> Term:
        """Given that it is a text."""
        if self.value:
            return self.value.texts.hit(_before_lowering(regex) if self.is_lowered else regex)
        return automata.matches(regex, self.literal or "")


class _Place(NamedTuple):
    """Where in a condition an expression stands."""

    vouched: bool
    # The item of each loop around it, and what tells that item from all others.
    items: tuple[_Operand, ...] = ()
    keys: tuple[object, ...] = ()


class Conditions:
    def __init__(self, variables: Variables, roots: Mapping[str, Value]) -> None:
        self._variables, self._roots = variables, roots
        self._loops: dict[tuple[object, ...], Truth] = {}
        self._items_taken = Counter[Value]()

    def outcome(self, expression: Expression, *, vouched: bool = False) -> Truth:
        return self._operand(expression, _Place(vouched)).truth

    def _operand(self, expression: Expression, place: _Place) -> _Operand:
        match expression:
            case Literal(bool(flag)):
                return _Operand(Truth.of(True, flag))
            case Literal(str(text)):
                return _Operand(literal=text)
            case Literal(number):
                return _Operand(is_number=True, number=int(Decimal(repr(number)) * UNIT))
            case Lookup(root, path):
                return _Operand.of(self._roots[root]).field(path)
            case LoopItem(depth, path):
                return place.items[depth].field(path)
            case Operation(operator="all" | "any" | "member"):
                return _Operand(self._loop(expression, place))
            case Operation(operator, operands):
                return _applied(operator, [self._operand(each, place) for each in operands], place.vouched)
            case _:
                assert_never(expression)

    def _loop(self, loop: Operation, place: _Place) -> Truth:
        """`all` is the negation of `any` over the negations, and `x in xs` is `any(x == each for each in xs)`."""
        first, second = loop.operands
        source = self._operand(second if loop.operator == "member" else first, place)
        wanted = self._operand(first, place) if loop.operator == "member" else None
        key = (repr(loop), place.keys, place.vouched and "vouched" in repr(loop))

        def test(number: int, item: _Operand) -> Truth:
            if wanted:
                return _same(wanted, item)
            inside = place._replace(items=(*place.items, item), keys=(*place.keys, repr(first), number))
            truth = self._operand(second, inside).truth
            return truth if loop.operator == "any" else truth.negated

        if value := source.whole:
            results = [(exists, test(n, _Operand.of(item))) for n, (exists, item) in enumerate(value.items)]
            results.append((value.has_more_items, self._rest(value, key)))
        else:
            results = [(True, test(number, item)) for number, item in enumerate(source.listed or ())]
        found = Truth(
            any_of(and_(exists, truth.true) for exists, truth in results),
            all_of(implies(exists, truth.false) for exists, truth in results),
        )
        found = Truth(*(and_(source.is_list, wanted.is_present if wanted else True, end) for end in found))
        return found.negated if loop.operator == "all" else found

    def _rest(self, value: Value, key: tuple[object, ...]) -> Truth:
        """What a loop makes of the items that are not told apart.

        One item settles a loop, and those that are told apart can be any. So the rest add nothing until there are more
        loops than such items. That fails where one list meets several calls: in the context, or with other facts.
        """
        if key not in self._loops:
            is_steady = "facts" not in repr(key) and "vouched" not in repr(key)
            self._items_taken[value] += 1 if is_steady else 2
            self._loops[key] = Truth(False, True)
            if self._items_taken[value] > ITEMS or value.scope.key[0] == "session":
                scope = self._variables.of_each_step("call" if is_steady else "step", "rest", key)
                self._loops[key] = rest = Truth.of(scope.flag("determined"), scope.flag("holds"))
                self._variables.approximate(rest.false, f"a list with more than {ITEMS} different items")
        return self._loops[key]


def _applied(operator: Operator, operands: Sequence[_Operand], vouched: bool) -> _Operand:
    match operator:
        case "list":
            return _Operand(listed=operands)
        case "length":
            return _length(*operands)
        case "lowercase":
            [text] = operands
            return _Operand(literal=text.literal and lowered(text.literal), value=text.value, is_lowered=True)
        case _:
            return _Operand(_tested(operator, operands, vouched))


def _tested(operator: Operator, operands: Sequence[_Operand], vouched: bool) -> Truth:
    truths = [each.truth for each in operands]
    for value in (each.length_of for each in operands if each.length_of):
        value.lengths.update(each.number // UNIT for each in operands if isinstance(each.number, int))
    match operator:
        case "vouched":
            return Truth.of(True, vouched)
        case "all_of":
            return _any(truth.negated for truth in truths).negated
        case "any_of":
            return _any(truths)
        case "negate":
            return truths[0].negated
        case "has":
            return Truth.of(True, operands[0].is_present)
        case "matches":
            return Truth.of(operands[0].is_text, operands[0].matches(globs.for_text(operands[1].literal or "")))
        case "same":
            return _same(*operands)
        case "less" | "at_most":
            left, right = operands
            holds = (less if operator == "less" else at_most)(left.number, right.number)
            return Truth.of(and_(left.is_number, right.is_number), holds)
        case "all" | "any" | "member" | "list" | "length" | "lowercase":
            raise AssertionError(operator)
        case _:
            assert_never(operator)


def _any(truths: Iterable[Truth]) -> Truth:
    listed = list(truths)
    return Truth(any_of(each.true for each in listed), all_of(each.false for each in listed))


def _length(operand: _Operand) -> _Operand:
    size = operand.value.length if operand.value else len(operand.literal or operand.listed or ())
    return _Operand(is_number=or_(operand.is_text, operand.is_list), number=size * UNIT, length_of=operand.value)


def _same(left: _Operand, right: _Operand) -> Truth:
    numbers, texts = and_(left.is_number, right.is_number), and_(left.is_text, right.is_text)
    flags = and_(or_(*left.truth), or_(*right.truth))
    same_text = texts is not False and _is_same_text(left, right)
    holds = ite(
        numbers, equal(left.number, right.number), ite(texts, same_text, equal(left.truth.true, right.truth.true))
    )
    return Truth.of(or_(numbers, texts, flags), holds)


def _is_same_text(left: _Operand, right: _Operand) -> Term:
    if left.value and right.value:
        left.value.compared[right.value] = None
        return equal(*(value.lower_id if each.is_lowered else value.text_id for each, value in _pair(left, right)))
    unknown, text = (left, right.literal or "") if left.value else (right, left.literal or "")
    return unknown.whole.is_literal(text) if unknown.whole else unknown.matches(automata.literal(text))


def _pair(left: _Operand, right: _Operand) -> list[tuple[_Operand, Value]]:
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
