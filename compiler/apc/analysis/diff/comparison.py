"""A verdict for each agent, and one for all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from apc.analysis.diff.lockstep import Difference
from apc.analysis.diff.notes import Note, notes
from apc.analysis.diff.widenings import Widenings, widenings
from apc.analysis.limits import Limits
from apc.analysis.sessions import guard_rails
from apc.analysis.sessions.setting import Setting
from apc.analysis.subject import Subject
from apc.language.canonical import Json

EQUIVALENT = "equivalent"
NARROWER = "narrower"
WIDER = "wider"
INCOMPARABLE = "incomparable"
UNKNOWN = "unknown"


@dataclass(frozen=True)
class AgentChange:
    agent: str
    wider: Widenings
    narrower: Widenings


@dataclass(frozen=True)
class Comparison:
    agents: Sequence[AgentChange]
    notes: Sequence[Note]

    @property
    def verdict(self) -> str:
        return verdict_of(*self.agents)

    def to_json(self) -> Json:
        return {
            "verdict": self.verdict,
            "agents": [
                {
                    "agent": change.agent,
                    "verdict": verdict_of(change),
                    "widenings": [_to_json(found, "old", "new") for found in change.wider.differences.values()],
                    "narrowings": [_to_json(found, "new", "old") for found in change.narrower.differences.values()],
                    "doubts": change.wider.doubts,
                }
                for change in self.agents
            ],
            "review": [
                {
                    "kind": n.kind,
                    "where": n.where,
                    "old": n.old,
                    "new": n.new,
                    "file": n.source.file.name,
                    "line": n.source.line,
                }
                for n in self.notes
            ],
        }


def compare(old: Subject, new: Subject, limits: Limits) -> Comparison:
    changes = [
        AgentChange(
            str(name), widenings(old, new, name, limits.afresh()), widenings(new, old, name, limits.afresh(), most=1)
        )
        for name in sorted({*old.manifests.agents, *new.manifests.agents})
    ]
    _doubt_sharers(old, new, {change.agent: change.wider for change in changes})
    _doubt_sharers(new, old, {change.agent: change.narrower for change in changes})
    return Comparison(changes, notes(old.manifests, new.manifests))


def _doubt_sharers(tight: Subject, loose: Subject, found: Mapping[str, Widenings]) -> None:
    """What one agent no longer adds to a shared count is left for the others, even if they have not changed."""
    counters = {counter for each in found.values() for counter in each.shared}
    for name, own in found.items() if counters else ():
        if own.differences or own.doubts or name not in loose.data["agents"]:
            continue
        roots = (root for root in loose.roots_of(name) if root in tight.data["agents"])
        own.doubts += dict.fromkeys(
            f"other agents may add less to the limit of {limit['text']} of {label}"
            for root in roots
            for label, limits in guard_rails.stated(Setting(tight, root, None).enforced, "limits").items()
            for limit in limits
            if limit["counter"] in counters
        )


def verdict_of(*changes: AgentChange) -> str:
    """`narrower` and `equivalent` are proofs that nothing is wider. Only the second also proves the converse."""
    if any(change.wider.differences for change in changes):
        return INCOMPARABLE if any(change.narrower.differences for change in changes) else WIDER
    if any(change.wider.doubts for change in changes):
        return UNKNOWN
    return NARROWER if any(change.narrower.differences or change.narrower.doubts for change in changes) else EQUIVALENT


def _to_json(difference: Difference, tight: str, loose: str) -> Json:
    return {
        "subject": difference.subject,
        tight: difference.tight_effect,
        loose: difference.loose_effect,
        "stopped_by": [reason.to_json() for reason in difference.reasons],
        "opening": difference.opening,
        "witness": difference.steps,
    }
