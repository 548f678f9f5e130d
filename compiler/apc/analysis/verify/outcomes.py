"""Whether each stated outcome holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from apc.analysis.limits import Limits
from apc.analysis.sessions import questions
from apc.analysis.sessions.questions import Witness
from apc.analysis.sessions.search import Goal
from apc.analysis.sessions.setting import Step, settings_of, steps_of
from apc.analysis.sessions.spaces import Space
from apc.analysis.subject import Subject
from apc.analysis.wording import show_calls, show_intent
from apc.errors import OutOfReach
from apc.manifest import model

PROVED = "proved"
VIOLATED = "violated"
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Claim:
    agent: str
    kind: str  # never or possible
    outcome: model.Outcome
    # Whether a resource can be a whole folder.
    trees: bool

    @property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(self.outcome.sequence, trees=self.trees)

    def goal(self, *, with_approvals: bool) -> Goal:
        *earlier, last = self.steps
        return questions.admitting(earlier, questions.filling(last, self.agent), with_approvals=with_approvals)


@dataclass(frozen=True)
class Result:
    claim: Claim
    status: str
    reason: str
    witness: Witness | None = None
    # What a proof rests on that its reader might not expect.
    caveats: Sequence[str] = ()


class Verifier:
    def __init__(self, subject: Subject, limits: Limits, *, inline_intents: bool = False) -> None:
        self._inline_intents = inline_intents
        self.subject = subject
        self.limits = limits
        self._spaces: dict[str, list[Space]] = {}

    @cached_property
    def claims(self) -> list[Claim]:
        return [
            Claim(str(name), kind, outcome, self.subject.manifests.has_trees)
            for name, agent in self.subject.manifests.agents.items()
            for kind in (("never", "possible") if agent.outcomes else ())
            for outcome in getattr(agent.outcomes, kind)
        ]

    def spaces_of(self, claim: Claim) -> Iterator[Space]:
        """What must never happen must not under a parent either. An agent does its job in its own sessions."""
        return self.spaces((self.subject.roots_over if claim.kind == "never" else self.subject.roots_of)(claim.agent))

    def spaces(self, roots: Iterable[str]) -> Iterator[Space]:
        """One for each of their intents."""
        for root in roots:
            if root not in self._spaces:
                reached = {other.name for other in self.subject.manifests.reach[root]}
                watched = [step for claim in self.claims if claim.agent in reached for step in claim.steps]
                self._spaces[root] = [
                    Space([setting], watched)
                    for setting in settings_of(self.subject, root, inline=self._inline_intents)
                ]
            yield from self._spaces[root]

    def verify(self, claim: Claim) -> Result:
        witness, doubt = self._find(claim, with_approvals=False)
        if claim.kind == "never":
            if witness:
                return Result(claim, VIOLATED, "it can happen with no approval", witness)
            if doubt:
                return Result(claim, UNKNOWN, doubt)
            return Result(
                claim, PROVED, "no session can do this without an approval", caveats=list(self._caveats(claim))
            )
        if witness:
            return Result(claim, PROVED, "it needs no reviewer", witness)
        reason = "it needs a reviewer" + (", as far as could be shown" if doubt else "")
        witness, doubt = self._find(claim, with_approvals=True)
        if witness:
            return Result(claim, PROVED, reason, witness)
        return Result(
            claim, UNKNOWN if doubt else VIOLATED, doubt or "no session can do this, even with every approval"
        )

    def unmatchable_step(self, claim: Claim) -> model.Step | None:
        """One whose glob no call of its class could match, whatever the policy said. Raises OutOfReach."""
        limits = self.limits.afresh()
        moves = [
            o.moves[0] for space in self.spaces_of(claim) for o in space.options(limits, concrete=False) if o.moves[0]
        ]
        for written, step in zip(claim.outcome.sequence, claim.steps, strict=True):
            of_its_class = [move for move in moves if move.action == step.action]
            if of_its_class and not any(move.fills(step) for move in of_its_class):
                return written
        return None

    def _caveats(self, claim: Claim) -> Iterator[str]:
        if step := self.unmatchable_step(claim):
            yield f"no call of the class {step.action} can have a resource like {step.resource}; is the glob right?"
        for root in self.subject.roots_over(claim.agent):
            if len(settings_of(self.subject, root, inline=True)) > len(settings_of(self.subject, root)):
                yield f"this holds under the named intents of {root}, and may not if a host passes one inline"

    def _find(self, claim: Claim, *, with_approvals: bool) -> tuple[Witness | None, str | None]:
        """The shortest witness, and a reason to think that there may be others. With neither, it cannot happen."""
        goal, limits = claim.goal(with_approvals=with_approvals), self.limits.afresh()
        witnesses, doubts = [], []
        for space in self.spaces_of(claim):
            try:
                if suspected := questions.might_happen(space, goal, limits):
                    if witness := questions.demonstrated(space, goal, claim.steps, limits):
                        witnesses.append(witness)
                    else:
                        doubts.append(
                            f"the calls {show_calls(suspected)} might do it{show_intent(space.settings[0])}, "
                            "but no arguments, facts and context were found with which OPA admits them"
                        )
            except OutOfReach as error:
                doubts.append(str(error))
        return min(witnesses, key=lambda witness: witness.size, default=None), next(iter(doubts), None)
