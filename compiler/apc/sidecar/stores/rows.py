"""What a store holds. Fields are in the order of their table's columns."""

import json
from typing import Any, Literal

import msgspec
from msgspec import Struct

from apc.language.forks import cached_property
from apc.language.vocabulary import LabelName, PrincipalStatus, Property

# The chain that belongs to the store itself. It has a head and records as a session does, and no principal.
JOURNAL = "journal"
# The answer that an erased session leaves to the request that opened it, so that its name opens no other.
ERASED = "null"

decode_object = msgspec.json.Decoder(dict).decode


class Principal(Struct, frozen=True, dict=True):
    """One running agent. The root's id is the session's."""

    id: str
    session_id: str
    parent_id: str | None
    envelope: str
    signature: str
    status: PrincipalStatus = "active"
    steps: int = 0
    spend: int = 0
    tokens: int = 0
    # The terms that a replay under another policy has replaced, with their own signature.
    renewal: str = "{}"
    # Properties that it and its descendants hold besides the session's.
    held: str = "[]"
    # Counted only under max_denials.
    denials: int = 0

    @property
    def properties(self) -> list[Property]:
        return [] if self.held == "[]" else list(json.loads(self.held))

    @cached_property
    def terms(self) -> dict[str, Any]:
        """The envelope's content. A damaged one reads as empty here, and fails its signature."""
        return _object(self.envelope)

    @property
    def renewed_terms(self) -> dict[str, Any]:
        return _object(self.renewal)

    @property
    def current_terms(self) -> dict[str, Any]:
        return self.terms if self.renewal == "{}" else self.terms | self.renewed_terms

    @property
    def ledger(self) -> str:
        """Of a root: the name under which its session's vouched values are hashed."""
        return str(self.current_terms.get("ledger") or self.current_terms["digest"])

    @property
    def is_guarded(self) -> bool:
        """Of a root: whether its session can meet a guard rail."""
        return bool(self.current_terms.get("guarded"))

    @property
    def agent(self) -> str:
        return str(self.terms.get("agent", "?"))


def _object(text: str) -> dict[str, Any]:
    try:
        return decode_object(text)
    except (ValueError, TypeError):
        return {}


class SessionRow(Struct, frozen=True):
    """What every decision reads of a session and of the store, in one statement."""

    state: str
    version: int
    has_requests: bool
    has_halts: bool


class Approval(Struct, frozen=True):
    id: str
    session_id: str
    principal_id: str
    # A keyed hash of the session's first digest, the tool and the arguments that matter.
    call_key: str
    decision_id: str
    shown: str
    ttl: int
    requested_at: int
    status: str = "pending"
    reviewer: str | None = None
    reviewed_at: int = 0
    # When the call may run unless it is rejected first, or 0 if it needs a reviewer.
    admits_at: int = 0
    # The reviewer rules and the offer of a grant, as OPA gave them, and whether a client's prompt has asked.
    terms: str = "{}"
    signers: str = "[]"
    # Calls admitted under it as a grant.
    uses: int = 0
    # Keyed hashes of the tool alone, and of the tool with every argument, which no change of policy alters.
    tool_key: str = ""
    exact_key: str = ""

    @property
    def reviewer_rules(self) -> list[dict[str, Any]]:
        return list(json.loads(self.terms).get("reviewers", ()))

    @property
    def offers(self) -> list[dict[str, Any]]:
        return list(json.loads(self.terms).get("offers", ()))

    @property
    def basis(self) -> str | None:
        return json.loads(self.terms).get("basis") or None

    @property
    def is_refused(self) -> bool:
        """A client's prompt reports only a yes."""
        return self.status == "rejected" or ("prompted" in json.loads(self.terms) and self.reviewer is None)

    @property
    def signed_by(self) -> list[dict[str, Any]]:
        return list(json.loads(self.signers))


class Voucher(Struct, frozen=True):
    """A result or a reviewer has vouched for a value."""

    value_key: str
    # The only class of call that may rely on it, or empty.
    action: str
    session_id: str
    # The call whose result had the value in `field`, or else the one in which a reviewer approved it.
    record_id: str
    field: str | None = None

    @property
    def by(self) -> Literal["reviewer", "result"]:
        return "reviewer" if self.field is None else "result"


class Memory(Struct, frozen=True):
    """A record that a session keeps of a result."""

    session_id: str
    kind: str
    # Keyed hashes. With an empty one, it stands for any number of records that could not be kept.
    exact_key: str
    # The principal that has it, with all those below.
    keeper: str
    loose_key: str
    # Of its call, in the session's evidence.
    position: int
    at: int
    call_id: str
    # JSON, or None if it could not be kept.
    content: str | None


class NamedCounter(Struct, frozen=True):
    """Says whose count of which limit a counter is."""

    id: str
    title: str
    holder: str
    # JSON of `per`, `max`, `window` and `is_distinct`, as they were when it last counted.
    terms: str
    session_id: str | None
    # Of all the limits that have counted on it. None if one of them had no window.
    longest_window: int | None = None
    # When it will next have rows to remove.
    expires_at: int | None = None


class Label(Struct, frozen=True):
    """A property that a stored thing has, and the latest call that gave it."""

    resource: str
    label: LabelName
    session_id: str
    record_id: str
    written_at: int


class Spend(Struct, frozen=True):
    """An agent's, over all its sessions, in millionths."""

    agent: str
    spent: int = 0
    # What an operator has added to its ceilings.
    allowance: int = 0
    # It is paused under any ceiling below this.
    paused_below: int = 0


class Reply(Struct, frozen=True):
    """The first answer to a request that carried an id."""

    request_key: str
    session_id: str
    content_hash: str
    answer: str


class Token(Struct, frozen=True):
    id: str
    hash: str
    name: str
    role: str
    # A JSON list, or None for any agent.
    agents: str | None
    # Whose sessions it reaches: its own id, or that of the token which it was rotated from.
    holder: str
    created_at: int
    revoked_at: int | None = None
    expires_at: int | None = None
    # A JSON list: the groups that a reviewer is in, or those that a relay may speak for.
    group_names: str = "[]"

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(json.loads(self.group_names))

    def is_live(self, now: int) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)


class StoredLogin(Struct, frozen=True):
    """A login to the reviewer page."""

    hash: str
    # Empty if an OpenID provider vouched for it.
    token_id: str
    expires_at: int
    name: str
    # JSON of whom that provider vouched for.
    person: str | None


class Halt(Struct, frozen=True):
    agent: str
    record_id: str


class Head(Struct, frozen=True):
    """Where a chain ends."""

    id: str
    opened_at: int
    length: int
    head: str
    # The journal's record of its erasure.
    erased_by: str | None


class Record(Struct, frozen=True, dict=True):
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
