"""Playing a trace on the real OPA of each side, in step."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.witnesses.recorder import Admitted, Recorder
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
    # Where the sides differ on the last step, or with none the opening: the effects of both, and the first's reasons.
    effects: tuple[str, ...] = ()
    reasons: Sequence[Reason] = ()
    # Where both allow it: by resource, the labels that only the first side has stored.
    lost_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The steps of sessions under the old policy, whose counts both stores start with.
    before: Sequence[Json] = ()

    @property
    def changes_the_effect(self) -> bool:
        return len(set(self.effects)) > 1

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
                [cleanup.enter_context(closing(Recorder(each, trace.surroundings))) for each in subjects],
                limits,
                with_reviewers,
            )
            if isinstance(outcome := player.play(way), Witness):
                break
    return outcome


class _Player:
    def __init__(self, sides: Sequence[Recorder], limits: Limits, with_reviewers: bool) -> None:
        self._sides, self._limits, self._with_reviewers = sides, limits, with_reviewers
        self._latest: Sequence[Decision] = ()

    def play(self, trace: Trace) -> Witness | Doubt:
        sessions = [[Proposal({"open": each.opening}, 0, True), *each.proposals] for each in (*trace.earlier, trace)]
        *earlier, own = sessions
        start = max(place for place, each in enumerate(own) if "open" in each.step) if trace.spans_the_change else 0
        try:
            before = self._prepare([*itertools.chain(*earlier), *own[:start]], is_under_the_first=start > 0)
            witness = self._finish(own[start:])
        except _Stopped as stopped:
            return stopped.doubt
        except InvalidInput as error:
            return Doubt(f"a session that cannot be played, since {error}")
        return replace(witness, opening=witness.opening | trace.surroundings, before=before)

    def _prepare(self, proposals: Sequence[Proposal], *, is_under_the_first: bool) -> list[Json]:
        """Plays the earlier sessions. Gives their steps if they can be no part of the last side's scenario."""
        first, last = self._sides[0], self._sides[-1]
        if is_under_the_first:
            last.deploy(first)
        try:
            for each in proposals:
                self._make(each)
        except _Differs:
            # That would be another agent's difference.
            raise _Stopped(Doubt("an earlier session, on which the policies differ too")) from None
        if not is_under_the_first:
            return []
        steps = [{"open": last.opening}, *last.steps]
        last.deploy(last)
        return steps

    def _finish(self, proposals: Sequence[Proposal]) -> Witness:
        first, last = self._sides[0], self._sides[-1]
        try:
            for each in proposals:
                self._make(each)
        except _Differs as found:
            reasons = [each for each in found.tight.reasons if RANKS[each.effect] < RANKS[found.loose.effect]]
            return Witness(last.opening, last.steps, last.admitted, (found.tight.effect, found.loose.effect), reasons)
        told = [[reason for reason in each.reasons if reason.code == "provenance"] for each in self._latest]
        if told and told[0] and not told[-1] and {each.effect for each in self._latest} == {REQUIRE_APPROVAL}:
            return Witness(last.opening, last.steps, last.admitted, (REQUIRE_APPROVAL, REQUIRE_APPROVAL), told[0])
        lost = defaultdict[str, list[str]](list)
        for label in first.stored_labels():
            if label.label not in last.stage.labels_of(label.resource):
                lost[label.resource].append(label.label)
        if not lost:
            return Witness(last.opening, last.steps, last.admitted)
        steps = [*last.steps, {"expect_labels": {resource: last.stage.labels_of(resource) for resource in lost}}]
        return Witness(last.opening, steps, last.admitted, (ALLOW, ALLOW), lost_labels=dict(lost))

    def _make(self, proposal: Proposal) -> None:
        for side in self._sides:
            side.wait(proposal.wait)
            if proposal.charge:
                side.act({"charge": proposal.charge}, proposal.depth)
            if "add_labels" in proposal.step:
                side.act(proposal.step)
        left = proposal.times if proposal.step and "add_labels" not in proposal.step else 0
        while left:
            sides = self._sides[-1:] if proposal.only_to_ask else self._sides
            decisions = self._propose(proposal, sides)
            self._answer(proposal, sides, decisions)
            left -= 1
            if left and "call" in proposal.step and not any(each.approval_id for each in decisions):
                # All the rest must go as that one did, on every side.
                rest = [side.propose(proposal.step, proposal.depth, None, left) for side in self._sides]
                self._expect(decisions[0].effect, rest)
                return
            if left > MOST_DECIDED:
                raise InvalidInput(f"it needs over {MOST_DECIDED:,} decisions")

    def _propose(self, proposal: Proposal, sides: Sequence[Recorder]) -> list[Decision]:
        self._limits.check_time()
        self._latest = decisions = [side.propose(proposal.step, proposal.depth, proposal.result) for side in sides]
        if len(decisions) > 1 and RANKS[decisions[1].effect] > RANKS[decisions[0].effect]:
            raise _Differs(*decisions)
        return decisions

    def _answer(self, proposal: Proposal, sides: Sequence[Recorder], decisions: Sequence[Decision]) -> None:
        review = proposal.review
        asking = [side for side, each in zip(sides, decisions, strict=True) if each.effect == REQUIRE_APPROVAL]
        if proposal.is_admitted:
            self._expect(ALLOW, [each for each in decisions if each.effect == DENY])
        for side in asking:
            if review and review.answer == "reject":
                side.act({"reject": "last"})
            elif review:
                side.approve(review.reviewers, grant=review.answer == "grant")
            elif proposal.is_admitted and (proposal.delay or not self._with_reviewers):
                side.sit_out_the_countdown()
            elif proposal.is_admitted:
                side.approve()
        if proposal.is_admitted and asking:
            self._expect(ALLOW, self._propose(proposal, asking))

    def _expect(self, effect: str, decisions: Sequence[Decision]) -> None:
        for decision in (each for each in decisions if each.effect != effect):
            reason = next((each for each in decision.reasons if each.effect == decision.effect), None)
            check = f"the `{reason.code}` check" if reason else "a check"
            source = f"{reason.source.place}:{reason.source.column}" if reason and reason.source else None
            raise _Stopped(Doubt(f"{check}, which apc models only in part", source))
