"""A session at one moment, and the part of OPA's input that comes from it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct

from apc.language.canonical import Json
from apc.sidecar import halts, principals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.queries.sessions import read_state
from apc.sidecar.stores.rows import Principal, Standing
from apc.sidecar.verdicts import Verdict

Ask = Callable[[Json], Verdict]


class Snapshot(Struct, frozen=True, dict=True):
    """A session as one principal saw it. Any change to it that could alter a decision raises `version`."""

    chain: Sequence[Principal]
    state: Json
    version: int
    now: int
    kill_switches: frozenset[str] = frozenset()
    # False if no call of the session has ever asked, so that there is no approval, grant or rejection to look up.
    has_requests: bool = True
    # True of a session as a replay will leave it, while the store still has its old approvals.
    just_replayed: bool = False

    @classmethod
    def take(cls, reader: Reader, principal_id: str, clock: Callable[[], int]) -> Self:
        chain = principals.chain_of(reader, principal_id)
        standing = reader.standing(chain[0].session_id)
        switches = _kill_switches(reader, standing)
        return cls(chain, read_state(standing), standing.version, clock(), switches, standing.has_requests)

    def is_current(self, reader: Reader) -> bool:
        standing = reader.standing(self.session_id)
        return standing.version == self.version and _kill_switches(reader, standing) == self.kill_switches

    @property
    def session_id(self) -> str:
        return self.chain[0].session_id

    @property
    def terms(self) -> Json:
        return self.chain[0].terms

    @cached_property
    def digest(self) -> str:
        """That of no policy at all if a replay has left part of the chain behind."""
        digests = {hop.current_terms.get("digest", self.terms.get("digest", "")) for hop in self.chain}
        return str(digests.pop()) if len(digests) == 1 else ""

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple([hop.agent for hop in self.chain])

    @property
    def is_guarded(self) -> bool:
        return self.chain[0].is_guarded

    def to_input(self, *starting: str) -> Json:
        """`starting` is the agent that is to be delegated to, if any."""
        hops = list(map(_hop, self.chain))
        return (user_input(self.terms) if starting else {}) | {
            "digest": self.digest,
            "context": with_user(self.terms),
            "intent": self.terms["intent"],
            "halted": bool(self.kill_switches) and halts.cover(self.kill_switches, [*self.agents, *starting]),
            "now": self.now,
            "chain": hops,
            "state": self.state,
        }


def user_input(terms: Json) -> Json:
    return {"user": terms["user"]} if terms.get("user") else {}


def with_user(terms: Json) -> Json:
    """What conditions read as `session`."""
    context: Json = terms["context"]
    return user_input(terms) | context


def _hop(principal: Principal) -> Json:
    terms = principal.current_terms
    return {
        "agent": principal.agent,
        "status": principal.status,
        "steps": principal.steps,
        "spend": principal.spend,
        "tokens": principal.tokens,
        "started_at": terms["started_at"],
        "blast_ceiling": terms["blast_ceiling"],
        "properties": principal.properties,
        "denials": principal.denials,
    }


def _kill_switches(reader: Reader, standing: Standing) -> frozenset[str]:
    return halts.thrown(reader) if standing.has_halts else frozenset()
