"""The expression of a condition."""

import typing
from dataclasses import dataclass, field

# All but `list`, `all`, `any` and `vouched` are functions in logic.rego.
Operator = typing.Literal[
    "list",
    "all",
    "any",
    "vouched",
    "all_of",
    "any_of",
    "negate",
    "has",
    "length",
    "lowercase",
    "matches",
    "same",
    "less",
    "at_most",
    "member",
]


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
    operator: Operator
    operands: tuple["Expression", ...] = field(metadata={"ordered": True})


Expression = Literal | Lookup | LoopItem | Operation

VOUCHED = Operation("vouched", ())


def contains(expression: Expression, part: Expression) -> bool:
    operands = expression.operands if isinstance(expression, Operation) else ()
    return expression == part or any(contains(operand, part) for operand in operands)
