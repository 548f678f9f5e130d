"""JSON Schema's patterns are ECMAScript's. Python's engines read the same text more loosely."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from apc.language.time_budget import TimeBudget

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_REPLACEMENTS = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    r"\s": f"[{_SPACE}]",
    r"\S": f"[^{_SPACE}]",
    "(?<": "(?P<",
    # The `regex` package would read `{e}` as leave to match with errors, and `[:alpha:]` as a class.
    "{": r"\{",
}
_REPLACEMENTS_IN_A_CLASS = {r"\s": _SPACE, "[": r"\["}
_ESCAPE_OR_CLASS = r"\\N\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]"
_TOKEN = re.compile(rf"{_ESCAPE_OR_CLASS}|\(\?<(?![=!])|[$.]|\{{(?![0-9,]+\}})", re.DOTALL)
_TOKEN_IN_A_CLASS = re.compile(r"\\.|\[", re.DOTALL)
_PIECE = re.compile(rf"{_ESCAPE_OR_CLASS}|\{{(?P<fewest>[0-9]+)(?:,[0-9]*)?\}}|.", re.DOTALL)
_LEADING_FLAG = "(?i)"
_LONGEST_UNROLLED = 200_000


def search(pattern: str, text: str, budget: TimeBudget) -> bool:
    """Raises OutOfTime."""
    return budget.matches(_searcher(pattern), text)


def is_pattern(pattern: str) -> bool:
    try:
        re.compile(to_python(pattern))
    except (re.error, OverflowError, RecursionError, ValueError):
        return False
    return True


def repeats_too_much(pattern: str) -> bool:
    """The `regex` package compiles `x{n}` to n copies of `x`, so a short pattern could fill the memory."""
    groups = [[0]]
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append([0])
        elif piece[0] == ")" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(size)
        elif piece["fewest"] or piece[0] == "+":
            groups[-1][-1] *= int(piece["fewest"] or 1) + 1
        else:
            groups[-1].append(1)
    return sum(map(sum, groups)) > _LONGEST_UNROLLED


@lru_cache(maxsize=1024)
def to_python(pattern: str) -> str:
    """In Python, `$` would allow a final line break, and `\\d` the digits of any script."""
    flags = "ai" if pattern.startswith(_LEADING_FLAG) else "a"
    return f"(?{flags}:{_TOKEN.sub(_replace, pattern.removeprefix(_LEADING_FLAG))})"


@lru_cache(maxsize=4096)
def _searcher(pattern: str) -> Callable[..., Any]:
    import regex

    return regex.compile(to_python(pattern), regex.ASCII | regex.VERSION0).search


def _replace(token: re.Match[str]) -> str:
    if token[0].startswith("["):
        return "[" + _TOKEN_IN_A_CLASS.sub(lambda part: _REPLACEMENTS_IN_A_CLASS.get(part[0], part[0]), token[0][1:])
    return _REPLACEMENTS.get(token[0], token[0])
