"""The outcomes that agents state, as goals for the solver and as checks of a played session."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from apc.analysis.solver.terms import Term, and_, any_of, ite, less, not_
from apc.analysis.solver.transitions import Goal
from apc.analysis.solver.variables import Register
from apc.analysis.system.system import System
from apc.analysis.witnesses.player import Witness
from apc.analysis.witnesses.stage import Admitted
from apc.analysis.wording import show_at_most, show_sequence
from apc.ir.registers import Step
from apc.language import automata, globs
from apc.language.units import MILLION, to_millionths
from apc.lowering.features.sequences import steps_of
from apc.manifest import model
from apc.manifest.linking import Manifests
from apc.sidecar.guard_rails.limits import UNREADABLE, amount_in


@dataclass(frozen=True, eq=False)
class SequenceClaim:
    agent: str
    kind: Literal["never", "possible"]
    outcome: model.Outcome
    # Whether a resource can be a whole folder.
    trees: bool

    def __str__(self) -> str:
        return show_sequence(self.outcome.sequence)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(self.outcome.sequence, trees=self.trees)

    def goal(self, system: System) -> Goal:
        *earlier, last = admitting(system, self.steps)
        return Goal([*earlier, and_(last, system.world.chain.includes([self.agent]))], system.goes_on)

    def is_shown_by(self, witness: Witness) -> bool:
        if not witness.admitted:
            return False
        *earlier, last = witness.admitted
        is_last = self.agent in last.agents and _fills(last, self.steps[-1])
        return is_last and has_steps([*earlier, last._replace(times=last.times - 1)], self.steps[:-1])


@dataclass(frozen=True, eq=False)
class TotalClaim:
    agent: str
    outcome: model.AtMost
    kind: Literal["at_most"] = "at_most"

    def __str__(self) -> str:
        return show_at_most(self.outcome)

    @property
    def bound(self) -> int:
        """The least total that is too much, in millionths."""
        return to_millionths(self.outcome.max) + (1 if self.outcome.sum else MILLION)

    def total(self, system: System) -> Register:
        return system.world.variables.counter(None, "total", self.agent, self.outcome.id)

    def goal(self, system: System) -> Goal:
        """An amount that cannot be read could be anything, as it is to a limit."""
        world, profile, total = system.world, system.sides[0].profile, self.total(system)
        tools = [tool for tool in profile.tools if self._selects_tool(tool)]
        by_class = any_of(holds for action, holds in profile.classes.items() if self._selects_class(action))
        counts = and_(world.call.tool.among(tools), by_class, world.chain.includes([self.agent]))
        amount: Term = MILLION
        if self.outcome.sum:
            paying = [
                t for action, own in profile.tools_of.items() if self._selects_class(action) for t in own if t in tools
            ]
            is_readable, stated = world.call.amount(self.outcome.sum.path, paying)
            amount = ite(is_readable, stated, self.bound)
        world.move.count(total, ite(counts, amount, 0))
        return Goal([and_(world.move.admitted, counts, not_(less(total.next, self.bound)))], system.goes_on)

    def is_shown_by(self, witness: Witness) -> bool:
        own = (each for each in witness.admitted if self.agent in each.agents)
        counted = (each for each in own if self._selects_tool(each.tool) and self._selects_class(each.action))
        return sum(self._amount(each) * each.times for each in counted) >= self.bound

    def _amount(self, call: Admitted) -> int:
        amount = amount_in(call.args, self.outcome.sum.path) if self.outcome.sum else MILLION
        return self.bound if amount == UNREADABLE else amount

    def _selects_tool(self, tool: str) -> bool:
        return self.outcome.tools is None or automata.matches(globs.forbidding(self.outcome.tools), tool)

    def _selects_class(self, action: str) -> bool:
        return self.outcome.classes is None or action in self.outcome.classes


Claim = SequenceClaim | TotalClaim


def claims_of(manifests: Manifests) -> Iterator[Claim]:
    for name, agent in manifests.agents.items():
        if stated := agent.outcomes:
            yield from (SequenceClaim(str(name), "never", each, manifests.has_trees) for each in stated.never)
            yield from (SequenceClaim(str(name), "possible", each, manifests.has_trees) for each in stated.possible)
            yield from (TotalClaim(str(name), each) for each in stated.at_most)


def admitting(system: System, steps: Sequence[Step]) -> list[Term]:
    return [and_(system.world.move.admitted, system.sides[0].profile.fills(step)) for step in steps]


def has_steps(calls: Sequence[Admitted], steps: Sequence[Step]) -> bool:
    each = (call for call in calls for _ in range(min(call.times, len(steps))))
    return all(any(_fills(call, step) for call in each) for step in steps)


def _fills(call: Admitted, step: Step) -> bool:
    has_it = step.resource is None or any(automata.matches(step.resource.regex, each) for each in call.resources)
    return call.action == step.action and has_it
