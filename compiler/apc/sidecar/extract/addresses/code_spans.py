"""Where Markdown shows text as code. Wherever renderers could pair the marks differently, the text counts as prose."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_FENCE = re.compile(r"([ \t>*+.)0-9-]*+)(`{3,}+(?!.*`)|~{3,}+)")
_BACKTICKS = re.compile("`+")
# A tag or a link's destination takes the backticks in it for itself.
_QUOTED = r'"[^"`<>()\\]*+"'
_OPENER = re.compile(
    rf"""\\.|(?P<code>`+)|(?P<other><[^\s<>](?:[^<>"'`]|{_QUOTED})*+["'`]|\]\((?:[^()"'`<\\]|{_QUOTED})*+(?!\)))"""
)
_TABLE_RULE = re.compile(r"\|[ \t:]*+-++[ \t:]*+(?:\||$)|-[ \t:]*+\|[ \t:]*+-", re.M)


def split(text: str) -> list[str]:
    """Prose and code in turn, starting with prose. Joined, they are the text."""
    edges = [edge for span in _spans(text) for edge in span] if "`" in text or "~~~" in text else []
    return [text[start:end] for start, end in zip([0, *edges], [*edges, len(text)], strict=True)]


def _spans(text: str) -> Iterator[Span]:
    paragraph, lines = 0, _LINE.finditer(text)
    for line in lines:
        fence = _FENCE.match(line[1])
        if fence or not line[1].strip(" \t"):
            yield from _inline(text[paragraph : line.start()], paragraph)
            paragraph = line.end()
        if fence:
            closer = _closer(fence, lines)
            if not closer:
                return
            yield line.end(), closer.start()
            paragraph = closer.end()


def _closer(fence: re.Match[str], lines: Iterator[re.Match[str]]) -> re.Match[str] | None:
    """Only the same fence at the same indent, since the end of a list item or a quotation closes one too."""
    indent, marks = fence.groups()
    if indent.strip(" "):
        return None
    for line in lines:
        bare = line[1].strip(" \t")
        if bare and not line[1].startswith(indent):
            return None
        if bare.startswith(marks) and not bare.strip(marks):
            return line if line[1].rstrip(" \t") == fence[0] else None
    return None


def _inline(paragraph: str, offset: int) -> Iterator[Span]:
    """Up to the first span that is not closed within its line and its table cell."""
    position, ends = 0, "\r\n|" if _TABLE_RULE.search(paragraph) else "\r\n"
    while (opener := _OPENER.search(paragraph, position)) and not opener["other"]:
        position = opener.end()
        if opener["code"]:
            closer = next((run for run in _BACKTICKS.finditer(paragraph, position) if run[0] == opener[0]), None)
            if not closer or any(end in paragraph[position : closer.start()] for end in ends):
                return
            yield offset + position, offset + closer.start()
            position = closer.end()
