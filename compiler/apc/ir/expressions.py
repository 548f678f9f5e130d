"""The expression of a condition."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool


@dataclass(frozen=True)
class Lookup:
    root: str  # args, session or facts
    path: tuple[str, ...] = field(metadata={"ordered": True})


@dataclass(frozen=True)
class LoopItem:
    depth: int
    path: tuple[str, ...] = field(metadata={"ordered": True})


@dataclass(frozen=True)
class Operation:
    """`operator` is list, matches, all, any, vouched, or the name of a function in logic.rego."""

    operator: str
    operands: tuple["Expression", ...] = field(metadata={"ordered": True})


Expression = Literal | Lookup | LoopItem | Operation

VOUCHED = Operation("vouched", ())


def contains(expression: Expression, part: Expression) -> bool:
    operands = expression.operands if isinstance(expression, Operation) else ()
    return expression == part or any(contains(operand, part) for operand in operands)
