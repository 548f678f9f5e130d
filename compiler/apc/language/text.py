"""Showing and comparing text that someone else wrote."""

import difflib
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable

# Normalising a run of accents takes quadratic time.
MOST_MARKS = 256

_SURROGATE = re.compile("[\ud800-\udfff]")
_LONG_RUN_OF_NON_WORDS = re.compile(rf"[^\w\x00-\x7f]{{{MOST_MARKS + 1},}}")


def printable(text: str) -> str:
    """Make control, invisible and direction-changing characters visible."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def has_too_many_marks(text: str) -> bool:
    runs = (itertools.groupby(run[0], is_mark) for run in _LONG_RUN_OF_NON_WORDS.finditer(text))
    return any(are_marks and any(itertools.islice(chars, MOST_MARKS, None)) for run in runs for are_marks, chars in run)


def is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M")


def joins_what_precedes(text: str) -> bool:
    """Whether it starts with an accent, or with the vowel or the end of a Hangul syllable."""
    return not text.isascii() and (is_mark(text[0]) or "\u1161" <= text[0] <= "\u11c2")


def fold_case(text: str) -> str:
    """Join every pair of spellings that some case-blind parser would join."""
    # Java lowers the Turkish capital to a plain i.
    return text.replace("\u0130", "i").upper().casefold()


def is_one_edit_apart(one: str, other: str) -> bool:
    """By one character more, less or other, or by two that are swapped."""
    same = sum(itertools.takewhile(bool, map(operator.eq, one, other)))
    one, other = one[same:], other[same:]
    is_swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return one != other and (one[1:] in (other, other[1:]) or one == other[1:] or is_swapped)


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {fold_case(candidate): candidate for candidate in sorted(known)}
    close = difflib.get_close_matches(fold_case(name), by_fold, n=1, cutoff=0.65)
    return by_fold[close[0]] if close else None


def with_suggestion(message: str, name: str, known: Iterable[str]) -> str:
    near = nearest(name, known)
    return f"{message}; did you mean `{near}`?" if near else message


def loosely(name: str) -> str:
    """The same for all spellings that a back end might take for one name."""
    plain = unicodedata.normalize("NFKC", name)
    return fold_case("".join(char for char in plain if char.isprintable() and not char.isspace()))
