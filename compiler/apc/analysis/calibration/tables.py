"""Finding the table in a CSV, YAML or JSON file. Cells stay text here."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from apc.errors import InvalidInput
from apc.language.text import printable
from apc.manifest.diagnostics import Report
from apc.manifest.files import read_source
from apc.manifest.tree import Entries, Items, Node, Scalar, parse

MOST_ROWS = 100_000
MOST_COLUMNS = 256
LONGEST_HEADING = 256

_DELIMITERS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Sequence[str]
    rows: Sequence[Row]

    def error(self, row: Row, message: str) -> InvalidInput:
        return _error(self.path, row.line, message)


def read_table(path: Path, column_of: Callable[[str], str], required: Sequence[str]) -> Table:
    """`column_of` gives a heading's one spelling. The header is the first line with the `required` columns."""
    if not path.exists() or path.is_dir():
        raise InvalidInput(f"{path} is not a file; give a CSV, YAML or JSON file")
    spelled = cache(lambda heading: column_of(heading[:LONGEST_HEADING]))
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return _from_records(path, spelled)
    return _from_csv(path, spelled, required)


def _error(path: Path, line: int, message: str) -> InvalidInput:
    return InvalidInput(printable(f"{path}:{line}: {message}"))


def _from_csv(path: Path, column_of: Callable[[str], str], required: Sequence[str]) -> Table:
    text = _decoded(path)
    if not text.strip():
        raise InvalidInput(f"{path} is empty")
    _refuse_too_many_rows(path, text.rstrip().count("\n"))
    lines = io.StringIO(text, newline="").readlines()
    candidates = [
        (start, delimiter, [column_of(heading) for heading in line.split(delimiter, MOST_COLUMNS)])
        for start, line in enumerate(lines[:_LINES_ABOVE_THE_HEADER])
        for delimiter in _DELIMITERS
    ]
    start, delimiter, best = max(candidates, key=lambda each: len(set(required) & set(each[2])), default=(0, ",", []))
    if missing := [name for name in required if name not in best]:
        raise _error(path, start + 1, f"the header has no column called {' or '.join(missing)}")
    records = _records(path, lines, start, delimiter)
    _, headings = next(records)
    columns = _columns(path, start + 1, headings, column_of)
    rows = []
    for line, cells in records:
        # Exports that were joined repeat their header.
        if not any(cells) or cells == headings:
            continue
        if any(cells[len(columns) :]) or (columns[-1] == "" and len(cells) > len(columns)):
            advice = f"put quotes around a value that holds `{delimiter}`"
            raise _error(path, line, f"this row has {len(cells)} cells, and the header has {len(columns)}; {advice}")
        rows.append(Row(line, dict(zip(columns, cells, strict=False))))
    return Table(path, [name for name in columns if name], rows)


def _records(path: Path, lines: Sequence[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            if any(cell.count("\n") and cell.count(delimiter) > 2 * cell.count("\n") + 1 for cell in cells):
                raise _error(path, line, "a quote that opens here swallows the rows after it; close it")
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise _error(path, line, f"this is not valid CSV: {error}") from error


def _decoded(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InvalidInput(f"{path} is a workbook; save its sheet as CSV")
    report = Report()
    # Spreadsheets still save in the Windows code page. Only names can differ by it, and nothing is fitted to those.
    source = read_source(path, path.name, report, code_page="cp1252")
    report.raise_errors()
    return source.text if source else ""


def _from_records(path: Path, column_of: Callable[[str], str]) -> Table:
    report = Report()
    source = read_source(path, path.name, report)
    documents = parse(source, report) if source else []
    report.raise_errors()
    if not documents:
        raise InvalidInput(f"{path} is empty")
    nodes = [node for document in documents for node in _items(document)]
    _refuse_too_many_rows(path, len(nodes))
    rows = [_row(path, node, column_of) for node in nodes]
    return Table(path, list(dict.fromkeys(name for row in rows for name in row.cells if name)), rows)


def _items(document: Node) -> Sequence[Node]:
    """A list of records, which may stand under one key."""
    if isinstance(document, Entries):
        lists = [value for value in document.entries.values() if isinstance(value, Items)]
        document = lists[0] if len(lists) == 1 else document
    return document.items if isinstance(document, Items) else [document]


def _row(path: Path, node: Node, column_of: Callable[[str], str]) -> Row:
    if not isinstance(node, Entries):
        raise _error(path, node.span.line, "expected a record, as in {irreversibility: 1, blast: 0.5, ...}")
    _columns(path, node.span.line, list(node.entries), column_of)
    cells = {
        column_of(key): ("" if value.is_null else value.text.strip()) if isinstance(value, Scalar) else "[...]"
        for key, value in node.entries.items()
    }
    return Row(node.span.line, cells)


def _refuse_too_many_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise InvalidInput(f"{path} has over {MOST_ROWS:,} rows; join equal ones, and count them under `calls`")


def _columns(path: Path, line: int, headings: Sequence[str], column_of: Callable[[str], str]) -> list[str]:
    if any(headings[MOST_COLUMNS:]):
        raise _error(path, line, f"there are over {MOST_COLUMNS} columns; remove those that are not needed")
    columns = list(map(column_of, headings[:MOST_COLUMNS]))
    for name in columns:
        if name and columns.count(name) > 1:
            raise _error(path, line, f"there are two columns for `{name}`; remove or rename one")
    return columns
