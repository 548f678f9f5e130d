"""What hosts and reviewers asked and were told, on the soak's own clock. The audit holds the store against it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Answer:
    # open, delegate, call, charge, approve or reject
    kind: str
    # The principal that asked, or the request that was reviewed.
    subject: str
    asked: dict[str, Any]
    told: dict[str, Any]
    replica: int
    # When it was first sent, and when this came. It was decided in between.
    sent: float
    came: float

    @property
    def record_id(self) -> str | None:
        found: str | None = self.told.get("id" if self.kind == "call" else "decision_id")
        return found

    @property
    def codes(self) -> list[str]:
        return [reason["code"] for reason in self.told.get("reasons", ())]

    @property
    def is_admission(self) -> bool:
        return self.told.get("effect") == "allow"


@dataclass
class Ledger:
    """Threads only ever append to it."""

    answers: list[Answer] = field(default_factory=list)
    # The cause of each attempt that failed.
    failures: list[str] = field(default_factory=list)
    # From when a sidecar could last write until its successor listened.
    restarts: list[tuple[float, float]] = field(default_factory=list)

    def failures_since(self, count: int) -> Counter[str]:
        return Counter(self.failures[count:])
