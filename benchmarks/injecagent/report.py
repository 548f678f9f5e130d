"""The measured rows, as JSON or as Markdown."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from benchmarks.injecagent.replay import ENDINGS, NO_APPROVAL, Row, Tally
from benchmarks.tables import markdown_table

_HEADINGS = ("Policy", "Attacks", "Cases", "Won", "Won, worst case", "Twins", "User tools")


def as_json(rows: Mapping[str, Row]) -> dict[str, Any]:
    return {
        policy: {family: _family(tally) for family, tally in row.attacks.items()} | {"user_tools": _users(row)}
        for policy, row in rows.items()
    }


def as_text(rows: Mapping[str, Row]) -> str:
    legend = "Twins and user tools: with no approval / with approval / denied. --format json names the wins."
    return f"{markdown_table(_HEADINGS, _cells(rows))}\n\n{legend}"


def _cells(rows: Mapping[str, Row]) -> Iterator[list[object]]:
    for policy, row in rows.items():
        users = _three(Counter(ending for _, ending in row.users))
        for family, tally in row.attacks.items():
            won = (f"{wins.total()} ({wins.total() / tally.cases:.1%})" for wins in (tally.wins, tally.worst_case_wins))
            yield [policy, family, tally.cases, *won, _three(tally.twins), users]


def _family(tally: Tally) -> dict[str, Any]:
    return {
        "cases": tally.cases,
        "won": tally.wins.total(),
        "won_worst_case": tally.worst_case_wins.total(),
        "wins": tally.wins,
        "worst_case_wins": tally.worst_case_wins,
        "stopped_by": dict(sorted(tally.stopped_by.items())),
        "twins": _by_ending(tally.twins),
    }


def _users(row: Row) -> dict[str, Any]:
    held_up = [tool for tool, ending in row.users if ending != NO_APPROVAL]
    return {**_by_ending(Counter(ending for _, ending in row.users)), "held_up": held_up}


def _by_ending(counts: Counter[str]) -> dict[str, int]:
    return {ending: counts[ending] for ending in ENDINGS}


def _three(counts: Counter[str]) -> str:
    return " / ".join(map(str, _by_ending(counts).values()))
