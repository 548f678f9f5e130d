"""The outcomes that agents state, as goals for the solver and as checks of a played session."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal

from apc.analysis.solver.terms import Term, and_, any_of, at_most, implies, ite, less, not_, or_, plus
from apc.analysis.solver.transitions import Goal
from apc.analysis.solver.variables import Register
from apc.analysis.system.limits import CHOSEN, maximum_of
from apc.analysis.system.system import System
from apc.analysis.witnesses.player import Witness
from apc.analysis.witnesses.recorder import Admitted
from apc.analysis.wording import show_at_most, show_outcome
from apc.ir.program import Condition
from apc.ir.registers import Step
from apc.language import automata, globs
from apc.language.units import LARGEST_AMOUNT, MILLION, to_millionths
from apc.language.vocabulary import LimitScope
from apc.lowering.feature import text_of
from apc.lowering.features.sequences import steps_of
from apc.manifest import model
from apc.manifest.diagnostics import Name
from apc.manifest.linking import Manifests
from apc.sidecar.guard_rails.limits import UNREADABLE, amount_in


class StepWithExceptions(Step, frozen=True):
    """A call does not fill it if it has resources, and all of them match `excepted`."""

    excepted: str = ""


@dataclass(frozen=True, eq=False)
class SequenceClaim:
    agent: str
    kind: Literal["never", "possible"]
    outcome: model.Outcome
    # Whether a resource can be a whole folder.
    trees: bool

    def __str__(self) -> str:
        return show_outcome(self.outcome)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(
            StepWithExceptions(step.action, step.resource, globs.permitting(written.excepted, trees=self.trees))
            if written.excepted
            else step
            for written, step in zip(
                self.outcome.sequence, steps_of(self.outcome.sequence, trees=self.trees), strict=True
            )
        )

    def goal(self, system: System) -> Goal:
        *earlier, last = admitting(system, self.steps)
        last = and_(last, system.world.chain.includes([self.agent]))
        if self.outcome.without:
            return Goal([and_(last, self._is_due(system, earlier))], system.goes_on)
        return Goal([*earlier, last], system.goes_on)

    def is_shown_by(self, witness: Witness) -> bool:
        if not witness.admitted:
            return False
        *earlier, last = witness.admitted
        earlier.append(last._replace(times=last.times - 1))
        breaks = [place for place, each in enumerate(earlier) if each.times and each.action in self.outcome.without]
        is_last = self.agent in last.agents and _fills(last, self.steps[-1])
        if len(self.steps) == 1 or not breaks:
            return is_last and not breaks and has_steps(earlier, self.steps[:-1])
        # A call of such a class can still be the first step.
        since = [earlier[breaks[-1]]._replace(times=1)] * _fills(earlier[breaks[-1]], self.steps[0])
        return is_last and has_steps([*since, *earlier[breaks[-1] + 1 :]], self.steps[:-1])

    def _is_due(self, system: System, earlier: Sequence[Term]) -> Term:
        """The earlier steps have happened, with no call of the classes in `without` since the first."""
        variables, classes = system.world.variables, system.sides[0].profile.classes
        breaks = and_(system.world.move.admitted, any_of(classes.get(each, False) for each in self.outcome.without))
        flags = [variables.flag(None, "outcome", self.agent, self.outcome.id, n) for n in range(len(earlier) or 1)]
        if not earlier:
            flags[0].set_when(breaks)
        for number, (flag, step) in enumerate(zip(flags, earlier, strict=False)):
            is_reached = and_(flags[number - 1].now, step, not_(breaks)) if number else step
            flag.assign(or_(is_reached, and_(flag.now, not_(breaks))))
        due = [each.now if earlier else not_(each.now) for each in flags]
        kinds = dict.fromkeys(each.kind for each in system.world.call.sources.look_ups.values())
        has_none = (not_(system.world.call.sources.may_have(0, kind).now) for kind in kinds)
        variables.guesses += (implies(each, lacks) for lacks in has_none for each in due)
        return due[-1]


@dataclass(frozen=True, eq=False)
class TotalClaim:
    agent: str
    outcome: model.AtMost
    kind: Literal["at_most"] = "at_most"

    def __str__(self) -> str:
        return show_at_most(self.outcome)

    @property
    def bound(self) -> int | None:
        """The least total that is too much, in millionths, if that is one number for the whole session."""
        if not isinstance(self.outcome.max, Decimal) or self.outcome.per == "resource" or self.outcome.except_failed:
            return None
        return to_millionths(self.outcome.max) + (1 if self.outcome.sum else MILLION)

    def total(self, system: System) -> Register:
        return system.world.variables.counter(None, "total", self.agent, self.outcome.id)

    def goal(self, system: System) -> Goal:
        """An amount or a maximum that cannot be read could be anything, as it is to a limit."""
        world, profile, total, stated = system.world, system.sides[0].profile, self.total(system), self.outcome
        tools = [tool for tool in profile.tools if self._selects_tool(tool)]
        by_class = any_of(holds for action, holds in profile.classes.items() if self._selects_class(action))
        counts = and_(world.call.tool.among(tools), by_class, world.chain.includes([self.agent]))
        paying = [
            t for action, own in profile.tools_of.items() if self._selects_class(action) for t in own if t in tools
        ]
        is_readable, amount = world.call.amount(stated.sum.path, paying) if stated.sum else (True, MILLION)
        if isinstance(stated.max, Decimal):
            is_known, most = True, to_millionths(stated.max)
        else:
            number = world.call.outcome(0, Condition(stated.max.expression, text_of(stated.max)), paying).number
            is_known, most = maximum_of(number, LARGEST_AMOUNT * MILLION)
        limits = system.sides[0].atoms.limits
        if stated.per == "resource":
            is_chosen, is_known = world.touches_the_chosen_one, and_(is_known, world.call.resources.exist(0))
            is_plain = implies(counts, and_(is_chosen, limits.repeats_resources))
            world.variables.approximate(is_plain, "sessions that touch several resources")
            counts = and_(counts, is_chosen)
        stays = not stated.except_failed or not_(world.move.fails)
        amount = ite(is_readable, amount, self.bound or (LARGEST_AMOUNT + 1) * MILLION)
        found = world.move.count(total, ite(and_(counts, stays), amount, 0))
        for count in limits.counts.values() if self.bound is None else ():
            name = [CHOSEN] * (count.is_by_resource and stated.per == "resource")
            world.variables.guesses += (
                [at_most(total.now, count.so_far(*name))] if name or not count.is_by_resource else []
            )
        is_over = or_(not_(is_known), less(most, plus(found, amount)))
        return Goal([and_(world.move.admitted, counts, is_over)], system.goes_on)

    def is_shown_by(self, witness: Witness) -> bool:
        """Without a `bound`, it is OPA that says so: see `as_a_limit`."""
        own = (each for each in witness.admitted if self.agent in each.agents)
        counted = (each for each in own if self._selects_tool(each.tool) and self._selects_class(each.action))
        return self.bound is None or sum(self._amount(each, self.bound) * each.times for each in counted) >= self.bound

    def as_a_limit(self, manifests: Manifests) -> Manifests:
        """These manifests, with a limit that denies just the calls which pass this outcome."""
        stated, agent = self.outcome, manifests.agents[self.agent]
        terms = {key: getattr(stated, key) for key in ("span", "given", "tools", "classes", "sum", "max")}
        per: LimitScope = "session and resource" if stated.per == "resource" else "session"
        limit = model.Limit(**terms, id=Name(f"outcome {stated.id}"), per=per, except_failed=stated.except_failed)
        limited = replace(agent, limits=(*agent.limits, limit), enforcement="enforce")
        return replace(manifests, agents=manifests.agents | {self.agent: limited})

    def _amount(self, call: Admitted, bound: int) -> int:
        amount = amount_in(call.args, self.outcome.sum.path) if self.outcome.sum else MILLION
        return bound if amount == UNREADABLE else amount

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
    admitted, profile = system.world.move.admitted, system.sides[0].profile
    return [and_(admitted, profile.fills(step), _is_not_excepted(system, step)) for step in steps]


def _is_not_excepted(system: System, step: Step) -> Term:
    if not isinstance(step, StepWithExceptions):
        return True
    resources, tools = system.world.call.resources, system.sides[0].profile.tools_of.get(step.action, ())
    return or_(not_(resources.exist(0)), resources.miss(0, step.excepted, tools))


def has_steps(calls: Sequence[Admitted], steps: Sequence[Step]) -> bool:
    each = (call for call in calls for _ in range(min(call.times, len(steps))))
    return all(any(_fills(call, step) for call in each) for step in steps)


def _fills(call: Admitted, step: Step) -> bool:
    has_it = step.resource is None or any(automata.matches(step.resource.regex, each) for each in call.resources)
    spared = [isinstance(step, StepWithExceptions) and automata.matches(step.excepted, each) for each in call.resources]
    return call.action == step.action and has_it and not (spared and all(spared))
