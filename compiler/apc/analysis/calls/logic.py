"""What a condition comes to, as logic.rego would say. None is undetermined.

This serves analysis alone. No decision is made with it, and every trace that it leads to is played on OPA.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from apc.ir.expressions import Expression, Literal, Lookup, LoopItem
from apc.language import automata, globs


def outcome(expression: Expression, roots: Mapping[str, Any]) -> bool | None:
    return _truth(_value(expression, roots, ()))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _value(expression: Expression, roots: Mapping[str, Any], items: tuple[Any, ...]) -> Any:
    if isinstance(expression, Literal):
        return expression.value
    if isinstance(expression, Lookup):
        return _field(roots.get(expression.root), expression.path)
    if isinstance(expression, LoopItem):
        return _field(items[expression.depth], expression.path)
    if expression.operator in ("all", "any"):
        source, test = _value(expression.operands[0], roots, items), expression.operands[1]
        if not isinstance(source, list):
            return None
        return _settle((_value(test, roots, (*items, item)) for item in source), expression.operator == "any")
    return _OPERATORS[expression.operator](*(_value(operand, roots, items) for operand in expression.operands))


def _field(value: Any, path: Sequence[str]) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _truth(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def _settle(values: Iterable[object], decisive: bool) -> bool | None:
    truths = set(map(_truth, values))
    return decisive if decisive in truths else None if None in truths else not decisive


def _same(left: object, right: object) -> bool | None:
    alike = (is_number(left) and is_number(right)) or any(
        isinstance(left, t) and isinstance(right, t) for t in (str, bool)
    )
    return left == right if alike else None


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool | None]:
    return lambda left, right: compare(left, right) if is_number(left) and is_number(right) else None


def _member(value: object, values: object) -> bool | None:
    if value is None or not isinstance(values, list):
        return None
    return _settle((_same(value, other) for other in values), True)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "list": lambda *values: list(values),
    "all_of": lambda *values: _settle(values, False),
    "any_of": lambda *values: _settle(values, True),
    "negate": lambda value: None if _truth(value) is None else not value,
    "has": lambda value: value is not None,
    "length": lambda value: len(value) if isinstance(value, str | list) else None,
    "lowercase": lambda value: value.lower() if isinstance(value, str) else None,
    "matches": lambda value, glob: automata.matches(globs.for_text(glob), value) if isinstance(value, str) else None,
    "same": _same,
    "less": _ordered(operator.lt),
    "at_most": _ordered(operator.le),
    "member": _member,
}
