"""Asking z3, within the limits of one question."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import z3

from apc.analysis.limits import Limits
from apc.analysis.solver.terms import Term, at_most, distinct, id_of, implies, lifted, value_in
from apc.errors import OutOfReach

# In z3's own units of work, so that a slow machine gives up at the same point as a fast one.
EFFORT = 20_000_000

# Compacting a model takes longer than reading the few values that are wanted of it.
z3.set_param("model.compact", False)


class GaveUp(OutOfReach):
    """One query took too much. Another way may still settle the question."""


class Solution(NamedTuple):
    assumed: Sequence[Term]
    model: Any


class Solver:
    def __init__(self, logic: str | None = None) -> None:
        self._solver = z3.SolverFor(logic) if logic else z3.SimpleSolver()
        self._switches = 0
        # By id, each term that was assumed and its switch. z3 would take the term in afresh for every query.
        self._assumed: dict[int, tuple[Term, Term]] = {}

    def add(self, *terms: Term) -> None:
        for term in terms:
            z3.Z3_solver_assert(self._solver.ctx.ref(), self._solver.solver, lifted(term).ast)

    def switch(self, term: Term = True) -> Term:
        """A flag that turns `term` on in the queries that assume it."""
        self._switches += 1
        flag = z3.Bool(f"switch {self._switches}")
        self.add(implies(flag, term))
        self._assumed[id_of(flag)] = flag, flag
        return flag

    def is_satisfiable(self, assumed: Iterable[Term], limits: Limits, effort: int = EFFORT) -> bool:
        """Raises OutOfReach."""
        limits.count_state()
        self._solver.set("timeout", max(1, int(limits.seconds_left * 1000)), "rlimit", effort)
        terms = [self._switch_of(term) for term in assumed if term is not True]
        answer = z3.Z3_solver_check_assumptions(
            self._solver.ctx.ref(), self._solver.solver, len(terms), (z3.Ast * len(terms))(*[t.ast for t in terms])
        )
        if answer == z3.Z3_L_UNDEF:
            limits.check_time()
            raise GaveUp("the solver gave up")
        return bool(answer == z3.Z3_L_TRUE)

    def model(self, assumed: Iterable[Term], limits: Limits) -> Any:
        """None if there is none."""
        return self._solver.model() if self.is_satisfiable(assumed, limits) else None

    def conflict(self, among: Sequence[Term]) -> list[int]:
        """After a query with no model: the places of those assumptions that it took."""
        core = set(map(id_of, self._solver.unsat_core()))
        return [place for place, term in enumerate(among) if term is not True and id_of(self._switch_of(term)) in core]

    def preferring(self, assumed: Sequence[Term], wanted: Iterable[Term], limits: Limits) -> Solution:
        """`assumed`, which has a model, with much of what is `wanted`. The last are given up first."""
        kept, doubtful = distinct(term for term in wanted if not isinstance(term, bool)), []
        while (model := self.model([*assumed, *kept], limits)) is None:
            *others, last = self.conflict(kept)
            doubtful += [kept[last]] if others else []
            del kept[last]
        # What one of them was in conflict with may have been given up since.
        for term in reversed(doubtful):
            if (other := model if value_in(model, term) else self.model([*assumed, *kept, term], limits)) is not None:
                model, kept = other, [*kept, term]
        return Solution([*assumed, *kept], model)

    def lowest(self, found: Solution, term: Term, floor: int, limits: Limits) -> Solution:
        """One in which `term` is as low as it can be, or else at most `floor`."""
        (assumed, model), low, probe = found, floor, floor
        while low < (high := value_in(model, term)):
            is_leap = probe < high - 1
            if (lower := self.model([*assumed, at_most(term, probe)], limits)) is None:
                low = probe + 1
            else:
                model, high = lower, value_in(lower, term)
            # The solver's own value is often the lowest already.
            probe = high - 1 if is_leap and (lower is not None or probe == floor) else (low + high) // 2
        return Solution([*assumed, at_most(term, high)], model)

    def _switch_of(self, term: Term) -> Term:
        if (key := id_of(term)) not in self._assumed:
            self._assumed[key] = term, self.switch(term)
        return self._assumed[key][1]
