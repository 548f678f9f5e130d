"""The expression of a condition."""

import typing
from collections.abc import Iterator
from dataclasses import dataclass, field

Operator = typing.Literal[
    "list",
    "vouched",
    # Loops, whose operands are a list and what to work out for each item.
    "all",
    "any",
    "sum",
    # Look-ups, whose first operand is a kind. A record is {value, at}, and `record` has its key as further operands.
    "record",
    "records",
    "count_records",
    # The rest are functions in logic/.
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
    "field",
    "index",
    "can_index",
    "choose",
    "zip",
    "if_keys",
    "add",
    "subtract",
    "multiply",
    "absolute",
    "least",
    "greatest",
    "now",
    "instant",
    "age",
]
LOOPS = ("all", "any", "sum")
LOOK_UPS = ("record", "records", "count_records")


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool


@dataclass(frozen=True)
class Constant:
    """A list or a mapping under a policy's `constants`."""

    json_text: str


@dataclass(frozen=True)
class Lookup:
    root: str  # args, session, facts or opa
    path: tuple[str, ...] = field(metadata={"ordered": True})


@dataclass(frozen=True)
class LoopItem:
    depth: int
    path: tuple[str, ...] = field(metadata={"ordered": True})


@dataclass(frozen=True)
class Operation:
    operator: Operator
    operands: tuple["Expression", ...] = field(metadata={"ordered": True})


Expression = Literal | Constant | Lookup | LoopItem | Operation

VOUCHED = Operation("vouched", ())


def parts_of(expression: Expression) -> Iterator[Expression]:
    yield expression
    for operand in expression.operands if isinstance(expression, Operation) else ():
        yield from parts_of(operand)


def contains(expression: Expression, part: Expression) -> bool:
    return part in parts_of(expression)


def field_of(expression: Expression, *path: str) -> Expression:
    match expression:
        case Lookup(root, start):
            return Lookup(root, (*start, *path))
        case LoopItem(depth, start):
            return LoopItem(depth, (*start, *path))
        case Operation("field", operands):
            return Operation("field", (*operands, *map(Literal, path)))
    return Operation("field", (expression, *map(Literal, path)))
