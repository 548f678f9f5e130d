"""What a condition comes to, as logic/ has it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, assert_never

from apc.analysis.calls import numbers
from apc.analysis.calls.arguments import ITEMS, UNIT, Value, lowered
from apc.analysis.calls.operands import NULL, Items, Number, Operand, Outcome, Truth
from apc.analysis.calls.sources import Reader
from apc.analysis.solver.terms import Term, and_, at_most, equal, implies, ite, less, not_, or_
from apc.analysis.solver.variables import Key, Scope, Variables
from apc.ir.expressions import VOUCHED, Constant, Expression, Literal, Lookup, LoopItem, Operation, contains
from apc.language import globs

# What can change between two proposals of one call.
_UNSTEADY = ("facts", "vouched", "record", "opa", "now")


class _Place(NamedTuple):
    """Where in a condition an expression stands."""

    reader: Reader
    vouched: bool
    # The item of each loop around it, and what tells that item from all others.
    items: tuple[Outcome, ...] = ()
    keys: Key = ()

    def key_of(self, expression: Expression) -> Key:
        """Expressions with the same key come to the same, on either side."""
        is_in_a_loop = "LoopItem" in repr(expression)
        is_vouched = self.vouched and contains(expression, VOUCHED)
        return repr(expression), self.reader.identity(expression), self.keys if is_in_a_loop else (), is_vouched


class Conditions:
    def __init__(self, variables: Variables, roots: Mapping[str, Value]) -> None:
        self._variables, self._roots = variables, roots
        self._rests: dict[Key, Truth] = {}
        self._items_taken = Counter[Value]()

    def outcome(self, expression: Expression, reader: Reader, *, vouched: bool = False) -> Outcome:
        found = self._outcome(expression, _Place(reader, vouched))
        return Outcome.among([(reader.is_within_limits(expression), found)])

    def _outcome(self, expression: Expression, place: _Place) -> Outcome:
        match expression:
            case Literal(value):
                return Outcome.of(Operand.stated(value))
            case Constant(json_text):
                return Outcome.of(Operand.stated(json.loads(json_text)))
            case Lookup(root, path):
                return Outcome.of(Operand.of(place.reader.documents if root == "opa" else self._roots[root])).field(
                    *path
                )
            case LoopItem(depth, path):
                return place.items[depth].field(*path)
            case Operation():
                return self._operation(expression, place)
            case _:
                assert_never(expression)

    def _operation(self, operation: Operation, place: _Place) -> Outcome:  # noqa: C901
        operator, reader = operation.operator, place.reader
        given = operation.operands[: 1 if operator in ("all", "any", "sum") else None]
        operands = [self._outcome(each, place) for each in given]
        first, second, *_ = *operands, NULL, NULL
        _note_lengths(operands)
        match operator:
            case "list":
                return Outcome.of(Operand(listed=Items([(True, each) for each in operands], len(operands))))
            case "field":
                return first.field(*map(_text_of, given[1:]))
            case "index":
                return first.then(lambda whole: self._member(whole, second, given[1], place))
            case "can_index":
                return _of_truth(Truth(first.has(lambda whole: _can_index(whole, second))))
            case "zip":
                return first.then(lambda left: second.then(lambda right: _zipped(left, right)))
            case "choose":
                return Outcome.among([(first.truth.true, second), (first.truth.false, operands[2])])
            case "lowercase":
                return first.then(_in_lower_case)
            case "length":
                return first.then(_length)

            case "record":
                return reader.record(_text_of(given[0]), operands[1:], tuple(map(place.key_of, given[1:])))
            case "records":
                return reader.records(_text_of(given[0]))
            case "count_records":
                return reader.records(_text_of(given[0])).then(_length)
            case "if_keys":
                keys = [each for _, listed in first.cases for _, each in listed.items.listed]
                return Outcome.among([(and_(*(each.has(numbers.is_a_key) for each in keys)), second)])
            case "age":
                reader.sources.reads_an_age = True
                return first.field("age")
            case "now":
                return _of_number(Number(True, reader.now))
            case "instant":
                unknown = self._unknown(place.key_of(operation))
                return Outcome.among(
                    (holds, _of_number(numbers.instant_of(text, unknown.below(case))))
                    for case, (holds, text) in enumerate(first.cases)
                )

            case "add":
                return _of_number(numbers.sum_of([first.number, second.number]))
            case "subtract":
                return _of_number(numbers.sum_of([first.number, numbers.negative(second.number)]))
            case "multiply":
                return self._product(first, second, place.key_of(operation))
            case "absolute":
                flipped = _of_number(numbers.sum_of([numbers.negative(first.number)]))
                return _chosen(_ordered("less", first, Outcome.of(Operand.stated(0))), flipped, first)
            case "least":
                return _chosen(_ordered("less", second, first), second, first)
            case "greatest":
                return _chosen(_ordered("less", first, second), second, first)
            case "sum":
                return _of_number(self._sum(first, operation, place))

            case "all" | "any":
                return _of_truth(self._loop(first, operation, place))
            case "member":
                return _of_truth(self._loop(second, operation, place, wanted=first).given(first.is_present))
            case "vouched":
                return _of_truth(Truth.of(True, place.vouched))
            case "all_of":
                return _of_truth(Truth.any(each.truth.negated for each in operands).negated)
            case "any_of":
                return _of_truth(Truth.any(each.truth for each in operands))
            case "negate":
                return _of_truth(first.truth.negated)
            case "has":
                return _of_truth(Truth.of(True, first.is_present))
            case "matches":
                regex = globs.for_text(_text_of(given[1]))
                return _of_truth(first.tested(lambda text: Truth.of(text.is_text, text.matches(regex))))
            case "same":
                return _of_truth(first.is_same_as(second))
            case "less" | "at_most":
                return _of_truth(_ordered(operator, first, second))
            case _:
                assert_never(operator)

    def _unknown(self, *key: object) -> Scope:
        is_steady = not any(word in repr(key) for word in _UNSTEADY)
        return self._variables.of_each_step("call" if is_steady else "step", "unknown", key)

    def _product(self, left: Outcome, right: Outcome, key: Key) -> Outcome:
        """Case by case, so that a choice among constants stays linear."""
        return Outcome(
            [
                (and_(one_holds, holds), Operand(number=numbers.product_of(one.number, other.number, scope)))
                for m, (one_holds, one) in enumerate(left.cases)
                for n, (holds, other) in enumerate(right.cases)
                for scope in [self._unknown(key, m, n)]
            ]
        )

    def _member(self, whole: Operand, key: Outcome, written: Expression, place: _Place) -> Outcome:
        if whole.whole:
            member = place.reader.member(whole.whole, key, place.key_of(written), is_fixed=isinstance(written, Literal))
            fits = _can_index(whole, key)
            if whole.whole.is_loose:
                self._variables.approximate(implies(member.is_present, fits), "a set that is read as an object")
            return Outcome(
                [(or_(fits, whole.whole.is_loose and key.has(lambda each: each.is_text)), Operand.of(member))]
            )
        items = whole.items.listed
        named = [*(whole.members or {}).items(), *((n, items[n][1]) for n in range(-len(items), len(items)))]
        return Outcome.among((key.is_same_as(Outcome.of(Operand.stated(name))).true, each) for name, each in named)

    def _inside(self, loop: Operation, place: _Place, item: Outcome, *number: int) -> Outcome:
        source, body = loop.operands
        inside = place._replace(items=(*place.items, item), keys=(*place.keys, place.key_of(source), *number))
        return self._outcome(body, inside)

    def _loop(self, source: Outcome, loop: Operation, place: _Place, wanted: Outcome | None = None) -> Truth:
        """`all` is the negation of `any` over the negations, and `x in xs` is `any(x == each for each in xs)`."""

        def over(case: int, listed: Operand) -> Outcome:
            results = []
            for number, (exists, item) in enumerate(listed.items.listed):
                truth = wanted.is_same_as(item) if wanted else self._inside(loop, place, item, case, number).truth
                results.append((exists, truth.negated if loop.operator == "all" else truth))
            if (has_more := listed.items.has_more) is not False:
                results.append((has_more, self._rest(listed.whole, (place.key_of(loop), case))))
                self._variables.approximate(bool(listed.whole) or not_(has_more), f"over {ITEMS} pairs in a `zip`")
            found = Truth.any(Truth(and_(exists, each.true), implies(exists, each.false)) for exists, each in results)
            if not wanted:
                place.reader.note_loop(listed.whole, (loop.operator, place.key_of(loop.operands[1])), found)
            return _of_truth(found.given(listed.is_list))

        found = Outcome.among((holds, over(case, listed)) for case, (holds, listed) in enumerate(source.cases)).truth
        return found.negated if loop.operator == "all" else found

    def _sum(self, source: Outcome, loop: Operation, place: _Place) -> Number:
        def over(case: int, listed: Operand) -> Outcome:
            items = listed.items
            parts = [(e, self._inside(loop, place, item, case, n).number) for n, (e, item) in enumerate(items.listed)]
            if items.has_more is not False:
                rest = self._unknown(place.key_of(loop), case)
                parts.append((items.has_more, Number(rest.flag("determined"), rest.integer("number"))))
                self._variables.approximate(not_(items.has_more), f"a sum over more than {ITEMS} items")
            found = numbers.sum_of(Number(implies(exists, n.is_one), ite(exists, n.units, 0)) for exists, n in parts)
            return Outcome([(listed.is_list, Operand(number=found))])

        return Outcome.among((holds, over(case, listed)) for case, (holds, listed) in enumerate(source.cases)).number

    def _rest(self, value: Value | None, key: Key) -> Truth:
        """What a loop makes of the items that are not told apart.

        One item settles a loop, and those that are told apart can be any. So the rest add nothing until there are more
        loops than such items. That fails where one list meets several calls: in the context, or with other facts.
        """
        if key not in self._rests:
            scope, self._rests[key] = self._unknown(key), Truth(False, True)
            if value:
                self._items_taken[value] += 1 if scope.key[0] == "call" else 2
            if not value or self._items_taken[value] > ITEMS or value.scope.key[0] == "session":
                self._rests[key] = rest = Truth.of(scope.flag("determined"), scope.flag("holds"))
                self._variables.approximate(rest.false, f"a list with more than {ITEMS} different items")
        return self._rests[key]


def _text_of(literal: Expression) -> str:
    assert isinstance(literal, Literal)
    return str(literal.value)


def _of_truth(truth: Truth) -> Outcome:
    return Outcome.of(Operand(truth))


def _of_number(number: Number) -> Outcome:
    return Outcome.of(Operand(number=number))


def _chosen(truth: Truth, then: Outcome, otherwise: Outcome) -> Outcome:
    return _of_number(Outcome.among([(truth.true, then), (truth.false, otherwise)]).number)


def _ordered(operator: str, left: Outcome, right: Outcome) -> Truth:
    one, other = left.number, right.number
    return Truth.of(and_(one.is_one, other.is_one), (less if operator == "less" else at_most)(one.units, other.units))


def _can_index(whole: Operand, key: Outcome) -> Term:
    is_object = whole.whole.kind.is_("object") if whole.whole else whole.members is not None
    is_text, is_a_key = key.has(lambda each: each.is_text), key.has(numbers.is_a_key)
    return or_(and_(is_object, is_text), and_(whole.is_list, is_a_key, not_(is_text)))


def _in_lower_case(text: Operand) -> Outcome:
    return Outcome.of(Operand(literal=text.literal and lowered(text.literal), value=text.value, is_lowered=True))


def _length(operand: Operand) -> Outcome:
    size = operand.value.length if operand.value else len(operand.literal) if operand.literal else operand.items.length
    length = Number(or_(operand.is_text, operand.is_list), size * UNIT)
    return Outcome.of(Operand(number=length, length_of=operand.value))


def _note_lengths(outcomes: Sequence[Outcome]) -> None:
    operands = [operand for each in outcomes for _, operand in each.cases]
    for value in (each.length_of for each in operands if each.length_of):
        value.lengths.update(each.number.units // UNIT for each in operands if isinstance(each.number.units, int))


def _zipped(left: Operand, right: Operand) -> Outcome:
    """The items that are told apart of two long lists need not belong together, so none of their pairs is."""
    one, other = left.items, right.items
    is_long = or_(one.has_more, other.has_more)
    pairs = [
        (and_(exists, not_(is_long)), Outcome.of(Operand(members={"left": item, "right": partner})))
        for (exists, item), (_, partner) in zip(one.listed, other.listed, strict=False)
    ]
    are_alike = and_(left.is_list, right.is_list, equal(one.length, other.length))
    return Outcome([(are_alike, Operand(listed=Items(pairs, one.length, is_long)))])
