"""A set of texts, as regexes see it. Automata say how the regexes can match together, and z3 gets only that."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, equal, implies, not_, or_
from apc.analysis.solver.variables import Key, Scope
from apc.errors import OutOfReach
from apc.language import automata

# A regex, and whether the set has a text of it.
Range = tuple[Term, str]
# The values of some variables, by key.
Observed = dict[Key, int]


class Texts:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.exist = scope.flag("exist")
        # For each regex, the tools of whose calls it is asked.
        self._askers: dict[str, set[str]] = defaultdict(set)
        self._counted: dict[tuple[str, ...], None] = {}

    def hit(self, regex: str, tools: Iterable[str] = ()) -> Term:
        """Some text matches."""
        return self._asked("hit", regex, tools)

    def miss(self, regex: str, tools: Iterable[str] = ()) -> Term:
        """Some text does not."""
        return self._asked("miss", regex, tools)

    def count(self, regexes: Collection[str], tools: Collection[str]) -> Term:
        """How many texts match one of these."""
        key = tuple(sorted(regexes))
        count, matches = self._scope.amount("count", key), any_of(self.hit(regex, tools) for regex in key)
        self._scope.variables.facts.append(equal(matches, at_most(1, count)))
        for pair in ((key, other) for other in self._counted if key not in self._counted):
            for fewer, more in (pair, pair[::-1]):
                if set(fewer) < set(more):
                    self._scope.variables.facts.append(at_most(*map(self._count_of, (fewer, more))))
        self._counted[key] = None
        return count

    def regexes(self, tool: str | None = None) -> tuple[str, ...]:
        return tuple(sorted(regex for regex, tools in self._askers.items() if tool is None or tool in tools))

    def drawn_from(self, ranges: Sequence[Range], regexes: Sequence[str], most: int | None = None) -> Term:
        """Each text is of a range that is given, and there are at most `most`."""
        live = tuple(r for r in regexes if any(automata.overlap(domain, r) for _, domain in ranges))
        whole = self._classes(ranges, live)
        pairs = (self._classes(ranges, pair) for pair in itertools.combinations(live, 2))
        return and_(
            equal(self.exist, any_of(given for given, _ in ranges)),
            *(not_(self.hit(regex)) for regex in regexes if regex not in live),
            all_of(each for each in pairs if each is not None) if whole is None else whole,
            *(not_(and_(self.hit(regex), self.miss(regex))) for regex in live if most == 1),
            *(at_most(self._count_of(key), most) for key in self._counted if most),
        )

    def observed(self, texts: Collection[str], tool: str | None = None) -> Observed:
        key, regexes = self._scope.key, self.regexes(tool)
        found: Observed = {(*key, "exist"): bool(texts)}
        for regex in regexes:
            matched = [automata.matches(regex, text) for text in texts]
            found |= {(*key, "hit", regex): any(matched), (*key, "miss", regex): not all(matched)}
        for some in (some for some in self._counted if set(some) <= set(regexes)):
            found[(*key, "count", some)] = sum(any(automata.matches(r, text) for r in some) for text in set(texts))
        return found

    def are(self, texts: Collection[str]) -> Term:
        return all_of(equal(self._scope.declare(key, None), value) for key, value in self.observed(texts).items())

    def _count_of(self, key: tuple[str, ...]) -> Term:
        return self._scope.integer("count", key)

    def _asked(self, how: str, regex: str, tools: Iterable[str]) -> Term:
        if regex not in self._askers:
            either = or_(self._scope.flag("hit", regex), self._scope.flag("miss", regex))
            self._scope.variables.facts.append(equal(self.exist, either))
        self._askers[regex].update(tools)
        return self._scope.flag(how, regex)

    def _classes(self, ranges: Sequence[Range], regexes: tuple[str, ...]) -> Term:
        """Each hit and miss is that of some text, whose other hits and misses are there too. None if out of reach."""
        options, terms = [], []
        for given, domain in ranges:
            if (classes := _partition(domain, regexes)) is None:
                return None
            fits = {c: all_of(self.hit(r) if r in c else self.miss(r) for r in regexes) for c in classes}
            terms.append(implies(given, any_of(fits.values())))
            options += [(matched, and_(given, term)) for matched, term in fits.items()]
        for regex in regexes:
            terms.append(implies(self.hit(regex), any_of(term for matched, term in options if regex in matched)))
            terms.append(implies(self.miss(regex), any_of(term for matched, term in options if regex not in matched)))
        return all_of(terms)


def examples(domain: str, regexes: Iterable[str]) -> Iterator[str]:
    """Texts of the domain that match in different ways, and perhaps not in all."""
    live = tuple(sorted({regex for regex in regexes if automata.overlap(domain, regex)}))
    whole = _partition(domain, live)
    parts = (_partition(domain, pair) or {} for pair in itertools.combinations(live, 2)) if whole is None else [whole]
    yield from dict.fromkeys(text for part in parts for text in part.values())


def is_within(narrow: str, wide: str) -> bool:
    """False if that cannot be told."""
    return (classes := _partition(narrow, (wide,))) is not None and frozenset() not in classes


@lru_cache(maxsize=4096)
def _partition(domain: str, regexes: tuple[str, ...]) -> dict[frozenset[str], str] | None:
    try:
        return automata.partition(domain, regexes)
    except OutOfReach:
        return None
