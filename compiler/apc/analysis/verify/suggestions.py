"""The smallest pair or sequence that would close a violation, and cost no stated outcome."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apc.analysis.limits import Limits
from apc.analysis.sessions import questions, search
from apc.analysis.sessions.setting import Prohibition, denying, steps_of
from apc.analysis.verify.outcomes import PROVED, Claim, Result, Verifier
from apc.errors import OutOfReach
from apc.language.canonical import Json
from apc.manifest.model import Step

_MOST_CANDIDATES = 300


@dataclass(frozen=True)
class Suggestion:
    key: str  # prohibited_pairs or prohibited_sequences
    steps: tuple[Step, ...]

    def to_json(self) -> Json:
        entry = [
            {"class": step.action, "resource": step.resource} if step.resource else step.action for step in self.steps
        ]
        return {self.key: [entry]}

    def __str__(self) -> str:
        steps = (
            f"{{class: {_yaml(s.action)}, resource: {_yaml(s.resource)}}}" if s.resource else _yaml(s.action)
            for s in self.steps
        )
        return f"{self.key}: [[{', '.join(steps)}]]"


def suggest(verifier: Verifier, violated: Claim, results: Sequence[Result]) -> Suggestion | str:
    """Or why there is none."""
    if verifier.subject.manifests.agents[violated.agent].enforcement == "monitor":
        return f"{violated.agent} only monitors; enforce its policy, or close this in a role or a global layer"
    if len(violated.steps) == 1:
        return "a pair or a sequence cannot stop a single call; use a rule"
    kept = [result for result in results if result.claim.kind == "possible" and result.status == PROVED]
    limits, lost = verifier.limits.afresh(), None
    try:
        for candidate in _candidates(violated.outcome.sequence):
            steps = steps_of(candidate.steps, trees=violated.trees)
            added = denying(violated.agent, steps, as_pair=candidate.key == "prohibited_pairs")
            if _closes(verifier, violated, added, limits):
                lost = next((result for result in kept if not _keeps(verifier, result, added, limits)), None)
                if lost is None:
                    return candidate
    except OutOfReach as error:
        return str(error)
    cost = f"would also stop `{lost.claim.outcome.id}`" if lost else "could not be shown to close it"
    return f"even the whole sequence {cost}; tell the two apart by class or resource, or have the call ask"


def _candidates(sequence: Sequence[Step]) -> Iterator[Suggestion]:
    """Parts of the outcome itself, since the model could leave out any other call. Fewest steps first."""
    for pair in itertools.combinations(dict.fromkeys(step.action for step in sequence), 2):
        yield Suggestion("prohibited_pairs", tuple(map(Step, pair)))
    parts = (part for size in range(2, len(sequence)) for part in dict.fromkeys(itertools.combinations(sequence, size)))
    for part in (*itertools.islice(parts, _MOST_CANDIDATES), tuple(sequence)):
        yield Suggestion("prohibited_sequences", part)


def _closes(verifier: Verifier, claim: Claim, added: Sequence[Prohibition], limits: Limits) -> bool:
    spaces = (space.under(space.settings[0].with_added(*added)) for space in verifier.spaces_of(claim))
    return not any(questions.might_happen(space, claim.goal(with_approvals=False), limits) for space in spaces)


def _keeps(verifier: Verifier, result: Result, added: Sequence[Prohibition], limits: Limits) -> bool:
    """With concrete calls, and with no reviewer if it needed none before."""
    goal = result.claim.goal(with_approvals=bool(result.witness and result.witness.needs_reviewer))
    spaces = (space.under(space.settings[0].with_added(*added)) for space in verifier.spaces_of(result.claim))
    return any(next(search.traces(space.options(limits, concrete=True), goal, limits), None) for space in spaces)


def _yaml(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())
