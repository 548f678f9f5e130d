"""JSON text as the events of a YAML parser, which itself refuses some JSON and misreads some typos in it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
# Editors allow comments and trailing commas in their settings files.
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_MAY_HAVE_TRAILING_COMMA = re.compile(r",\s*+[\]}]")
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}\n]|[^\s,:"\[\]{{}}]+')
_NOT_FINITE = {"NaN": ".nan", "Infinity": ".inf", "-Infinity": "-.inf"}


class _Mark(NamedTuple):
    line: int
    column: int


def events(text: str) -> Iterator[yaml.Event]:
    """Raises JSONDecodeError."""
    text = without_comments(text)
    if _MAY_HAVE_TRAILING_COMMA.search(text):
        text = _TRAILING_COMMA.sub(_blanked, text)
    if not text.strip():
        return
    # Whoever reads the events stops at a depth far short of this error.
    with suppress(RecursionError):
        json.loads(text, parse_int=len, parse_float=len, object_pairs_hook=len)
    yield yaml.DocumentStartEvent()
    line = line_start = 0
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line, line_start = line + 1, token.end()
        else:
            yield _event(token[0], _Mark(line, token.start() - line_start), _Mark(line, token.end() - line_start))


def without_comments(text: str) -> str:
    """All else stays in its place."""
    return _COMMENT.sub(_blanked, text) if "//" in text or "/*" in text else text


def comments_in(text: str) -> list[str]:
    return [found.rstrip() for found in _COMMENT.findall(text) if found]


def _blanked(found: re.Match[str]) -> str:
    return re.sub(".", " ", found[1]) if found[1] else found[0]


def _event(token: str, start: Any, end: Any) -> yaml.Event:
    if token[0] == '"':
        text = json.loads(token) if "\\" in token else token[1:-1]
        return yaml.ScalarEvent(None, None, (False, True), text, start, end, style='"')
    if token == "{":
        return yaml.MappingStartEvent(None, None, True, start, end)
    if token == "[":
        return yaml.SequenceStartEvent(None, None, True, start, end)
    if token in ("}", "]"):
        return yaml.CollectionEndEvent(start, end)
    return yaml.ScalarEvent(None, None, (True, False), _NOT_FINITE.get(token, token), start, end)
