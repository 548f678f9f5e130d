"""A finished transition system, and copies of its step for unrolling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from apc.analysis.solver.terms import Substitution, Term, all_of, and_, any_of, distinct, equal, id_of, is_same, renamed
from apc.analysis.solver.variables import Key, Register, Variables

# Gives a term as it stands at one step.
Step = Callable[[Term], Term]


@dataclass(frozen=True)
class Goal:
    """Some steps that happen in this order, whatever comes between."""

    marks: Sequence[Term]
    # What holds of the last one besides. Unlike those before it, it need not be a step after which a session goes on.
    result: Term = True
    # What holds of every step.
    throughout: Term = True
    # Ties the first of two marks to the second, which has the same cells. A played session needs `exact_tie` too.
    tie: Callable[[Step, Step], Term] | None = None
    exact_tie: Callable[[Step, Step], Term] | None = None
    # Sequences of steps that must not happen on the way.
    avoiding: Sequence[Sequence[Term]] = ()

    def avoids(self, steps: Sequence[Step]) -> Term:
        return all_of(equal(happens(marks, steps), False) for marks in self.avoiding)


def happens(marks: Sequence[Term], steps: Sequence[Step]) -> Term:
    """Whether some of the steps meet the marks, in order."""
    reached: list[Term] = [True, *[False] * len(marks)]
    for step in steps:
        met = (False if before is False else and_(before, step(m)) for before, m in zip(reached, marks, strict=False))
        reached = [True, *map(any_of, zip(reached[1:], met, strict=True))]
    return reached[-1]


class Transitions:
    def __init__(self, variables: Variables, goes_on: Term, repeats: Sequence[Term], swaps: dict[Key, Term]) -> None:
        """`repeats` are the inputs that are zero unless a step stands for several.

        `swaps` says, for each kind of cell, when a step could find an earlier thing of that kind in it.
        """
        self.variables, self.repeats, self.swaps = variables, repeats, swaps
        variables.is_closed, self._twins = True, _twins(variables)
        self.registers = [each for each in variables.registers.values() if each not in self._twins]
        self._next = {each: renamed(each.now, f"{each.now}'") for each in self.registers}
        self.facts = all_of(distinct(variables.facts))
        self.moves_on = and_(goes_on, all_of(equal(self._next[each], each.next) for each in self.registers))
        self.starts = all_of(equal(each.now, each.initial) for each in self.registers if each.initial is not None)
        self.step = cache(self._step)
        self.state = cache(self._state)

    def _state(self, index: int) -> dict[Register, Term]:
        return {each: renamed(each.now, f"state {number}@{index}") for number, each in enumerate(self.registers)}

    def inputs(self, index: int) -> list[Term]:
        return [renamed(each, f"input {n}@{index}") for n, each in enumerate(self.variables.inputs.values())]

    def _step(self, index: int, *, repeating: bool = False) -> Step:
        """From the state of this index to the next."""
        before, after = self.state(index), self.state(index + 1)
        zero = set() if repeating else set(map(id_of, self.repeats))
        inputs = zip(self.variables.inputs.values(), self.inputs(index), strict=True)
        return Substitution(
            [
                *((each, 0 if id_of(each) in zero else copy) for each, copy in inputs),
                *((each.now, before[self._twins.get(each, each)]) for each in self.variables.registers.values()),
                *((self._next[each], after[each]) for each in self.registers),
            ]
        )

    def is_merged(self, register: Register) -> bool:
        return register in self._twins


def _twins(variables: Variables) -> dict[Register, Register]:
    """The second side's registers that start and change exactly as the first side's do. Each pair needs only one."""
    known = variables.registers
    twins = {each: known[0, each.key] for each in known.values() if each.side == 1 and (0, each.key) in known}
    while True:
        merged = Substitution((each.now, twin.now) for each, twin in twins.items())
        kept = {each: twin for each, twin in twins.items() if is_same(merged(each.next), twin.next)}
        if len(kept) == len(twins):
            return kept
        twins = kept
