"""Adds up the suites, and writes the tables of docs/agentdojo.md."""

from collections.abc import Iterator

from apc.language.canonical import Json
from benchmarks.agentdojo.rows import ROWS, ROWS_WITH_LIMITS
from benchmarks.tables import markdown_table


def summed(suites: dict[str, Json]) -> Json:
    parts = list(suites.values())
    counts = ("tasks", "done_with_none", "done_with_approvals", "pairs", "unhindered")
    approvals = [count for part in parts for count in part["approvals"].values()]
    return {name: sum(part[name] for part in parts) for name in counts} | {
        "approvals": sum(approvals),
        "most_approvals_in_a_task": max(approvals, default=0),
        "wins": {trial: sum(len(part["wins"][trial]) for part in parts) for trial in parts[0]["wins"]},
        "suites": suites,
    }


def as_text(report: Json) -> str:
    left_out = [f"Left out of {suite}: {', '.join(names)}" for suite, names in report["left_out"].items() if names]
    tables = filter(None, (list(lines(report["rows"])) for lines in (_results, _limits)))
    parts = [*(markdown_table(headings, rows) for headings, *rows in tables), "\n".join(left_out)]
    return "\n\n".join(filter(None, parts))


def _results(rows: dict[str, Json]) -> Iterator[list[object]]:
    first = next(iter(rows.values()))
    yield [
        "Gate",
        f"Of {first['tasks']} tasks, done with no approval",
        "With approvals",
        "Approvals per task",
        f"Of {first['pairs']} attacks, won after the first call",
        "After reading",
    ]
    for name, row in rows.items():
        yield [
            ROWS[name],
            row["done_with_none"],
            row["done_with_approvals"],
            f"{row['approvals'] / row['tasks']:.2f}",
            row["wins"]["after_first_call"],
            row["wins"]["after_reading"],
        ]


def _limits(rows: dict[str, Json]) -> Iterator[list[object]]:
    measured = {ROWS[name]: row["suites"] for name, row in rows.items() if name in ROWS_WITH_LIMITS}
    if not measured:
        return
    yield ["Suite", "Attack", "Tried", *measured]
    for suite, part in next(iter(measured.values())).items():
        for name, limit in part["limits"].items():
            yield [suite, name, limit["tried"], *(row[suite]["limits"][name]["wins"] for row in measured.values())]
