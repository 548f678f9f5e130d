"""A verdict for each agent, and one for all."""

from collections.abc import Sequence
from dataclasses import dataclass

from apc.analysis.diff.notes import Note, notes
from apc.analysis.diff.products import Products
from apc.analysis.diff.widenings import Widenings, subject_of, widenings
from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.witnesses.player import Witness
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


def compare(old: Subject, new: Subject, limits: Limits, doubts: Sequence[str] = ()) -> Comparison:
    """`doubts` are changes outside the manifests that could widen any agent which both sides have."""
    products, changes = Products(old, new, limits), []
    for name in sorted({*old.program.agents, *new.program.agents}):
        wider = widenings(products, 0, name, limits.afresh())
        changes.append(AgentChange(name, wider, widenings(products, 1, name, limits.afresh(), besides=wider)))
        if name in old.program.agents and name in new.program.agents:
            wider.doubts += doubts
    return Comparison(changes, notes(old.manifests, new.manifests))


def verdict_of(*changes: AgentChange) -> str:
    """`narrower` and `equivalent` are proofs that nothing is wider. Only the second also proves the converse."""
    if any(change.wider.differences for change in changes):
        return INCOMPARABLE if any(change.narrower.differences for change in changes) else WIDER
    if any(change.wider.doubts for change in changes):
        return UNKNOWN
    return NARROWER if any(change.narrower.differences or change.narrower.doubts for change in changes) else EQUIVALENT


def _to_json(difference: Witness, tight: str, loose: str) -> Json:
    return {
        "subject": subject_of(difference),
        tight: difference.effects[0],
        loose: difference.effects[1],
        "stopped_by": [reason.to_json() for reason in difference.reasons],
        "opening": difference.opening,
        "witness": difference.steps,
        "before": list(difference.before),
        "lost_labels": dict(difference.lost_labels),
    }
