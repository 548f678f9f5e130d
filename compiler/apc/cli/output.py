"""Printing. Colour appears only on a terminal, and text from elsewhere is always made printable."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from apc.errors import ApcError
from apc.language.text import printable
from apc.manifest.diagnostics import Diagnostic, ManifestError

_STYLES: dict[str, dict[str, Any]] = {
    "allow": {"fg": "green"},
    "deny": {"fg": "red"},
    "require_approval": {"fg": "yellow"},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "heading": {"bold": True},
    "quiet": {"dim": True},
}


def paint(text: str, role: str) -> str:
    # click.echo takes the colour out again when it is not writing to a terminal.
    return text if os.environ.get("NO_COLOR") else click.style(text, **_STYLES[role])


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(headings), *([printable("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for index, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.echo(line if index else paint(line, "heading"))


def print_records(keys: Sequence[str], records: Iterable[Mapping[str, object]]) -> None:
    """A table whose headings are the keys of its JSON."""
    print_table([key.upper() for key in keys], ([record[key] for key in keys] for record in records))


def print_diagnostics(diagnostics: Iterable[Diagnostic], *, err: bool = True) -> None:
    for diagnostic in diagnostics:
        head, _, rest = diagnostic.render().partition("\n")
        click.echo(f"{paint(head, diagnostic.severity)}\n{rest}\n", err=err)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def complain(error: ApcError) -> None:
    if isinstance(error, ManifestError):
        print_diagnostics(error.diagnostics)
        say(counted(sum(found.severity == "error" for found in error.diagnostics), "error"), err=True)
    else:
        lines = "\n".join(map(printable, str(error).split("\n")))
        click.echo(f"{paint('error', 'error')}: {lines}", err=True)
