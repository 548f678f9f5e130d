"""Where two policies read the same part of a call, they see the same. So each measurement is split by who reads it."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from apc.analysis.calls.texts import Texts
from apc.analysis.solver.terms import Term, any_of, at_most, equal, not_, total
from apc.analysis.solver.variables import Scope

Part = TypeVar("Part", bound=Hashable)
# The policies under analysis are its sides. There is one, or in a comparison two.
Sides = tuple[int, ...]


class Parts(Generic[Part]):
    def __init__(self, tools: Iterable[str], sides: int, read_by: Callable[[int, str], Iterable[Part]]) -> None:
        self.by_sides: dict[Sides, dict[str, list[Part]]] = {}
        for tool in tools:
            read = [list(read_by(side, tool)) for side in range(sides)]
            for part in dict.fromkeys(part for own in read for part in own):
                readers = tuple(side for side, own in enumerate(read) if part in own)
                self.by_sides.setdefault(readers, {}).setdefault(tool, []).append(part)

    def seen_by(self, side: int) -> list[Sides]:
        return [sides for sides in self.by_sides if side in sides]

    def of(self, tool: str) -> Iterator[tuple[Sides, Part]]:
        return ((sides, part) for sides, by_tool in self.by_sides.items() for part in by_tool.get(tool, ()))


class Measured(Generic[Part]):
    """The texts that come of some parts, such as the resources of templates."""

    def __init__(self, scope: Scope, parts: Parts[Part]) -> None:
        self._scope, self.parts = scope, parts
        self.texts: Mapping[Sides, Texts] = {sides: Texts(scope.below(sides)) for sides in parts.by_sides}

    def exist(self, side: int) -> Term:
        return any_of(texts.exist for texts in self._seen_by(side))

    def hit(self, side: int, regex: str, tools: Collection[str]) -> Term:
        return any_of(texts.hit(regex, tools) for texts in self._seen_by(side))

    def miss(self, side: int, regex: str, tools: Collection[str]) -> Term:
        return any_of(texts.miss(regex, tools) for texts in self._seen_by(side))

    def count(self, side: int, regexes: Collection[str], tools: Collection[str]) -> Term:
        counts = [texts.count(regexes, tools) for texts in self._seen_by(side)]
        if len(counts) < 2:
            return total(counts)
        # Two parts may give the same text.
        count, variables = self._scope.integer("count", side, tuple(sorted(regexes))), self._scope.variables
        variables.facts += [at_most(count, total(counts)), *(at_most(each, count) for each in counts)]
        variables.approximate(equal(count, total(counts)), "two templates that give the same resource")
        return count

    def has_no_more(self, side: int) -> Term:
        """Than the other side."""
        return not_(any_of(texts.exist for sides, texts in self.texts.items() if sides == (side,)))

    def _seen_by(self, side: int) -> Sequence[Texts]:
        return [self.texts[sides] for sides in self.parts.seen_by(side)]
