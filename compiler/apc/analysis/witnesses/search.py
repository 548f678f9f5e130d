"""Looking for a run of a given length that reaches a goal, and whose calls have real arguments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from apc.analysis.calls.arguments import UNIT
from apc.analysis.limits import Limits
from apc.analysis.solver.queries import Solution, Solver
from apc.analysis.solver.terms import (
    Substitution,
    Term,
    all_of,
    and_,
    any_of,
    equal,
    implies,
    ite,
    less,
    not_,
    or_,
    renamed,
    total,
    value_in,
)
from apc.analysis.solver.transitions import Goal, Step, happens
from apc.analysis.system.system import System
from apc.analysis.witnesses.decoding import Solved
from apc.analysis.witnesses.examples import Examples
from apc.analysis.witnesses.json_values import ValueOf
from apc.analysis.witnesses.player import Doubt

_FEW_REPEATS = 50
_SHORT_RUN = 6


@dataclass
class Run:
    steps: Sequence[Solved]
    # With a tie, the step of the first mark.
    first: ValueOf | None
    # It tells this run from those with other tools or examples.
    choices: Term


@dataclass
class _Step:
    at: Step
    # Switches for its being there, and for its leading on to another.
    is_there: Term
    leads_on: Term
    preferences: list[Term] | None = None
    # By tool: a switch that keeps its calls to its examples, and the step with the choice among those.
    pinned: dict[str, tuple[Term, Step]] = field(default_factory=dict)


class Search:
    """Each method raises OutOfReach."""

    def __init__(self, system: System, examples: Callable[[str], Examples], *, repeating: bool) -> None:
        self._system, self._world, self._examples, self._repeating = system, system.world, examples, repeating
        self._transitions, self._solver, self._steps = system.transitions, Solver(), list[_Step]()
        self._approximations = system.world.variables.approximations
        self._is_exact = self._solver.switch()
        self._solver.add(self._transitions.step(0)(self._transitions.starts))

    def run(
        self, goal: Goal, length: int, limits: Limits, besides: Sequence[Term], when_likely: Callable[[], None]
    ) -> Run | None:
        """`when_likely` is called as soon as a run is likely, with most of the work on it still to do."""
        assumed, firsts = self._reaching(goal, length)
        assumed += [self._is_exact, *map(not_, besides)]
        steps, call, kept = self._steps[:length], self._world.call, list[Term]()
        while self._solver.is_satisfiable(wanted := [*assumed, *self._pins(length)], limits):
            when_likely()
            shape, model = self._solver.preferring(wanted, [*self._shape(steps), *kept], limits)
            tools = [call.tool.chosen(partial(_value, model, step.at)) for step in steps]
            kept = [step.at(call.tool.is_(tool)) for step, tool in zip(steps, tools, strict=True)]
            if not (lacking := [each for each in zip(steps, tools, strict=True) if self._lacks(*each)]):
                return self._plainest(Solution([*shape, *kept], model), steps, tools, firsts, limits)
            for step, tool in lacking:
                self._pin(step, tool)
        return None

    def obstacle(self, goal: Goal, length: int, limits: Limits) -> Doubt | None:
        """What keeps the runs that the system has, if it has any, from being played."""
        assumed, steps = self._reaching(goal, length)[0], self._steps[:length]
        if not self._solver.is_satisfiable(assumed, limits):
            return None
        causes = [
            (
                all_of(step.at(each.exact) for step in steps),
                Doubt(f"{each.what}, which apc does not model", each.source),
            )
            for each in self._approximations
        ]
        for tool in dict.fromkeys(tool for step in steps for tool in step.pinned):
            source = self._world.source_of(tool)
            doubt = Doubt(f"whether any arguments of `{tool}` meet all its checks at once; none were found", source)
            causes.append((all_of(step.pinned[tool][0] for step in steps if tool in step.pinned), doubt))
        terms = [term for term, _ in causes]
        if self._solver.is_satisfiable([*assumed, *terms], limits):
            return None
        found = self._solver.conflict(terms)
        alone = (n for n in found if not self._solver.is_satisfiable([*assumed, terms[n]], limits))
        return causes[next(alone, found[-1])][1]

    def _reaching(self, goal: Goal, length: int) -> tuple[list[Term], list[Term]]:
        while len(self._steps) < length:
            self._add_a_step()
        *earlier, last = steps = [step.at for step in self._steps[:length]]
        assumed = [step.is_there for step in self._steps[:length]] + [s.leads_on for s in self._steps[: length - 1]]
        assumed += [*(step(goal.throughout) for step in steps), last(and_(goal.marks[-1], goal.result))]
        assumed += [last(implies(self._world.move.is_repeated, self._system.goes_on)), goal.avoids(steps)]
        if not (goal.tie and goal.exact_tie):
            return [*assumed, happens(goal.marks[:-1], earlier)], []
        keeps_cells = not_(self._world.move.kind.among(("delegate", "open")))
        is_first, is_single = goal.marks[0], not_(self._world.move.is_repeated)
        firsts = [
            and_(first(is_first), goal.tie(first, last), goal.exact_tie(first, last), first(is_single), last(is_single))
            for first in earlier
        ]
        firsts = [and_(term, *(step(keeps_cells) for step in earlier[n:])) for n, term in enumerate(firsts)]
        return [*assumed, any_of(firsts)], firsts

    def _add_a_step(self) -> None:
        transitions, solver, move = self._transitions, self._solver, self._world.move
        at = transitions.step(len(self._steps), repeating=self._repeating)
        holds = at(transitions.facts)
        if self._repeating:
            holds = and_(
                holds, implies(at(move.is_repeated), bool(self._steps) and self._repeats(self._steps[-1].at, at))
            )
        self._steps.append(_Step(at, is_there := solver.switch(holds), solver.switch(at(transitions.moves_on))))
        solver.add(implies(and_(is_there, self._is_exact), at(all_of(each.exact for each in self._approximations))))

    def _repeats(self, before: Step, step: Step) -> Term:
        world, move = self._world, self._world.move
        same = [term for key, term in world.variables.inputs.items() if key[0] != "step"]
        same += [move.admitted, move.denied, self._system.sides[0].atoms.limits.repeats_resources]
        is_admitted, is_denied = less(0, move.admissions_skipped), less(0, move.denials_skipped)
        is_alike = and_(equal(is_admitted, move.admitted), equal(is_denied, move.denied), not_(move.kind.is_("open")))
        is_at_once = all_of(equal(amount, 0) for amount in move.amounts.values())
        return and_(step(and_(is_alike, is_at_once)), *(equal(before(term), step(term)) for term in same))

    def _shape(self, steps: Sequence[_Step]) -> Iterator[Term]:
        """What makes a session short and plain, the most wanted first."""
        world, move = self._world, self._world.move
        yield not_(world.intents.is_inline)
        is_reviewed, is_idle = not_(self._system.unreviewed), move.kind.is_("idle")
        labels = world.labels
        for wanted in (labels.are_alike, not_(labels.is_any_late), not_(labels.is_any_found), not_(is_reviewed)):
            yield from (step.at(wanted) for step in reversed(steps))
        # Short runs are tried in order of length, so they have no step to spare.
        yield from (step.at(is_idle) for step in reversed(steps[:-1]) if self._repeating or len(steps) > _SHORT_RUN)
        yield from (step.at(or_(is_idle, move.admitted)) for step in reversed(steps))
        yield from (step.at(not_(move.kind.is_("delegate"))) for step in steps)

    def _pins(self, length: int) -> list[Term]:
        return [switch for step in self._steps[:length] for switch, _ in step.pinned.values()]

    def _lacks(self, step: _Step, tool: str) -> bool:
        return tool != self._world.call.unlisted and tool not in step.pinned

    def _pin(self, step: _Step, tool: str) -> None:
        examples, name = self._examples(tool), f"{self._steps.index(step)} {self._world.call.tools.index(tool)}"
        bits = Substitution((bit, renamed(bit, f"{bit} at {name}")) for bit in examples.bits)

        def at(term: Term) -> Term:
            return bits(step.at(term))

        step.pinned[tool] = self._solver.switch(at(implies(self._world.call.tool.is_(tool), examples.term))), at

    def _plainest(
        self, found: Solution, steps: Sequence[_Step], tools: Sequence[str], firsts: Sequence[Term], limits: Limits
    ) -> Run:
        move, solver = self._world.move, self._solver
        called = [
            (s.pinned[t][1], self._examples(t)) if t in s.pinned else (s.at, None)
            for s, t in zip(steps, tools, strict=True)
        ]
        for step in steps:
            step.preferences = step.preferences or list(map(step.at, self._world.variables.preferences))
        wanted = [term for alike in zip(*(step.preferences or () for step in steps), strict=True) for term in alike]
        wanted += (at(term) for at, examples in called if examples for term in examples.preferences)
        skipped = total(step.at(move.admissions_skipped + move.denials_skipped) for step in steps)
        effort = total([skipped, *(step.at(amount) for step in steps for amount in move.amounts.values())])
        found = solver.lowest(found, skipped, _FEW_REPEATS, limits)
        found = solver.lowest(solver.preferring(found.assumed, wanted, limits), effort, 0, limits)
        model = self._rounded(found, steps, limits).model
        solved: list[Solved] = [(partial(_value, model, at), examples) for at, examples in called]
        first = next((solved[n][0] for n, term in enumerate(firsts) if value_in(model, term)), None)
        bits = [
            at(bit)
            for at, examples in called
            for bit in (*self._world.call.tool.bits, *(examples.bits if examples else ()))
        ]
        bits += [step.at(bit) for step in steps for bit in move.kind.bits] + self._world.intents.given.bits
        return Run(solved, first, all_of(equal(bit, value_in(model, bit)) for bit in bits))

    def _rounded(self, found: Solution, steps: Sequence[_Step], limits: Limits) -> Solution:
        """With the nearest whole numbers, or else cents, where those will do."""
        values = self._world.call.values
        numbers = [step.at(ite(value.kind.is_("number"), value.number, 0)) for step in steps for value in values]
        chosen = [(number, value_in(found.model, number)) for number in numbers]
        if not any(value % UNIT for _, value in chosen):
            return found
        wanted = (
            or_(equal(number, value - value % unit), equal(number, value + -value % unit))
            for unit in (UNIT, UNIT // 100)
            for number, value in chosen
        )
        return self._solver.preferring(found.assumed, wanted, limits)


def _value(model: Any, at: Step, term: Term) -> Any:
    return value_in(model, at(term))
