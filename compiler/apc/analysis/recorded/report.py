"""Counting denials, approval requests and what monitor mode let through, by the rule that raised them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY, EFFECTS, REQUIRE_APPROVAL
from apc.sidecar.records import evidence
from apc.sidecar.reviewing import approvals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Approval

ANSWERS = ("approved", "granted", "rejected", "waited_out", "pending", "unanswered")
# By the effect that a finding would have had, strictest first.
MONITORED = {DENY: "would_deny", REQUIRE_APPROVAL: "would_ask"}
_COUNTS = ("denials", "requests", *ANSWERS, *MONITORED.values())


class Rule(NamedTuple):
    """Only the code is set where no manifest is behind a denial, as with a kill switch."""

    policy: str | None
    id: str | None
    source: str | None
    code: str


@dataclass
class Tally:
    """A decision counts once in `overall`, and once for each rule that had its effect."""

    decisions: Counter[str] = field(default_factory=Counter)
    overall: Counter[str] = field(default_factory=Counter)
    by_rule: defaultdict[Rule, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def of_session(cls, reader: Reader, session_id: str, now: int) -> Self:
        """Raises BrokenChain."""
        tally = cls()
        for record in evidence.verified(reader, reader.head(session_id)):
            if record.effect:
                tally.decisions[record.effect] += 1
                tally._count_monitored(record.fields)
            if record.effect == DENY:
                tally._count(record.fields, "denials")
            elif record.effect == REQUIRE_APPROVAL:
                request = reader.approval(record.fields["approval"])
                # A host that proposes a waiting call again has not asked anyone again.
                if request and request.decision_id == record.id:
                    tally._count(record.fields, "requests", _answer(request, now))
        return tally

    def add(self, other: Self) -> None:
        self.decisions.update(other.decisions)
        self.overall.update(other.overall)
        for rule, counts in other.by_rule.items():
            self.by_rule[rule].update(counts)

    def to_json(self) -> Json:
        def busiest_first(rule: Rule) -> tuple[int, list[str]]:
            raised = sum(self.by_rule[rule][name] for name in ("denials", "requests", *MONITORED.values()))
            return -raised, [part or "" for part in rule]

        return {
            "decisions": {effect: self.decisions[effect] for effect in EFFECTS},
            **_spelt_out(self.overall),
            "rules": [
                rule._asdict() | _spelt_out(self.by_rule[rule]) for rule in sorted(self.by_rule, key=busiest_first)
            ],
        }

    def _count(self, decision: Json, *counts: str) -> None:
        self.overall.update(counts)
        deciding = (reason for reason in decision["reasons"] if reason["effect"] == decision["effect"])
        for rule in {Rule(*map(reason.get, Rule._fields)) for reason in deciding}:
            self.by_rule[rule].update(counts)

    def _count_monitored(self, decision: Json) -> None:
        softened = {
            (Rule(*map(reason.get, Rule._fields)), MONITORED[reason["detail"]["would"]])
            for reason in decision["reasons"]
            if reason["effect"] == ALLOW and "would" in reason.get("detail", ())
        }
        for rule, name in softened:
            self.by_rule[rule][name] += 1
        names = {name for _, name in softened}
        self.overall.update([name for name in MONITORED.values() if name in names][:1])


def _answer(request: Approval, now: int) -> str:
    """What became of the question, whether or not the host then made the call."""
    if request.status == "rejected":
        return "rejected"
    if request.reviewer:
        return "granted" if request.signed_by and all(signer["grant"] for signer in request.signed_by) else "approved"
    status = approvals.status_at(request, now)
    if status in ("approved", "used", "expired"):
        return "waited_out"
    return "pending" if status == "pending" else "unanswered"


def _spelt_out(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in _COUNTS}
