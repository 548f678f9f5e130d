"""Conditions over terms that each have few values.

A value that is compared only with literals and globs is a term, and its representatives are exact. Any other
comparison is a term of its own that may be true, false or undetermined. Terms are varied apart, even where they
are tied, which adds outcomes and loses none. Only `len(x)` and `lower(x)` follow `x`, where its exact value is known.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from apc.analysis.calls.schemas import Argument
from apc.analysis.calls.values import Comparisons
from apc.ir.expressions import Expression, Literal, Lookup, Operation
from apc.language import globs
from apc.language.canonical import Json


@dataclass
class _Term:
    expression: Expression
    compared: Comparisons = field(default_factory=Comparisons)


class Terms:
    def __init__(self, schemas: Sequence[Json | None]) -> None:
        """Arguments meet at least one of `schemas`."""
        self._schemas = schemas
        self._terms: dict[str, _Term] = {}
        self._read: set[str] = set()

    def abstracted(self, expression: Expression) -> tuple[Expression, frozenset[str]]:
        """The condition over terms, and their names."""
        self._read = set()
        return self._rewritten(expression), frozenset(self._read)

    def of_argument(self, path: tuple[str, ...]) -> str:
        return self._term(Lookup("args", path)).path[0]

    def values(self, name: str) -> list[Any]:
        """Call this once every condition has been abstracted."""
        term = self._terms[name]
        match term.expression:
            case Operation("length", (Lookup(),)):
                sizes = Comparisons([*term.compared.literals, 0]).numbers()
                return [*(size for size in sizes if isinstance(size, int) and size >= 0), None]
            case Operation("lowercase", (Lookup(),)):
                return [*term.compared.named_texts, *term.compared.other_texts(), None]
            case Operation("order"):
                return [-1, 0, 1, None]
            case Lookup():
                return self._values_within_schemas(term)
        return [True, False, None]

    def is_exact(self, name: str, value: Any) -> bool:
        """Whether the representative stands for itself alone."""
        term = self._terms[name]
        options = (option for argument in self._arguments(term) for option in argument.options or ())
        return value is None or (isinstance(value, str) and value in (*term.compared.literals, *options))

    @cached_property
    def sources(self) -> dict[str, str]:
        """For `len(x)` and `lower(x)`, the term `x` if there is one. Read this once every term is known."""
        derived = {
            name: repr(term.expression.operands[0])
            for name, term in self._terms.items()
            if isinstance(term.expression, Operation) and _is_simple(term.expression)
        }
        return {name: source for name, source in derived.items() if source in self._terms}

    def tied(self, given: dict[str, Any]) -> dict[str, Any]:
        """With the true value of each term whose source is exact."""
        known: dict[str, Any] = {}
        for name, source in self.sources.items():
            if source in given and self.is_exact(source, text := given[source]):
                match self._terms[name].expression, text:
                    case _, None:
                        known[name] = None
                    case Operation("length"), _:
                        known[name] = len(text)
                    case _ if text.isascii():  # Beyond that, OPA may lower it otherwise than Python.
                        known[name] = text.lower()
        return given | known

    def _arguments(self, term: _Term) -> list[Argument]:
        match term.expression:
            case Lookup("args", (name,)):
                return [Argument(schema, name) for schema in self._schemas]
        return [Argument(None, "")]

    def _values_within_schemas(self, term: _Term) -> list[Any]:
        arguments = self._arguments(term)
        listed = [option for argument in arguments for option in argument.options or ()]
        bounds = [bound for argument in arguments for bound in argument.bounds]
        representatives = Comparisons(
            [*term.compared.literals, *listed, *bounds], term.compared.regexes
        ).representatives()
        values = [
            value
            for argument in arguments
            for value in (representatives if argument.options is None else [*argument.options, None])
            if argument.may_be(value)
        ]
        return list({repr(value): value for value in values}.values())

    def _rewritten(self, expression: Expression) -> Expression:
        match expression:
            case Literal():
                return expression
            case Operation("all_of" | "any_of" | "negate" as operator, operands):
                return Operation(operator, tuple(map(self._rewritten, operands)))
            case Operation("has", (subject,)) if _is_simple(subject):
                return Operation("has", (self._term(subject),))
            case Operation("matches", (subject, Literal(str(glob)))) if _is_simple(subject):
                return Operation("matches", (self._term(subject, regex=globs.for_text(glob)), Literal(glob)))
            case Operation("member", (subject, Operation("list", items) as listed)) if _is_simple(subject):
                if len(literals := [item.value for item in items if isinstance(item, Literal)]) == len(items):
                    return Operation("member", (self._term(subject, *literals), listed))
            case Operation("same" | "less" | "at_most" as operator, (left, right)):
                return self._comparison(operator, left, right)
        return self._term(expression)

    def _comparison(self, operator: str, left: Expression, right: Expression) -> Expression:
        if isinstance(left, Literal) and isinstance(right, Literal):
            return Operation(operator, (left, right))
        if isinstance(right, Literal) and _is_simple(left):
            return Operation(operator, (self._term(left, right.value), right))
        if isinstance(left, Literal) and _is_simple(right):
            return Operation(operator, (left, self._term(right, left.value)))
        pair = tuple(sorted((left, right), key=repr))
        if operator == "same":
            return self._term(Operation(operator, pair))
        # One term for how the two stand to each other, so that `<` is known to imply `<=`.
        order, tie = self._term(Operation("order", pair)), Literal(0)
        return Operation(operator, (order, tie) if pair[0] is left else (tie, order))

    def _term(self, expression: Expression, *literals: Any, regex: str | None = None) -> Lookup:
        # By its text, since to Python the literals 1 and true are equal.
        name = repr(expression)
        compared = self._terms.setdefault(name, _Term(expression)).compared
        compared.literals += literals
        compared.regexes.update([regex] if regex else [])
        self._read.add(name)
        return Lookup("term", (name,))


def _is_simple(expression: Expression) -> bool:
    match expression:
        case Lookup() | Operation("length" | "lowercase", (Lookup(),)):
            return True
    return False
