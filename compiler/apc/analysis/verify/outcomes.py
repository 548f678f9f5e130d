"""Whether each stated outcome holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from apc.analysis.limits import Limits
from apc.analysis.questions import Found, Question, Sessions
from apc.analysis.solver.terms import and_
from apc.analysis.solver.transitions import Goal
from apc.analysis.subject import Subject
from apc.analysis.system.system import System
from apc.analysis.verify.claims import Claim, SequenceClaim, TotalClaim, claims_of
from apc.analysis.witnesses.player import Doubt, Witness
from apc.errors import OutOfReach
from apc.ir.registers import Step
from apc.language import globs
from apc.manifest import model

PROVED = "proved"
VIOLATED = "violated"
UNKNOWN = "unknown"
_INLINE = ", if the host passes an inline intent, which `session: {inline_intent: false}` would refuse"


@dataclass(frozen=True)
class Result:
    claim: Claim
    status: str
    reason: str
    witness: Witness | None = None
    # None where that is not known, or is not asked.
    needs_reviewer: bool | None = None
    # What a proof rests on that its reader might not expect.
    caveats: Sequence[str] = ()


class Verifier:
    def __init__(self, subject: Subject, limits: Limits, *askers: Callable[[System], None]) -> None:
        """`askers` may ask more of each root's system before it is settled."""
        self.subject, self.limits, self._askers = subject, limits, askers
        self.claims = list(claims_of(subject.manifests))
        self._goals: dict[tuple[Claim, str], Goal] = {}
        self.sessions = cache(self._sessions)

    def roots_of(self, claim: Claim) -> list[str]:
        """What must never happen must not under a parent either. An agent does its job in its own sessions."""
        return (self.subject.roots_of if claim.kind == "possible" else self.subject.roots_over)(claim.agent)

    def question(self, claim: Claim, root: str, *, with_reviewers: bool) -> Question:
        """Raises OutOfReach."""
        sessions = self.sessions(root)
        goal = replace(self._goals[claim, root], throughout=with_reviewers or sessions.system.unreviewed)
        question = Question(goal, [self.subject], claim.is_shown_by)
        if isinstance(claim, TotalClaim) and claim.bound is None:
            return replace(question, judge=lambda: Subject.of(claim.as_a_limit(self.subject.manifests)))
        if isinstance(claim, TotalClaim) and claim.bound:
            proof = partial(sessions.prover.stays_below, claim.total(sessions.system), claim.bound, goal.throughout)
            return replace(question, proof=proof)
        return question

    def verify(self, claim: Claim) -> Result:
        found = self._settle(claim, with_reviewers=claim.kind != "never")
        if isinstance(found, Doubt):
            return Result(claim, UNKNOWN, f"this depends on {found}")
        if claim.kind == "never":
            if found:
                return Result(claim, VIOLATED, f"it can happen with no approval{_under(found)}", found)
            return Result(claim, PROVED, "no session can do this without an approval", caveats=self._caveats(claim))
        if found is None:
            what = "do this" if claim.kind == "possible" else "pass this"
            status = VIOLATED if claim.kind == "possible" else PROVED
            return Result(claim, status, f"no session can {what}, even with every approval")
        return self._with_or_without_reviewers(claim, found)

    def unmatchable_step(self, claim: Claim) -> model.Step | None:
        """One whose glob no call of its class could match, whatever the policy said. Raises OutOfReach."""
        limits, sessions = self.limits.afresh(), [self.sessions(root) for root in self.roots_of(claim)]
        steps = zip(claim.outcome.sequence, claim.steps, strict=True) if isinstance(claim, SequenceClaim) else ()
        for written, step in (pair for pair in steps if pair[1].resource):
            may_be = [
                any(
                    each.may_propose(and_(side.is_read, side.profile.fills(wanted)), limits)
                    for each in sessions
                    for side in each.system.sides
                )
                for wanted in (step, Step(step.action))
            ]
            if may_be == [False, True]:
                return written
        return None

    def _with_or_without_reviewers(self, claim: Claim, witness: Witness) -> Result:
        alone = self._settle(claim, with_reviewers=False) if witness.needs_reviewer else witness
        if isinstance(alone, Witness):
            words, witness = ("it needs no reviewer", "it can be passed with no approval"), alone
        elif alone is None:
            words = "it needs a reviewer", "it can be passed if reviewers approve"
        else:
            doubt = f"; whether it needs one depends on {alone}"
            words = f"it can be done with a reviewer{doubt}", f"it can be passed with a reviewer{doubt}"
        needs_reviewer = None if isinstance(alone, Doubt) else witness.needs_reviewer
        status, reason = (PROVED, words[0]) if claim.kind == "possible" else (VIOLATED, words[1])
        return Result(claim, status, reason + _under(witness), witness, needs_reviewer)

    def _settle(self, claim: Claim, *, with_reviewers: bool) -> Witness | Doubt | None:
        """The shortest witness. None is a proof that there is none."""
        limits, witnesses, doubts = self.limits.afresh(), list[Witness](), list[Doubt]()
        for root in self.roots_of(claim):
            try:
                found = self.sessions(root).settle(self.question(claim, root, with_reviewers=with_reviewers), limits)
            except OutOfReach as error:
                found = Doubt(f"more work than was allowed: {error}")
            witnesses += [found.witness] if isinstance(found, Found) else []
            doubts += [found] if isinstance(found, Doubt) else []
        return min(witnesses, key=lambda witness: witness.size, default=None) or next(iter(doubts), None)

    def _caveats(self, claim: Claim) -> list[str]:
        with suppress(OutOfReach):
            if step := self.unmatchable_step(claim):
                return [
                    f"no call of the class {step.action} can have a resource like {step.resource}; is the glob right?"
                ]
        return []

    def _sessions(self, root: str) -> Sessions:
        reached = {agent.name for agent in self.subject.manifests.reach[root]}
        claims = [claim for claim in self.claims if claim.agent in reached]
        system = System([self.subject.program], root, resources=list(_named_resources(claims)))
        self._goals |= {(claim, root): claim.goal(system) for claim in claims}
        for ask in self._askers:
            ask(system)
        return Sessions(
            system, lambda other: self.sessions(other) if self.subject.manifests.agents[other].entry else None
        )


def _named_resources(claims: Sequence[Claim]) -> Iterator[str | None]:
    yield from [None] * any(isinstance(claim, TotalClaim) and claim.outcome.per == "resource" for claim in claims)
    steps = (step for claim in claims if isinstance(claim, SequenceClaim) for step in claim.outcome.sequence)
    yield from (str(step.resource) for step in steps if step.resource and not globs.has_wildcards(step.resource))


def _under(witness: Witness) -> str:
    return _INLINE if isinstance(witness.opening.get("intent"), dict) else ""
