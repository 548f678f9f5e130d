"""A session at one moment, and the part of OPA's input that comes from it."""

from collections.abc import Callable, Sequence
from typing import Self, TypedDict

from msgspec import Struct
from msgspec.structs import replace

from apc.ir.registers import State
from apc.language.canonical import Json
from apc.language.forks import cached_property
from apc.protocol.conversion import converter
from apc.protocol.questions import Hop, Intent
from apc.sidecar.access.keys import Key, Keyring
from apc.sidecar.records import evidence
from apc.sidecar.sessions import envelopes, halts, principals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.queries.sessions import read_state
from apc.sidecar.stores.rows import Principal, SessionRow

_as_intent: Callable[[object], Intent] = converter(Intent)


class SessionInput(TypedDict):
    halted: bool
    intent: Intent
    now: int
    digest: str
    context: Json
    chain: Sequence[Hop]
    state: State
    decision_id: str | None


class Snapshot(Struct, frozen=True, dict=True):
    """A session as one principal saw it. Any change to it that could alter a decision raises `version`."""

    chain: Sequence[Principal]
    state: State
    version: int
    now: int
    kill_switches: frozenset[str] = frozenset()
    # False if no call of the session has ever asked, so that there is no approval, grant or rejection to look up.
    has_requests: bool = True
    # Of a session as a carry-over will leave it: the requests, and the calls that vouched, which it keeps.
    carried_over: frozenset[str] | None = None
    # The id of the record that a decision on it will get. A preview gets none.
    decision_id: str | None = None

    @classmethod
    def take(cls, reader: Reader, principal_id: str, clock: Callable[[], int]) -> Self:
        chain = principals.chain_of(reader, principal_id)
        row = reader.session_row(chain[0].session_id)
        return cls(chain, read_state(row), row.version, clock(), _kill_switches(reader, row), row.has_requests)

    def with_decision_id(self) -> Self:
        return replace(self, decision_id=evidence.new_id(self.now))

    def is_current(self, reader: Reader) -> bool:
        row = reader.session_row(self.session_id)
        return row.version == self.version and _kill_switches(reader, row) == self.kill_switches

    def key(self, keys: Keyring) -> Key:
        return envelopes.session_key(keys, self.chain[0])

    @property
    def session_id(self) -> str:
        return self.chain[0].session_id

    @property
    def terms(self) -> Json:
        return self.chain[0].terms

    @property
    def user(self) -> str | None:
        return self.terms.get("user") or None

    @property
    def intent(self) -> Intent:
        return intent_of(self.terms)

    @cached_property
    def digest(self) -> str:
        """That of no policy at all if a carry-over has left part of the chain behind."""
        digests = {hop.current_terms.get("digest", self.terms.get("digest", "")) for hop in self.chain}
        return str(digests.pop()) if len(digests) == 1 else ""

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple([hop.agent for hop in self.chain])

    @property
    def is_guarded(self) -> bool:
        return self.chain[0].is_guarded

    def to_input(self, *starting: str) -> SessionInput:
        """`starting` is the agent that is to be delegated to, if any."""
        return {
            "halted": bool(self.kill_switches) and halts.cover(self.kill_switches, [*self.agents, *starting]),
            "intent": self.intent,
            "now": self.now,
            "digest": self.digest,
            "context": with_user(self.terms),
            "chain": list(map(_hop, self.chain)),
            "state": self.state,
            "decision_id": self.decision_id,
        }


def intent_of(terms: Json) -> Intent:
    return _as_intent(terms["intent"])


def with_user(terms: Json) -> Json:
    """What conditions read as `session`."""
    context: Json = terms["context"]
    return {"user": terms["user"]} | context if terms.get("user") else context


def _hop(principal: Principal) -> Hop:
    terms = principal.current_terms
    return Hop(
        agent=principal.agent,
        status=principal.status,
        started_at=terms["started_at"],
        blast_ceiling=terms["blast_ceiling"],
        steps=principal.steps,
        spend=principal.spend,
        tokens=principal.tokens,
        properties=principal.properties,
        denials=principal.denials,
    )


def _kill_switches(reader: Reader, row: SessionRow) -> frozenset[str]:
    return halts.thrown(reader) if row.has_halts else frozenset()
