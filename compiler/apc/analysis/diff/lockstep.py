"""Playing one session on two real OPAs in step, until the loose side lets through what the tight side stops."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from apc.analysis.sessions.concrete_traces import Call, ConcreteTrace, concretize
from apc.analysis.sessions.earlier_sessions import earlier_sessions
from apc.analysis.sessions.search import Trace
from apc.analysis.sessions.setting import Setting
from apc.analysis.sessions.spaces import Option
from apc.analysis.sessions.stage import Agents, Stage, staged
from apc.language.canonical import Json
from apc.language.vocabulary import DENY, RANKS, REQUIRE_APPROVAL
from apc.sidecar.decision import Decision, Reason

# Of one call, in a session that is played on a guess.
MOST_REPEATS = 200


@dataclass(frozen=True)
class Difference:
    """A session as the loose side plays it. The tight side stops its last step, or with none, its opening."""

    opening: Json
    steps: list[Json]
    tight_effect: str
    loose_effect: str
    reasons: Sequence[Reason]

    @property
    def subject(self) -> str:
        if not self.steps or "open" in (last := self.steps[-1]):
            return "opening a session"
        if "answer" in last:
            return f"the answer of {last['by']}"
        if "credential" in last:
            return f"a token for {last['credential']} with {', '.join(last['scopes'])}"
        return last["call"] if "call" in last else f"delegating to {last['delegate']}"

    @property
    def identity(self) -> tuple[object, ...]:
        return self.subject, self.loose_effect, frozenset((reason.code, reason.source) for reason in self.reasons)


class _Over(Exception):
    def __init__(self, difference: Difference | None) -> None:
        self.difference = difference


class Lockstep:
    def __init__(self, tight: Stage, loose: Stage, user: str | None) -> None:
        """`user` is for sessions that name no other."""
        self.stages, self._user = (tight, loose), user

    def both(self, act: Callable[[Stage], Decision]) -> tuple[str, str]:
        """Ends the lockstep at a difference for the loose side, or once their histories could no longer be the same."""
        tight, loose = (act(stage) for stage in self.stages)
        if RANKS[loose.effect] > RANKS[tight.effect]:
            played = self.stages[1]
            reasons = [reason for reason in tight.reasons if RANKS[reason.effect] < RANKS[loose.effect]]
            raise _Over(Difference(played.opening, played.steps, tight.effect, loose.effect, reasons))
        if loose.effect == DENY and tight.effect != DENY:
            raise _Over(None)
        return tight.effect, loose.effect

    def open(
        self, context: Json, user: str | None = None, request: str | None = None, of: Setting | None = None
    ) -> None:
        if DENY in self.both(lambda stage: stage.open(context, user or self._user, request, of)):
            raise _Over(None)

    def reopen(self) -> None:
        """Another session like the first, on the same store."""
        opening = self.stages[1].opening
        self.open(opening.get("context", {}), opening.get("user"), opening.get("request"))

    def prepare(self, earlier: ConcreteTrace) -> None:
        """A difference in an earlier session would be another agent's, so it only ends the lockstep."""
        try:
            self.open(earlier.context, request=earlier.request, of=earlier.setting)
            for option, call in zip(earlier.trace, earlier.calls, strict=True):
                self.make(option, call)
        except _Over:
            raise _Over(None) from None

    def start(self, agents: Agents, afresh_from: int | None = None) -> None:
        missing, _ = (stage.missing_hops(agents, afresh_from) for stage in self.stages)
        for chain in missing:
            if DENY in self.both(lambda stage, chain=chain: stage.delegate(chain)):  # type: ignore[misc]
                raise _Over(None)

    def propose(self, option: Option, call: Call) -> tuple[str, str]:
        return self.both(lambda stage: stage.call(option.agents, *call))

    def make(self, option: Option, call: Call, *, grant: bool = False) -> None:
        """Propose it, and have each side that asks approve it."""
        self.start(option.agents, option.afresh_from)
        self.settle(option, call, self.propose(option, call), grant=grant)

    def approve_for_later(self, option: Option, call: Call) -> None:
        """Both sides must ask, or one would have the call in its history."""
        self.start(option.agents)
        if self.propose(option, call) != (REQUIRE_APPROVAL, REQUIRE_APPROVAL):
            raise _Over(None)
        self.on_each(Stage.approve)

    def settle(self, option: Option, call: Call, effects: Sequence[str], *, grant: bool = False) -> None:
        for stage, effect in zip(self.stages, effects, strict=True):
            if effect == REQUIRE_APPROVAL:
                stage.approve(grant=grant)
                if not stage.call(option.agents, *call):
                    raise _Over(None)

    def on_each(self, act: Callable[[Stage], Any]) -> None:
        for stage in self.stages:
            act(stage)


Ending = Callable[[Lockstep, Option, Call], None]


def another(call: Call) -> Call:
    """Like this call, but with an approval of its own."""
    return call[0], replace(call[1], assignment=call[1].assignment | {("args", "again"): True})


@contextmanager
def _dueling(settings: Sequence[Setting]) -> Iterator[Lockstep]:
    with staged(settings[0]) as tight, staged(settings[1]) as loose:
        yield Lockstep(tight, loose, "someone" if any(each.opens and each.needs_a_user for each in settings) else None)


def run_in_lockstep(settings: Sequence[Setting], script: Callable[[Lockstep], None]) -> Difference | None:
    with _dueling(settings) as lockstep:
        try:
            script(lockstep)
        except _Over as over:
            return over.difference
    return None


def play(
    settings: Sequence[Setting],
    trace: Trace,
    ending: Ending = Lockstep.make,
    user: str | None = None,
    *,
    approved_before: int | None = None,
) -> Difference | None:
    """`ending` plays the last call. It is approved ahead of time, just before the call at `approved_before`."""
    if (main := concretize(trace)) is None or (earlier := earlier_sessions(main, with_approvals=True)) is None:
        return None

    def script(lockstep: Lockstep) -> None:
        for session in earlier:
            lockstep.prepare(session)
        lockstep.open(main.context, user, main.request)
        for place, (option, call) in enumerate(zip(trace[:-1], main.calls, strict=False)):
            if place == approved_before:
                lockstep.approve_for_later(trace[-1], main.calls[-1])
            lockstep.make(option, call)
        ending(lockstep, trace[-1], main.calls[-1])

    return run_in_lockstep(settings, script)
