"""What the columns of a calibration file mean."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from apc.analysis.calibration.numbers import decimal_mark, read_number
from apc.analysis.calibration.tables import Row, Table, read_table
from apc.errors import InvalidInput
from apc.language.text import nearest, printable, shortened
from apc.language.units import LARGEST_COUNT, MILLION
from apc.lowering.features.approvals import DEFAULT_WEIGHTS

FACTORS = tuple(DEFAULT_WEIGHTS)
RANK, SEVERITY = "rank", "severity"
FEWEST_RECORDS = 5

_OPTIONAL = ("action", "calls", "high_impact")
_SYNONYMS = {"tool": "action", "blast_radius": "blast", "call_count": "calls", "highimpact": "high_impact"}
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0", ""), False)


@dataclass(frozen=True)
class Record:
    name: str
    # In millionths, as a manifest's `impact` reaches OPA.
    factors: tuple[int, ...]
    # Higher is worse, so a rank is negated.
    harm: Decimal
    calls: int = 1
    is_high_impact: bool | None = None


@dataclass(frozen=True)
class Records:
    measure: str
    rows: Sequence[Record]
    notes: Sequence[str] = ()


def read_records(path: Path) -> Records:
    table = read_table(path, _column_of, FACTORS)
    measures = [name for name in (RANK, SEVERITY) if name in table.columns]
    if len(measures) != 1:
        raise InvalidInput(f"{path} needs exactly one of the columns `rank` and `severity`")
    mark = decimal_mark(row.cells.get(name, "") for row in table.rows for name in FACTORS)
    rows = [_record(table, row, measures[0], mark) for row in table.rows]
    if len(rows) < FEWEST_RECORDS:
        raise InvalidInput(f"fitting takes at least {FEWEST_RECORDS} records, and {path} has {len(rows)}")
    if len({row.harm for row in rows}) == 1:
        raise InvalidInput(f"every record of {path} has the same {measures[0]}, so there is nothing to fit")
    if len({row.factors for row in rows}) == 1:
        raise InvalidInput(f"every record of {path} has the same factors, so there is nothing to fit")
    if measures[0] == RANK:
        _refuse_ranking_twice(table)
    return Records(measures[0], rows, _ignored_columns(table))


def _column_of(heading: str) -> str:
    """A remark in brackets, as in `Blast (0-1)`, is no part of the name."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", unicodedata.normalize("NFKC", heading))
    name = "_".join(re.findall(r"[^\W_]+", bare.casefold()))
    return _SYNONYMS.get(name, name)


def _record(table: Table, row: Row, measure: str, mark: str | None) -> Record:
    def refusal(column: str, problem: str) -> InvalidInput:
        return table.error(row, f"`{shortened(row.cells[column], 40)}` under {column} {problem}")

    def number(column: str) -> Decimal:
        if not row.cells.get(column):
            raise table.error(row, f"this row has no {column}; fill it in, or remove the row")
        try:
            return read_number(row.cells[column], mark, can_be_large=column not in FACTORS)
        except ValueError as error:
            raise refusal(column, str(error)) from None

    for factor in FACTORS:
        if not 0 <= number(factor) <= 1:
            raise refusal(factor, "is not from 0 to 1")
    calls = number("calls") if "calls" in table.columns else Decimal(1)
    if not 0 <= calls <= LARGEST_COUNT or calls != int(calls):
        raise refusal("calls", "is not a count")
    if abs(harm := number(measure)) > LARGEST_COUNT:
        raise refusal(measure, "is too large")
    if (flag := row.cells.get("high_impact", "").casefold()) not in _FLAGS:
        raise refusal("high_impact", "is neither yes nor no")
    return Record(
        name=row.cells.get("action") or f"line {row.line}",
        factors=tuple(round(number(factor) * MILLION) for factor in FACTORS),
        harm=-harm if measure == RANK else harm,
        calls=int(calls),
        is_high_impact=_FLAGS[flag] if "high_impact" in table.columns else None,
    )


def _refuse_ranking_twice(table: Table) -> None:
    first_lines: dict[str, Row] = {}
    for row in table.rows:
        if (name := row.cells.get("action")) and (first := first_lines.setdefault(name, row)) is not row:
            raise table.error(row, f"`{name}` is ranked on line {first.line} too; keep one")


def _ignored_columns(table: Table) -> list[str]:
    absent = [name for name in _OPTIONAL if name not in table.columns]
    notes = []
    for name in table.columns:
        if name not in (*FACTORS, RANK, SEVERITY, *_OPTIONAL):
            near = nearest(name, absent)
            notes.append(printable(f"the column `{name}` is not used") + (f"; did you mean `{near}`?" if near else ""))
    return notes
