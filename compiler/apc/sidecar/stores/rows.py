"""What a store holds. Fields are in the order of their table's columns."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Principal:
    """One running agent. The root's id is the session's."""

    id: str
    session_id: str
    parent_id: str | None
    envelope: str
    signature: str
    status: str = "active"
    steps: int = 0
    spend: int = 0
    tokens: int = 0

    @cached_property
    def terms(self) -> dict[str, Any]:
        """The envelope's content. A damaged one reads as empty here, and fails its signature."""
        try:
            return dict(json.loads(self.envelope))
        except (ValueError, TypeError):
            return {}

    @property
    def agent(self) -> str:
        return str(self.terms.get("agent", "?"))


@dataclass(frozen=True)
class Approval:
    id: str
    session_id: str
    principal_id: str
    # A keyed hash of the digest, the tool and the arguments that matter.
    call_key: str
    decision_id: str
    shown: str
    ttl: int
    requested_at: int
    status: str = "pending"
    reviewer: str | None = None
    reviewed_at: int = 0


@dataclass(frozen=True)
class Record:
    """One link of a session's evidence. `hash` is the SHA-256 of `body`, which names the link before it."""

    id: str
    session_id: str
    position: int
    kind: str
    effect: str | None
    body: str
    hash: str

    @cached_property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.body)
        return fields
