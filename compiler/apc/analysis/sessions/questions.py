"""Whether something can happen in a session: a trace that OPA has played, or a proof that there is none."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from apc.analysis.limits import Limits
from apc.analysis.sessions import search
from apc.analysis.sessions.concrete_traces import ConcreteTrace, concretize
from apc.analysis.sessions.earlier_sessions import earlier_sessions
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.moves import Move
from apc.analysis.sessions.search import Goal, Trace
from apc.analysis.sessions.setting import Setting, Step
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.sessions.stage import Stage, staged
from apc.language import automata
from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL

TRACES_PLAYED = 12


@dataclass(frozen=True)
class Witness:
    """A scenario that a real OPA has played."""

    opening: Json
    steps: list[Json]

    @property
    def needs_reviewer(self) -> bool:
        return any("approve" in step for step in self.steps)

    @property
    def size(self) -> tuple[bool, int, int]:
        return (
            self.needs_reviewer,
            sum(step.get("expect") == ALLOW and "call" in step for step in self.steps),
            len(self.steps),
        )


def taking(steps: Sequence[Step]) -> list[Callable[[Move], bool]]:
    return [partial(Move.fills, step=step) for step in steps]


def admitting(earlier: Sequence[Step], may_end: Callable[[Option], bool], *, with_approvals: bool) -> Goal:
    """The steps, and then one of these calls, all admitted."""

    def ends(option: Option, rulings: Sequence[Ruling]) -> bool:
        return rulings[0].effect != DENY and (with_approvals or not search.needs_reviewer(option, rulings))

    return Goal(taking(earlier), may_end, ends, with_approvals)


def filling(step: Step, agent: str) -> Callable[[Option], bool]:
    """The calls that fill the step, by a chain that has this agent."""
    return lambda option: agent in option.agents and option.moves[0] is not None and option.moves[0].fills(step)


def might_happen(space: Space, goal: Goal, limits: Limits) -> Trace | None:
    """None is a proof that it cannot. Raises OutOfReach."""
    options = space.options(limits, concrete=False)
    if next(search.traces(options, goal, limits, rough=True), None) is None:
        return None
    return next(search.traces(options, goal, limits), None)


def demonstrated(space: Space, goal: Goal, steps: Sequence[Step], limits: Limits) -> Witness | None:
    """The shortest trace that has arguments, and in which OPA admits calls that take these steps."""
    found = search.traces(space.options(limits, concrete=True), goal, limits)
    played = (
        _played(space.settings[0], trace, steps, goal.with_approvals, early)
        for trace in itertools.islice(found, TRACES_PLAYED)
        for early in ((False, True) if sum(map(_counts_down, trace)) > 1 else (False,))
    )
    return next(filter(None, played), None)


def _counts_down(option: Option) -> bool:
    move = option.moves[0]
    return move is not None and option.chains[0].delay(move.questions) is not None


def _start_countdowns(stage: Stage, session: ConcreteTrace) -> bool:
    """Side by side, they can fit a time ceiling that they would pass one after the other."""
    for option, call in zip(session.trace, session.calls, strict=True):
        if _counts_down(option):
            if not all(map(stage.delegate, stage.missing_hops(option.agents))):
                return False
            stage.call(option.agents, *call)
    return True


def _played(setting: Setting, trace: Trace, steps: Sequence[Step], with_approvals: bool, early: bool) -> Witness | None:
    if (main := concretize(trace)) is None or (
        earlier := earlier_sessions(main, with_approvals=with_approvals)
    ) is None:
        return None
    with staged(setting) as stage:
        if not all(_admits(stage, session, (), with_approvals, early=False) for session in earlier):
            return None
        return Witness(stage.opening, stage.steps) if _admits(stage, main, steps, with_approvals, early=early) else None


def _admits(stage: Stage, session: ConcreteTrace, steps: Sequence[Step], with_approvals: bool, *, early: bool) -> bool:
    """Whether OPA admits every call, and they take the steps."""
    remaining = list(steps)
    if not stage.open(session.context, request=session.request, of=session.setting):
        return False
    if early and not _start_countdowns(stage, session):
        return False
    for option, call in zip(session.trace, session.calls, strict=True):
        if not all(map(stage.delegate, stage.missing_hops(option.agents, option.afresh_from))):
            return False
        decision = stage.call(option.agents, *call)
        if decision.effect == REQUIRE_APPROVAL:
            if not stage.sit_out_countdown() and with_approvals:
                stage.approve()
            decision = stage.call(option.agents, *call)
        if not decision:
            return False
        # By OPA's own account of the call, and not by the model's.
        if remaining and _fills(stage.record(decision), remaining[0]):
            remaining.pop(0)
    return not remaining


def _fills(record: Json, step: Step) -> bool:
    on_resource = step.regex is None or any(automata.matches(step.regex, resource) for resource in record["resources"])
    return bool(record["call"]["class"] == step.action and on_resource)
