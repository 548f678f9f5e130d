"""Showing and comparing text that someone else wrote."""

import difflib
import re
from collections.abc import Iterable

_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """Make control, invisible and direction-changing characters visible."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def fold_case(text: str) -> str:
    """Join every pair of spellings that some case-blind parser would join."""
    return text.upper().casefold()


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {fold_case(candidate): candidate for candidate in sorted(known)}
    close = difflib.get_close_matches(fold_case(name), by_fold, n=1, cutoff=0.65)
    return by_fold[close[0]] if close else None


def with_suggestion(message: str, name: str, known: Iterable[str]) -> str:
    near = nearest(name, known)
    return f"{message}; did you mean `{near}`?" if near else message
