"""The ways in which a text can match several regexes: exactly where that is cheap, and otherwise two at a time."""

import itertools
from collections.abc import Collection
from functools import lru_cache

from apc.errors import OutOfReach
from apc.language.automata import partition

_MOST_WAYS = 20_000


@lru_cache(maxsize=1024)
def _exactly(domain: str, regexes: tuple[str, ...]) -> dict[frozenset[str], str] | None:
    try:
        return partition(domain, regexes)
    except OutOfReach:
        return None


@lru_cache(maxsize=1024)
def possible(domain: str, regexes: tuple[str, ...]) -> Collection[frozenset[str]]:
    """Each set of `regexes` that a text could match, and perhaps more. Raises OutOfReach."""
    if (exact := _exactly(domain, regexes)) is not None:
        return exact.keys()
    ways: list[frozenset[str]] = [frozenset()]
    for count, regex in enumerate(regexes, 1):
        pairs = [({other, regex}, partition(domain, (other, regex))) for other in regexes[:count]]
        extended = (way | added for way in ways for added in (frozenset[str](), frozenset([regex])))
        ways = [way for way in extended if all(way & pair in together for pair, together in pairs)]
        if len(ways) > _MOST_WAYS:
            raise OutOfReach(f"its globs overlap in more than {_MOST_WAYS:,} ways")
    return ways


def examples(domain: str, regexes: tuple[str, ...]) -> list[str]:
    """Texts that match in different ways, and perhaps not in all."""
    if (exact := _exactly(domain, regexes)) is not None:
        return list(exact.values())
    pairs = (_exactly(domain, pair) or {} for pair in itertools.combinations(regexes, 2))
    return list(dict.fromkeys(text for found in pairs for text in found.values()))
