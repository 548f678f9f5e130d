"""A limit on the processor time that someone else's text may cost, and matching patterns within it."""

import math
import time
from collections.abc import Callable
from typing import Any

_SECONDS_FOR_PATTERNS = 1.0
# So much of each match is not counted, or a long list of honest texts could use that second up.
_FREE_SECONDS = 0.000_1
# Python's own time slice. For so long, matching a short text may keep other threads waiting.
_FIRST_TRY_SECONDS = 0.005
_LONGEST_SHORT_TEXT = 1000


class OutOfTime(Exception):
    """Neither a match nor a mismatch."""


class TimeBudget:
    """`seconds` in all, and one for all patterns together.

    Only the calling thread's processor time counts, so a busy machine uses none of it up.
    """

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = time.thread_time() + seconds
        self._earliest_end = time.monotonic() + seconds
        self._for_patterns = _SECONDS_FOR_PATTERNS

    def check(self) -> None:
        # The first clock is much cheaper to read, and never the slower.
        if time.monotonic() >= self._earliest_end and time.thread_time() >= self._end:
            raise OutOfTime

    def matches(self, find: Callable[..., Any], text: str) -> bool:
        """`find` is the `search` or `fullmatch` of a pattern of the `regex` package. Raises OutOfTime."""
        start = time.thread_time()
        left, self._for_patterns = self._for_patterns, 0.0
        found = _matches(find, text, end=min(start + left, self._end))
        self._for_patterns = left - max(time.thread_time() - start - _FREE_SECONDS, 0)
        return found


def permits(pattern: str, text: str, budget: TimeBudget) -> bool:
    """Whether the regex of a permitting glob matches all of `text`. Once the budget is spent, none does."""
    import regex

    try:
        return budget.matches(regex.compile(pattern, regex.VERSION0).fullmatch, text)
    except OutOfTime:
        return False


def _matches(find: Callable[..., Any], text: str, end: float) -> bool:
    # The package's time-out counts every thread's time. When it comes early, the next try gets a longer one.
    tries = 0
    while (left := end - time.thread_time()) > 0:
        timeout = left * 2 ** (tries - 1) if tries else _FIRST_TRY_SECONDS
        try:
            return find(text, timeout=timeout, concurrent=tries > 0 or len(text) > _LONGEST_SHORT_TEXT) is not None
        except TimeoutError:
            tries += 1
    raise OutOfTime
