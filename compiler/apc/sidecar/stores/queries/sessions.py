"""Sessions, their principals, and the answers kept for retries."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from apc.errors import StoreError
from apc.ir.node import encode, to_json
from apc.ir.registers import State
from apc.sidecar.stores.queries.sql import Queries, Table, is_id, started
from apc.sidecar.stores.rows import Principal, Reply, SessionRow

_LONGEST_CHAIN = 17
_PRINCIPALS = Table("principals", Principal)
_REPLIES = Table("replies", Reply)
_SAVE_PRINCIPAL = _PRINCIPALS.upsert("status", "steps", "spend", "tokens", "renewal", "held", "denials")
_SESSION_ROW = """SELECT state, version, EXISTS (SELECT 1 FROM approvals WHERE session_id = sessions.id),
    EXISTS (SELECT 1 FROM halts) FROM sessions WHERE id = ?"""
_decode_state = msgspec.json.Decoder(State).decode
_DAMAGED = "the session's state is missing or damaged"


def read_state(row: SessionRow) -> State:
    try:
        return _decode_state(row.state)
    except (TypeError, ValueError) as error:
        raise StoreError(_DAMAGED) from error


class SessionReads(Queries):
    def chain(self, principal_id: str) -> list[Principal]:
        """From the root down to this principal. Empty if there is none."""
        if not is_id(principal_id):
            return []
        self._hold("SELECT session_id FROM principals WHERE id = ?", principal_id)
        chain: list[Principal] = []
        wanted: str | None = principal_id
        while wanted and len(chain) < _LONGEST_CHAIN and (found := self._one(_PRINCIPALS, "WHERE id = ?", wanted)):
            chain.insert(0, found)
            wanted = found.parent_id
        return chain

    def principals(self, session_id: str) -> list[Principal]:
        return self._all(_PRINCIPALS, "WHERE session_id = ?", session_id)

    def has_run(self, agent: str) -> bool:
        # An envelope's keys are sorted, and `agent` is the first.
        start = json.dumps({"agent": agent}, separators=(",", ":")).removesuffix("}")
        return self._one(_PRINCIPALS, "WHERE substr(envelope, 1, ?) = ? LIMIT 1", len(start), start) is not None

    def newest_roots(self) -> Iterator[Principal]:
        columns = ", ".join(f"p.{name}" for name in _PRINCIPALS.names)
        query = f"SELECT {columns}, s.opened_at, s.id FROM sessions s, principals p WHERE p.id = s.id"
        return (Principal(*row) for row in self._pages(query, ("s.opened_at", "s.id"), newest_first=True))

    def session_row(self, session_id: str) -> SessionRow:
        self._hold("?", session_id)
        if (row := self._execute(_SESSION_ROW, [session_id]).fetchone()) is None:
            raise StoreError(_DAMAGED)
        return SessionRow(*row)

    def session_state(self, session_id: str) -> dict[str, Any]:
        """The state that OPA last gave."""
        return dict(to_json(read_state(self.session_row(session_id))))

    def reply(self, key: str) -> Reply | None:
        return self._one(_REPLIES, "WHERE request_key = ?", key)


class SessionWrites(Queries):
    def add_session(self, session_id: str, state: State, opened_at: int) -> None:
        query = "INSERT INTO sessions (id, state, opened_at) VALUES (?, ?, ?)"
        self._execute(query, [session_id, encode(state).decode(), opened_at])

    def touch(self, session_id: str, state: State | None = None) -> None:
        """Raise the version, so that a decision which was reached before this change is reached again."""
        query = "UPDATE sessions SET version = version + 1, state = COALESCE(?, state) WHERE id = ?"
        self._execute(query, [state and encode(state).decode(), session_id])

    def save_principal(self, principal: Principal) -> None:
        self._execute(_SAVE_PRINCIPAL, _PRINCIPALS.values(principal))

    def set_usage(self, principal_id: str, steps: int, spend: int) -> None:
        self._execute("UPDATE principals SET steps = ?, spend = ? WHERE id = ?", [steps, spend, principal_id])

    def add_reply(self, reply: Reply) -> None:
        self._execute(_REPLIES.insert, _REPLIES.values(reply))

    def remove_names(self, session_id: str) -> None:
        """Every name of a named session. Only their hashes are kept, so they are found by their answer."""
        query = "DELETE FROM replies WHERE session_id = ? AND answer LIKE ?"
        self._execute(query, [session_id, started(session_id)])

    def remove_reply(self, reply: Reply) -> None:
        query = "DELETE FROM replies WHERE request_key = ? AND session_id = ?"
        self._execute(query, [reply.request_key, reply.session_id])
