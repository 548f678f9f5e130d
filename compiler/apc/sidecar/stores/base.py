"""The store interface, and its queries in SQL that is particular to no one database."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol

from apc.errors import StoreError
from apc.sidecar.stores.rows import Approval, Principal, Record

_LONGEST_CHAIN = 17


class Connection(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...


class _Table:
    def __init__(self, name: str, row: Any) -> None:
        self.names = [field.name for field in fields(row)]
        self.columns = ", ".join(self.names)
        self.select = f"SELECT {self.columns} FROM {name}"
        self.insert = f"INSERT INTO {name} ({self.columns}) VALUES ({', '.join('?' * len(self.names))})"

    def upsert(self, *changing: str) -> str:
        changes = ", ".join(f"{name} = excluded.{name}" for name in changing)
        return f"{self.insert} ON CONFLICT (id) DO UPDATE SET {changes}"

    def values(self, row: Any) -> list[Any]:
        return [getattr(row, name) for name in self.names]


_PRINCIPALS = _Table("principals", Principal)
_APPROVALS = _Table("approvals", Approval)
_RECORDS = _Table("records", Record)
_SAVE_PRINCIPAL = _PRINCIPALS.upsert("status", "steps", "spend", "tokens")
_SAVE_APPROVAL = _APPROVALS.upsert("status", "reviewer", "reviewed_at")


class Reader:
    """One consistent view of the store."""

    def __init__(self, connection: Connection) -> None:
        self._execute = connection.execute

    def chain(self, principal_id: str) -> list[Principal]:
        """From the root down to this principal. Empty if there is none."""
        chain: list[Principal] = []
        wanted: str | None = principal_id
        while wanted and len(chain) < _LONGEST_CHAIN:
            row = self._execute(f"{_PRINCIPALS.select} WHERE id = ?", [wanted]).fetchone()
            if row is None:
                break
            chain.insert(0, Principal(*row))
            wanted = chain[0].parent_id
        return chain

    def principals(self, session_id: str) -> list[Principal]:
        return [Principal(*row) for row in self._execute(f"{_PRINCIPALS.select} WHERE session_id = ?", [session_id])]

    def newest_roots(self) -> Iterator[Principal]:
        columns = ", ".join(f"p.{name}" for name in _PRINCIPALS.names)
        query = f"SELECT {columns} FROM sessions s JOIN principals p ON p.id = s.id ORDER BY s.opened_at DESC"
        return (Principal(*row) for row in self._execute(query))

    def session_state(self, session_id: str) -> tuple[dict[str, Any], int]:
        """The state that OPA last gave, and the session's version."""
        row = self._execute("SELECT state, version FROM sessions WHERE id = ?", [session_id]).fetchone()
        try:
            return dict(json.loads(row[0])), row[1]
        except (TypeError, ValueError) as error:
            raise StoreError("the session's state is missing or damaged") from error

    def head(self, session_id: str) -> tuple[int, str]:
        """The length of the session's evidence, and its last hash."""
        length, head = self._execute("SELECT length, head FROM sessions WHERE id = ?", [session_id]).fetchone()
        return length, head

    def heads(self) -> Iterator[tuple[str, int, str]]:
        yield from self._execute("SELECT id, length, head FROM sessions ORDER BY id")

    def sessions_without_head(self) -> list[str]:
        query = "SELECT DISTINCT session_id FROM records WHERE session_id NOT IN (SELECT id FROM sessions)"
        return [session_id for (session_id,) in self._execute(query)]

    def approval(self, approval_id: str) -> Approval | None:
        row = self._execute(f"{_APPROVALS.select} WHERE id = ?", [approval_id]).fetchone()
        return Approval(*row) if row else None

    def approvals(self, status: str | None = None) -> Iterator[Approval]:
        where, parameters = ("WHERE status = ?", [status]) if status else ("", [])
        return (
            Approval(*row) for row in self._execute(f"{_APPROVALS.select} {where} ORDER BY requested_at", parameters)
        )

    def approvals_for_call(self, session_id: str, call_key: str) -> list[Approval]:
        """Those that still bear on it. A principal has at most one that is pending or approved."""
        where = "session_id = ? AND call_key = ? AND status IN ('pending', 'approved', 'rejected')"
        return [Approval(*row) for row in self._execute(f"{_APPROVALS.select} WHERE {where}", [session_id, call_key])]

    def record(self, record_id: str) -> Record | None:
        row = self._execute(f"{_RECORDS.select} WHERE id = ?", [record_id]).fetchone()
        return Record(*row) if row else None

    def latest_refusal(self) -> Record | None:
        row = self._execute(f"{_RECORDS.select} WHERE effect <> 'allow' ORDER BY serial DESC LIMIT 1").fetchone()
        return Record(*row) if row else None

    def records(self, session_id: str) -> Iterator[Record]:
        query = f"{_RECORDS.select} WHERE session_id = ? ORDER BY position"
        return (Record(*row) for row in self._execute(query, [session_id]))

    def payload(self, record_id: str) -> dict[str, Any] | None:
        row = self._execute("SELECT content FROM payloads WHERE record_id = ?", [record_id]).fetchone()
        return dict(json.loads(row[0])) if row else None


class Writer(Reader):
    """A transaction during which no other can change what it has read."""

    def add_session(self, session_id: str, state: str, opened_at: int) -> None:
        self._execute("INSERT INTO sessions (id, state, opened_at) VALUES (?, ?, ?)", [session_id, state, opened_at])

    def touch(self, session_id: str, state: str | None = None) -> None:
        """Raise the version, so that a decision which was reached before this change is reached again."""
        query = "UPDATE sessions SET version = version + 1, state = COALESCE(?, state) WHERE id = ?"
        self._execute(query, [state, session_id])

    def save_principal(self, principal: Principal) -> None:
        self._execute(_SAVE_PRINCIPAL, _PRINCIPALS.values(principal))

    def save_approval(self, approval: Approval) -> None:
        self._execute(_SAVE_APPROVAL, _APPROVALS.values(approval))

    def add_record(self, record: Record, payload: str | None) -> None:
        self._execute(_RECORDS.insert, _RECORDS.values(record))
        head = [record.position, record.hash, record.session_id]
        self._execute("UPDATE sessions SET length = ?, head = ? WHERE id = ?", head)
        if payload is not None:
            self._execute("INSERT INTO payloads (record_id, content) VALUES (?, ?)", [record.id, payload])


class Store(Protocol):
    """Safe to share between threads. Every failure is a StoreError."""

    @property
    def key_path(self) -> Path | None:
        """Where the signing key is kept unless the environment supplies it."""

    def read(self) -> AbstractContextManager[Reader]: ...

    def write(self) -> AbstractContextManager[Writer]:
        """Commits durably on leaving, or changes nothing if the block raises."""

    def close(self) -> None: ...
