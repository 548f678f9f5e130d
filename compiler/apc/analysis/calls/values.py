"""A few values that stand for all: any other compares with the same literals and globs as one of them does."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

from apc.analysis.calls.logic import is_number
from apc.language import automata


@dataclass
class Comparisons:
    """What one value is compared with."""

    literals: list[Any] = field(default_factory=list)
    regexes: set[str] = field(default_factory=set)

    def numbers(self) -> list[int | float]:
        """Each bound, and in each gap a fraction and, if it holds one, a whole number."""
        bounds = sorted({value for value in self.literals if is_number(value)}) or [1]
        between = [_between(low, high) for low, high in itertools.pairwise(bounds)]
        whole = [number for bound in bounds for number in (math.floor(bound) + 1, math.ceil(bound) - 1)]
        return list(dict.fromkeys([*bounds, *whole, *between, bounds[0] - 0.5, bounds[-1] + 0.5]))

    @property
    def named_texts(self) -> list[str]:
        return list(dict.fromkeys(value for value in self.literals if isinstance(value, str)))

    def other_texts(self) -> list[str]:
        """One for each way to match the globs while being none of the literals."""
        if not self.regexes:
            return [next(text for n in itertools.count() if (text := f"example{n or ''}") not in self.literals)]
        named = ("|".join(map(automata.literal, self.named_texts)),) if self.named_texts else ()
        regexes = (*named, *sorted(self.regexes))
        found = automata.partition(".*", regexes) | automata.partition(".+", regexes)
        return [text for matched, text in found.items() if matched.isdisjoint(named)]

    def representatives(self) -> list[Any]:
        return [*self.named_texts, *self.other_texts(), *self.numbers(), True, False, [], {}, None]


def _between(low: float, high: float) -> float:
    # Near the lower end, as the middle of a wide gap would round to a whole number.
    middle = low + min(high - low, 1) / 2
    # A schema's bounds may have more places than a manifest's own numbers.
    return round(middle, 7) if low < round(middle, 7) < high else middle
