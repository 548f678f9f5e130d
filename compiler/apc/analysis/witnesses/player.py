"""Playing a trace on the real OPA of each side, in step."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import NamedTuple

from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.witnesses.stage import Admitted, Stage
from apc.analysis.witnesses.traces import Proposal, Trace
from apc.errors import InvalidInput
from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY, RANKS, REQUIRE_APPROVAL
from apc.scenarios.repeats import MOST_DECIDED
from apc.sidecar.decision import Decision, Reason

_LOG = logging.getLogger("apc")


@dataclass(frozen=True)
class Witness:
    """A session as the last side has played it."""

    opening: Json
    steps: list[Json]
    admitted: Sequence[Admitted]
    # Where the first side stops the last step, or with none the opening: the effects of both, and why.
    effects: tuple[str, ...] = ()
    reasons: Sequence[Reason] = ()

    @property
    def needs_reviewer(self) -> bool:
        return any("approve" in step for step in self.steps)

    @property
    def size(self) -> tuple[int, int]:
        return sum("approve" in step for step in self.steps), len(self.steps)


class Doubt(NamedTuple):
    """Why a question is open."""

    what: str
    # file:line:column
    source: str | None = None

    def __str__(self) -> str:
        return f"{self.what} ({self.source.rpartition(':')[0]})" if self.source else self.what


class _Stopped(Exception):
    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt


class _Differs(Exception):
    def __init__(self, tight: Decision, loose: Decision) -> None:
        self.tight, self.loose = tight, loose


def play(subjects: Sequence[Subject], trace: Trace, limits: Limits, *, with_reviewers: bool) -> Witness | Doubt:
    """With two subjects, it ends where the second lets through what the first stops. Raises OutOfReach."""
    for way in trace.ways_to_play():
        with ExitStack() as cleanup:
            # What a session that is only played does to its intent is nobody's concern.
            cleanup.callback(_LOG.setLevel, _LOG.level)
            _LOG.setLevel(logging.ERROR)
            player = _Player(
                [cleanup.enter_context(closing(Stage(each, trace.surroundings))) for each in subjects],
                limits,
                with_reviewers,
            )
            if isinstance(outcome := player.play(way), Witness):
                break
    return outcome


class _Player:
    def __init__(self, stages: Sequence[Stage], limits: Limits, with_reviewers: bool) -> None:
        self._stages, self._limits, self._with_reviewers = stages, limits, with_reviewers

    def play(self, trace: Trace) -> Witness | Doubt:
        shown, is_earlier = self._stages[-1], True
        try:
            for session in (*trace.earlier, trace):
                is_earlier = session is not trace
                for each in (Proposal({"open": session.opening}, 0, is_admitted=True), *session.proposals):
                    self._make(each)
        except _Differs as found:
            # A difference in an earlier session would be another agent's.
            if is_earlier:
                return Doubt("an earlier session, on which the policies differ too")
            reasons = [each for each in found.tight.reasons if RANKS[each.effect] < RANKS[found.loose.effect]]
            effects = found.tight.effect, found.loose.effect
            return Witness(shown.opening | trace.surroundings, shown.steps, shown.admitted, effects, reasons)
        except _Stopped as stopped:
            return stopped.doubt
        except InvalidInput as error:
            return Doubt(f"a session that cannot be played, since {error}")
        return Witness(shown.opening | trace.surroundings, shown.steps, shown.admitted)

    def _make(self, proposal: Proposal) -> None:
        for stage in self._stages:
            stage.wait(proposal.wait)
            if proposal.charge:
                stage.charge(proposal.charge, proposal.depth)
        left = proposal.times if proposal.step else 0
        while left:
            stages = self._stages[-1:] if proposal.only_to_ask else self._stages
            decisions = self._propose(proposal, stages)
            self._answer(proposal, stages, decisions)
            left -= 1
            if left and "call" in proposal.step and not any(each.approval_id for each in decisions):
                # All the rest must go as that one did, on every side.
                rest = [stage.propose(proposal.step, proposal.depth, None, left) for stage in self._stages]
                self._expect(decisions[0].effect, rest)
                return
            if left > MOST_DECIDED:
                raise InvalidInput(f"it needs over {MOST_DECIDED:,} decisions")

    def _propose(self, proposal: Proposal, stages: Sequence[Stage]) -> list[Decision]:
        self._limits.check_time()
        decisions = [stage.propose(proposal.step, proposal.depth, proposal.result) for stage in stages]
        if len(decisions) > 1 and RANKS[decisions[1].effect] > RANKS[decisions[0].effect]:
            raise _Differs(*decisions)
        return decisions

    def _answer(self, proposal: Proposal, stages: Sequence[Stage], decisions: Sequence[Decision]) -> None:
        review = proposal.review
        asking = [stage for stage, each in zip(stages, decisions, strict=True) if each.effect == REQUIRE_APPROVAL]
        if proposal.is_admitted:
            self._expect(ALLOW, [each for each in decisions if each.effect == DENY])
        for stage in asking:
            if review and review.answer == "reject":
                stage.reject()
            elif review:
                stage.approve(review.reviewers, grant=review.answer == "grant")
            elif proposal.is_admitted and (proposal.delay or not self._with_reviewers):
                stage.sit_out_the_countdown()
            elif proposal.is_admitted:
                stage.approve()
        if proposal.is_admitted and asking:
            self._expect(ALLOW, self._propose(proposal, asking))

    def _expect(self, effect: str, decisions: Sequence[Decision]) -> None:
        for decision in (each for each in decisions if each.effect != effect):
            reason = next((each for each in decision.reasons if each.effect == decision.effect), None)
            check = f"the `{reason.code}` check" if reason else "a check"
            source = f"{reason.source.place}:{reason.source.column}" if reason and reason.source else None
            raise _Stopped(Doubt(f"{check}, which apc models only in part", source))
