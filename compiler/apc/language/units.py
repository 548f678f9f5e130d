"""Exact numbers. Money, blast and time reach Rego as whole millionths."""

from decimal import ROUND_CEILING, Decimal

MILLION = 1_000_000
PLACES = 6
LARGEST_AMOUNT = 10**9
LARGEST_COUNT = 10**15
# Above every ceiling and exact in a double. Counters stop here, and it stands for "no ceiling".
UNBOUNDED = 9 * 10**15


def to_millionths(amount: Decimal) -> int:
    """Round up, so that nothing is ever under-counted."""
    return int((amount * MILLION).to_integral_value(ROUND_CEILING))


def show_millionths(millionths: int) -> str:
    return f"{(Decimal(millionths) / MILLION).normalize():f}"


def is_exact(number: Decimal) -> bool:
    """Whether a finite number has at most six places."""
    _, digits, exponent = number.as_tuple()
    excess = -int(exponent) - PLACES
    return excess <= 0 or not any(digits[-excess:])
