"""What stands beside a value in a tool's result, as far as `named_by` and `only_if` can tell."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.language import automata
from apc.language.canonical import Json

Path = tuple[str | None, ...]


class Sibling(NamedTuple):
    path: Path
    # The regexes that all of its texts match.
    matched: frozenset[str]
    texts: tuple[str, ...]


class Record(NamedTuple):
    # The fields that stand in the request.
    named: tuple[Path, ...]
    siblings: tuple[Sibling, ...]

    def counts_for(self, vouch: Json) -> bool:
        matched = {(sibling.path, regex) for sibling in self.siblings for regex in sibling.matched}
        is_named = "named_by" not in vouch or tuple(vouch["named_by"]) in self.named
        return is_named and all((tuple(each["path"]), each["regex"]) in matched for each in vouch.get("only_if", ()))


def records(vouches: Sequence[Json]) -> Iterator[Record]:
    """One for each way to meet these entries, the barest first. Raises OutOfReach."""
    titles = list(dict.fromkeys(tuple(vouch["named_by"]) for vouch in vouches if "named_by" in vouch))
    regexes: dict[Path, set[str]] = defaultdict(set)
    for match in (match for vouch in vouches for match in vouch.get("only_if", ())):
        regexes[tuple(match["path"])].add(match["regex"])
    for named in (some for size in range(len(titles) + 1) for some in itertools.combinations(titles, size)):
        for siblings in itertools.product(*itertools.starmap(_siblings, regexes.items())):
            yield Record(named, tuple(sibling for sibling in siblings if sibling.matched))


def _siblings(path: Path, regexes: set[str]) -> list[Sibling]:
    """A list matches only what each of its items does."""
    ways: dict[frozenset[str], tuple[str, ...]] = {frozenset(): ()}
    wanted = tuple(sorted(regexes))
    for matched, text in (automata.partition(".*", wanted) | automata.partition(".+", wanted)).items():
        ways = {matched & other: (*texts, text) for other, texts in ways.items()} | ways | {matched: (text,)}
    return [Sibling(path, *way) for way in sorted(ways.items(), key=lambda way: (len(way[0]), way[1]))]
