"""Arithmetic and times, as logic/ has them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from apc.analysis.calls.arguments import UNIT
from apc.analysis.calls.operands import Number, Operand
from apc.analysis.solver.terms import Term, all_of, and_, at_most, equal, implies, less, or_, total
from apc.analysis.solver.variables import Scope
from apc.language.units import MILLION

MILLIONTH = UNIT // MILLION
_LARGE = 8 * 10**12 * UNIT
_PLAIN_TIME = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:[0-5]\d)?)?", re.ASCII)


def is_multiple(units: Term, of: int) -> Term:
    return equal(units % of, 0)


def is_a_key(operand: Operand) -> Term:
    """Text, or a whole number."""
    return or_(operand.is_text, and_(operand.number.is_one, is_multiple(operand.number.units, UNIT)))


def exact(number: Number) -> Number:
    """It is none where OPA could not hold it exactly."""
    units, below, most = number.units, 10**12 * UNIT, 9 * 10**15 * UNIT
    is_small = and_(is_multiple(units, MILLIONTH), less(-below, units), less(units, below))
    is_whole = and_(is_multiple(units, UNIT), at_most(-most, units), at_most(units, most))
    return Number(and_(number.is_one, or_(is_small, is_whole)), units)


def sum_of(numbers: Iterable[Number]) -> Number:
    parts = list(map(exact, numbers))
    return exact(Number(all_of(each.is_one for each in parts), total(each.units for each in parts)))


def negative(number: Number) -> Number:
    return Number(number.is_one, -number.units)


def product_of(left: Number, right: Number, unknown: Scope) -> Number:
    """That of two unknown numbers could be any, since z3 decides only what is linear."""
    are_numbers = and_(exact(left).is_one, exact(right).is_one)
    if isinstance(left.units, int) or isinstance(right.units, int):
        units = left.units * right.units
        whole = units // UNIT if isinstance(units, int) else units / UNIT
        is_small = and_(less(-_LARGE, whole), less(whole, _LARGE))
        unknown.variables.approximate(implies(are_numbers, is_small), "a very large product")
        fits = or_(is_small, unknown.flag("determined"))
        return exact(Number(and_(are_numbers, is_multiple(units, UNIT), fits), whole))
    is_one, units = unknown.flag("determined"), unknown.integer("number")
    pairs = ((left.units, right.units), (right.units, left.units))
    is_plain = or_(*(and_(equal(one, n * UNIT), equal(units, n * other)) for one, other in pairs for n in range(3)))
    unknown.variables.approximate(implies(are_numbers, and_(is_one, is_plain)), "a product of two unknown numbers")
    return exact(Number(and_(are_numbers, is_one), units))


def instant_of(text: Operand, unknown: Scope) -> Number:
    if text.whole:
        is_time, microseconds = text.whole.instant
        return Number(and_(text.is_text, is_time), MILLIONTH * microseconds)
    with suppress(ValueError):
        if text.literal and _PLAIN_TIME.fullmatch(text.literal):
            stated = datetime.fromisoformat(text.literal)
            return Number(True, int(stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()) * UNIT)
    return Number(and_(text.is_text, unknown.flag("determined")), unknown.integer("number"))
