"""The parsed form of a condition."""

from dataclasses import dataclass, field
from typing import NamedTuple

from apc.ir.expressions import VOUCHED, Expression, Operation, contains
from apc.language.paths import Path
from apc.manifest.diagnostics import Name


def is_larger_than(expression: Expression, limit: int) -> bool:
    """As Rego, where the middle of `a < b < c` and the list of a loop are each written twice."""
    waiting = [expression]
    while waiting and limit >= 0:
        limit -= 1
        if isinstance(part := waiting.pop(), Operation):
            waiting += [*part.operands, *part.operands[: part.operator in ("all", "any")]]
    return limit < 0


class Mention(NamedTuple):
    """A value that a condition or a template reads, and where its text names it."""

    root: str
    path: Path
    start: int
    length: int


class Problem(NamedTuple):
    start: int
    length: int
    message: str
    advice: str


@dataclass(frozen=True)
class Condition:
    expression: Expression
    text: Name = field(compare=False)
    mentions: tuple[Mention, ...] = field(compare=False)
    # Likely typos: errors, unless the tool's `args` shows that the names are arguments.
    typos: tuple[Problem, ...] = field(compare=False)

    @property
    def asks_if_vouched(self) -> bool:
        return contains(self.expression, VOUCHED)
