"""The parsed form of a condition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apc.ir.expressions import LOOPS, VOUCHED, Expression, Operation, contains
from apc.language.paths import Path
from apc.manifest.diagnostics import Name


def is_larger_than(expression: Expression, limit: int) -> bool:
    """As Rego, where the middle of `a < b < c` and the list of a loop are each written twice."""
    waiting = [expression]
    while waiting and limit >= 0:
        limit -= 1
        if isinstance(part := waiting.pop(), Operation):
            waiting += [*part.operands, *part.operands[: part.operator in LOOPS]]
    return limit < 0


class Mention(NamedTuple):
    """A value that a condition or a template reads, and where its text names it."""

    root: str
    path: Path
    start: int
    length: int


class RecordKind(NamedTuple):
    keys: int
    kept: frozenset[Path]


class Names(NamedTuple):
    """What a condition can name, besides the call's arguments, facts and context."""

    kinds: Mapping[str, RecordKind] = {}
    constants: Mapping[Name, Any] = {}
    let: Mapping[Name, Name] = {}
    # Those of seen, constants and opa that are arguments of its tool.
    arguments: frozenset[str] = frozenset()


class Problem(NamedTuple):
    start: int
    length: int
    message: str
    advice: str


@dataclass(frozen=True)
class Condition:
    """It has only its text until the documents are linked, since its names may be defined anywhere."""

    expression: Expression
    text: Name = field(compare=False)
    mentions: tuple[Mention, ...] = field(default=(), compare=False)
    # Likely typos: errors, unless the tool's `args` shows that the names are arguments.
    typos: tuple[Problem, ...] = field(default=(), compare=False)
    # The names that it takes from `let`, and which of seen, constants and opa it reads.
    names: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def asks_if_vouched(self) -> bool:
        return contains(self.expression, VOUCHED)
