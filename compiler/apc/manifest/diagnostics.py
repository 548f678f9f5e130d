"""Errors and warnings that point at the source."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from apc.errors import InvalidInput
from apc.language.text import nearest, printable

Severity = Literal["error", "warning"]

_EXCERPT_MARGIN = 70


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: str  # as the user would type it
    name: str  # relative to the manifest folder, so that output does not depend on where that is
    text: str = field(default="", repr=False)

    def span(self, line: int = 1, column: int = 1, length: int = 1) -> "Span":
        return Span(self, line, column, length)

    def span_at(self, offset: int) -> "Span":
        return self.span(self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


class Span(NamedTuple):
    file: SourceFile
    line: int
    column: int
    length: int

    def __str__(self) -> str:
        return f"{self.file.path}:{self.line}:{self.column}"

    @property
    def source_line(self) -> str:
        lines = self.file.lines
        return lines[self.line - 1] if self.line <= len(lines) else ""

    @property
    def underlined(self) -> str:
        return self.source_line[self.column - 1 : self.column - 1 + self.length]


class Name(str):
    """Text that remembers where it was written."""

    span: Span

    @classmethod
    def at(cls, text: str, span: Span) -> Self:
        name = cls(text)
        name.span = span
        return name

    def part(self, start: int, length: int) -> Span:
        """The span of a part, or of the whole where escapes or folding have moved it."""
        offset = self.span.underlined.find(self)
        if offset < 0:
            return self.span
        return self.span._replace(column=self.span.column + offset + start, length=length)


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    span: Span
    message: str
    advice: str

    def render(self) -> str:
        head = printable(f"{self.span}: {self.severity}: {self.message}")
        gutter = " " * len(str(self.span.line))
        return "\n".join([head, *self._excerpt(gutter), f" {gutter} = help: {printable(self.advice)}"])

    def to_json(self) -> dict[str, Any]:
        return {
            "severity": self.severity,
            "file": self.span.file.path,
            "line": self.span.line,
            "column": self.span.column,
            "length": self.span.length,
            "message": self.message,
            "advice": self.advice,
        }

    def _excerpt(self, gutter: str) -> list[str]:
        line, start = self.span.source_line, self.span.column - 1
        if not line:
            return []
        marked = self.span.underlined[: 2 * _EXCERPT_MARGIN]
        before = printable(line[max(0, start - _EXCERPT_MARGIN) : start])
        after = printable(line[start + len(marked) : start + len(marked) + _EXCERPT_MARGIN])
        carets = "^" * max(1, _width(printable(marked)))
        return [
            f" {self.span.line} | {before}{printable(marked)}{after}",
            f" {gutter} | {' ' * _width(before)}{carets}",
        ]


def _width(text: str) -> int:
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


class ManifestError(InvalidInput):
    """A manifest or scenario file has errors. `diagnostics` holds all of them, and any warnings."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class Report:
    """Collects every diagnostic of one run."""

    def __init__(self, *, strict: bool = False) -> None:
        self._strict = strict
        # A dict, because an anchor that is used twice would otherwise report its mistake twice.
        self._found: dict[Diagnostic, None] = {}
        self.unreadable: list[SourceFile] = []
        # Noted while reading and checked at the end, so that an entry which is dropped for one error hides no other.
        self.classes_used: list[Name] = []

    def error(self, span: Span, message: str, advice: str) -> None:
        self._found[Diagnostic("error", span, message, advice)] = None

    def warn(self, span: Span, message: str, advice: str) -> None:
        self._found[Diagnostic("error" if self._strict else "warning", span, message, advice)] = None

    def undefined(self, what: str, name: Name, known: Iterable[str], advice: str) -> None:
        """Report a name that nothing defines, unless a file that failed to parse may define it."""
        if not any(name in file.text for file in self.unreadable):
            self.error(name.span, f"unknown {what} `{name}`", suggestion(name, known, advice))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return sorted(self._found, key=lambda found: (found.span.file.path, found.span.line, found.span.column))

    def raise_errors(self) -> None:
        if any(found.severity == "error" for found in self._found):
            raise ManifestError(self.diagnostics)


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    near = nearest(name, known)
    return f"did you mean `{near}`?" if near else otherwise


def listing(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
