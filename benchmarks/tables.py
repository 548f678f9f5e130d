"""The Markdown tables that the docs quote."""

from collections.abc import Iterable, Sequence


def markdown_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    head, *body = (f"| {' | '.join(map(str, cells))} |" for cells in (headings, *rows))
    return "\n".join([head, "|---" * len(headings) + "|", *body])
