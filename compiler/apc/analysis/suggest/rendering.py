"""A suggestion with its consequences, as data and as text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from apc.analysis.diff.comparison import AgentChange, Comparison
from apc.analysis.diff.rendering import sections
from apc.analysis.suggest.consequences import Outcome
from apc.analysis.suggest.folder import Folder
from apc.analysis.suggest.search import Suggestion
from apc.analysis.suggest.splicing import Change, spelled
from apc.analysis.verify.outcomes import PROVED, VIOLATED
from apc.analysis.wording import session_lines
from apc.language.canonical import Json
from apc.language.text import shortened

_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Assessed:
    suggestion: Suggestion
    folder: Folder
    # How many of the questions that it removes got each answer.
    answers: Mapping[str, int]
    widenings: Sequence[AgentChange]
    outcomes: Sequence[Outcome]

    def to_json(self) -> Json:
        suggestion, compared = self.suggestion, Comparison(self.widenings, ()).to_json()["agents"]
        return {
            "id": suggestion.candidate.id,
            "count": suggestion.count,
            "removed": [question.id for question in suggestion.removed],
            "added": suggestion.added,
            "unknown": suggestion.unknown,
            "answers": dict(self.answers),
            "edits": list(map(self._change_json, suggestion.candidate.changes)),
            "diff": [{key: each[key] for key in ("agent", "widenings", "doubts")} for each in compared],
            "outcomes": list(map(_outcome_json, self.outcomes)),
            "breaks_an_outcome": any(outcome.is_broken for outcome in self.outcomes),
        }

    def lines(self) -> Iterator[str]:
        """They hold a model's text, so the caller makes each printable."""
        suggestion = self.suggestion
        yield from (f"{self.folder.file_of(change)}: {_words_for(change)}" for change in suggestion.candidate.changes)
        for reason in dict.fromkeys(filter(None, map(self.folder.reason_beside, suggestion.candidate.changes))):
            yield f"  check that its reason still holds: {reason}"
        calls = dict.fromkeys(f"{each.tool} {', '.join(each.resources)}".strip() for each in suggestion.removed)
        yield from (f"  no longer asks: {shortened(call, 100)}" for call in list(calls)[:_MOST_EXAMPLES])
        if suggestion.added:
            yield f"  the count is less {suggestion.added}, for calls that would now have been stopped"
        if suggestion.unknown:
            yield f"  it may remove {suggestion.unknown} more, of which too little is kept to tell"
        tools = tuple(f"wider: {question.tool} " for question in suggestion.removed)
        for change in self.widenings:
            # One session is enough to read, and best one that ends in a tool that asked.
            (heading, session), *others = sorted(sections(change), key=lambda each: not each[0].startswith(tools))
            yield from (f"{change.agent}: {heading}", *(f"  {line}" for line in session))
            yield from (f"{change.agent}: {other}" for other in dict(others) if other != heading)
        if not self.widenings:
            yield "diff finds no widening"
        yield from outcome_lines(self.outcomes)

    def _change_json(self, change: Change) -> Json:
        value = None if change.verb == "remove" else json.loads(spelled(change.value, is_json=True))
        place = {"file": self.folder.file_of(change), "policy": change.policy, "key": change.key}
        return place | {"action": change.verb, "value": value, "was": change.was}


def outcome_lines(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in (each for each in outcomes if each.result.status != PROVED):
        result, claim = outcome.result, outcome.result.claim
        state = "BREAKS" if result.status == VIOLATED else "MAY BREAK"
        title = f"{claim.kind} {claim.outcome.id} of {claim.agent}"
        yield f"{state} {title}: {result.reason}" if outcome.is_broken else f"{title} is violated with or without it"
        if outcome.is_broken and result.witness:
            yield from (f"  {line}" for line in session_lines(result.witness.opening, result.witness.steps))
    holding = sum(outcome.result.status == PROVED for outcome in outcomes)
    yield f"outcomes that still hold: {holding} of {len(outcomes)}" if outcomes else "no outcomes are stated"


def _words_for(change: Change) -> str:
    policy = change.policy.replace(":", " ", 1)
    if change.verb == "append":
        return f"add {spelled(change.value)} to {change.key} of {policy}"
    if change.verb == "remove":
        return f"remove {change.key} of {policy}, which is {spelled(change.was)}"
    if change.path[-1] == "reason":
        return f"set {change.key} of {policy} to {spelled(change.value)}"
    return f"set {change.key} of {policy} to {spelled(change.value)}" + (f", from {change.was}" if change.was else "")


def _outcome_json(outcome: Outcome) -> Json:
    result, claim = outcome.result, outcome.result.claim
    witness = result.witness if outcome.is_broken else None
    return {
        "agent": claim.agent,
        "id": claim.outcome.id,
        "kind": claim.kind,
        "was": outcome.before.status,
        "status": result.status,
        "broken": outcome.is_broken,
        "reason": result.reason,
        "opening": witness and witness.opening,
        "witness": witness and witness.steps,
    }
