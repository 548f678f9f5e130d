"""Proofs that no session reaches a goal, the cheapest first."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import lcm
from typing import Any

import z3

from apc.analysis.limits import Limits
from apc.analysis.solver.invariants import invariant_of
from apc.analysis.solver.queries import GaveUp, Solution, Solver
from apc.analysis.solver.terms import (
    Term,
    all_of,
    and_,
    at_most,
    equal,
    first_of,
    id_of,
    ite,
    less,
    lifted,
    total,
    value_in,
)
from apc.analysis.solver.transitions import Goal, Step, Transitions
from apc.analysis.solver.variables import Register

_HORN_EFFORT = 6_000_000
_MOST_WEIGHINGS = 12


class Prover:
    """Each method raises OutOfReach."""

    def __init__(self, system: Transitions) -> None:
        self._system, self._solver = system, Solver()
        # For each mark: the switches for its step, for the way to it, and for cells that are kept on the way.
        self._marks: list[tuple[Term, Term, Term]] = []
        self._invariants: dict[int, tuple[Term, Term]] = {}

    def mark(self, number: int) -> Step:
        return self._system.step(2 * number)

    def sketch(self, goal: Goal, limits: Limits, *, with_invariants: bool = True) -> Any:
        """A model of the marked steps alone, where the state may grow in any way between them. None is a proof."""
        steps = [self.mark(number) for number in range(len(goal.marks))]
        while len(self._marks) < len(steps):
            self._add_a_mark()
        known = self.invariant(goal.throughout, limits) if with_invariants else True
        assumed = [switch for switches in self._marks[: len(steps)] for switch in switches[: 3 if goal.tie else 2]]
        assumed += [step(and_(mark, goal.throughout, known)) for step, mark in zip(steps, goal.marks, strict=True)]
        assumed += [steps[-1](goal.result), goal.avoids(steps), goal.tie(*steps) if goal.tie else True]
        return self._solver.model(assumed, limits)

    def possible(self, step: Term, options: Iterable[Term], limits: Limits) -> list[bool]:
        """For each option, whether some state has a step like this that meets it."""
        solver, at = Solver(), self.mark(0)
        solver.add(at(and_(self._system.facts, step)))
        return [solver.is_satisfiable([at(option)], limits) for option in options]

    def has_invariant(self, throughout: Term) -> bool:
        return id_of(throughout) in self._invariants

    def invariant(self, throughout: Term, limits: Limits) -> Term:
        if (key := id_of(throughout)) not in self._invariants:
            self._invariants[key] = throughout, invariant_of(self._system, throughout, limits)
        return self._invariants[key][1]

    def is_unreachable(self, goal: Goal, limits: Limits) -> bool:
        """By Spacer, which looks for an invariant of any shape."""
        horn = Solver("HORN")
        horn.add(*self._clauses(goal, self.invariant(goal.throughout, limits)))
        with suppress(GaveUp):
            return horn.is_satisfiable([], limits, _HORN_EFFORT)
        return False

    def stays_below(self, counter: Register, bound: int, throughout: Term, limits: Limits) -> bool:
        """By weights on the counters that have a ceiling, such that no step adds more to this one than to those."""
        system, solver = self._system, Solver()
        now, after, known = system.step(0), system.step(1), self.invariant(throughout, limits)
        solver.add(now(and_(system.facts, known)))
        ceilings = [
            (register, most)
            for register, most in system.variables.ceilings
            if register.cell is None and not solver.is_satisfiable([now(less(most, register.now))], limits)
        ]
        solver.add(now(and_(system.moves_on, throughout)))
        gain, *gains = (after(each.now) - now(each.now) for each in (counter, *(each for each, _ in ceilings)))
        weights, chooser = z3.RealVector("weight", len(ceilings)), Solver()
        chooser.add(*(weight >= 0 for weight in weights), _weighted(weights, [most for _, most in ceilings]) < bound)
        for _ in range(_MOST_WEIGHINGS):
            if (chosen := chooser.model([], limits)) is None:
                return False
            found = [Fraction(chosen.eval(weight, model_completion=True).as_fraction()) for weight in weights]
            scale = lcm(*(each.denominator for each in found))
            slack = _weighted([int(each * scale) for each in found], gains) - scale * gain
            if (short := solver.model([less(slack, 0)], limits)) is None:
                return True
            worst = solver.lowest(Solution([less(slack, 0)], short), slack, -scale * bound, limits).model
            chooser.add(_weighted(weights, [value_in(worst, each) for each in gains]) >= value_in(worst, gain))
        return False

    def _add_a_mark(self) -> None:
        system, number = self._system, len(self._marks)
        switches = [self._solver.switch(self.mark(number)(system.facts)), True, True]
        if number:
            moved, shared = (
                self.mark(number - 1)(system.moves_on),
                self._growth(2 * number - 1, 2 * number, of_cells=False),
            )
            kept = self._growth(2 * number - 1, 2 * number, of_cells=True)
            switches[1:] = map(self._solver.switch, (and_(moved, shared), kept))
        self._marks.append((switches[0], switches[1], switches[2]))

    def _growth(self, start: int, end: int, *, of_cells: bool) -> Term:
        earlier, later = self._system.state(start), self._system.state(end)
        return all_of(
            (at_most if each.may_rise else equal)(earlier[each], later[each])
            for each in self._system.registers
            if not each.may_fall and (each.cell is not None) == of_cells
        )

    def _clauses(self, goal: Goal, known: Term) -> Iterator[Term]:
        system, step = self._system, self._system.step(0)
        constants, before, after = list(system.variables.constants.values()), system.state(0), system.state(1)
        met = z3.Int("marks met")
        reaches = z3.Function("reaches", *(each.sort() for each in (met, *constants, *before.values())), z3.BoolSort())

        def reached(marks: Term, state: dict[Register, Term]) -> Term:
            return reaches(lifted(marks), *constants, *state.values())

        def clause(body: Term, head: Term, *more: Term) -> Term:
            bound = [met, *constants, *before.values(), *after.values(), *system.inputs(0), *more]
            return z3.ForAll(bound, z3.Implies(z3.simplify(lifted(body)), lifted(head)))

        here = and_(reached(met, before), step(and_(system.facts, goal.throughout, known)))
        advances = first_of(((equal(met, n), step(mark)) for n, mark in enumerate(goal.marks[:-1])), False)
        yield clause(step(system.starts), reached(0, before))
        yield clause(and_(here, step(system.moves_on)), reached(met + ite(advances, 1, 0), after))
        for kind, may_swap in (swap for swap in system.swaps.items() if swap[1] is not False):
            swapped = {each: (after if each.cell and each.cell[:1] == kind else before)[each] for each in before}
            yield clause(and_(reached(met, before), step(may_swap)), reached(met, swapped))
        ends = and_(here, equal(met, len(goal.marks) - 1), step(and_(goal.marks[-1], goal.result)))
        if goal.tie is None:
            yield clause(ends, False)
            return
        # As in a sketch, the first mark is any step from which the state can grow into this one.
        first, grows = system.step(2), (self._growth(3, 0, of_cells=each) for each in (False, True))
        was_met = first(and_(system.facts, known, goal.marks[0], system.moves_on))
        own = *system.state(2).values(), *system.state(3).values(), *system.inputs(2)
        yield clause(and_(ends, was_met, *grows, goal.tie(first, step)), False, *own)


def _weighted(weights: Sequence[Term], terms: Sequence[Term]) -> Term:
    return total(itertools.starmap(lambda weight, term: weight * term, zip(weights, terms, strict=True)))
