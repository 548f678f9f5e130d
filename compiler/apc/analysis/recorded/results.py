"""What the replay of one session found."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec

from apc.analysis.recorded.judging import Judgement
from apc.language.canonical import Json
from apc.protocol.verdicts import Finding
from apc.sidecar.clock import show_time
from apc.sidecar.decision import Reason

# Every recorded decision falls under exactly one of these.
OUTCOMES = ("same", "flipped", "unknown", "not_reached", "not_by_policy", "before_carry_over")


@dataclass
class Replayed:
    counts: Counter[str] = field(default_factory=Counter)
    flips: list[Json] = field(default_factory=list)
    unknown: list[Json] = field(default_factory=list)
    _rests_on_an_assumption: bool = False

    def compare(self, record: Json, judgement: Judgement, lost: frozenset[str] = frozenset()) -> None:
        is_known = len(judgement.possible) == 1
        outcome = "flipped" if record["effect"] not in judgement.possible else "same" if is_known else "unknown"
        self.counts[outcome] += 1
        if outcome != "same":
            entry = _describe(record) | {
                "now": judgement.possible[0] if is_known else None,
                "possible": list(judgement.possible),
                "lacks": [] if is_known else sorted(lost | {"counts"} if judgement.lacks_counts else lost),
                "needed_by": [] if is_known else list(judgement.needed_by),
            }
            if outcome == "flipped":
                reasons = _reasons(judgement.answer)
                self.flips.append(entry | {"reasons": reasons, "after_unknown": self._rests_on_an_assumption})
            else:
                self.unknown.append(entry)
        self._rests_on_an_assumption |= judgement.is_assumed

    def to_json(self) -> Json:
        return {"counts": {name: self.counts[name] for name in OUTCOMES}, "flips": self.flips, "unknown": self.unknown}


def _describe(record: Json) -> Json:
    return {
        "decision": record["id"],
        "at": show_time(record["at"]),
        "kind": record["kind"],
        "chain": [hop["agent"] for hop in record.get("chain", ())],
        "subject": _subject(record),
        "resources": record.get("resources", []),
        "was": record["effect"],
        "recorded_reasons": _reasons(record),
    }


def _subject(record: Json) -> str | None:
    if record["kind"] == "credential":
        return f"a token for {record['system']}" + (f" with {', '.join(record['scopes'])}" if record["scopes"] else "")
    return f"the answer of {record['agent']}" if record["kind"] == "answer" else record.get("tool", record.get("agent"))


def _reasons(decision: Json) -> list[Json]:
    return [Reason.of(finding).to_json() for finding in msgspec.convert(decision["reasons"], list[Finding])]
