"""Records, the heads of their chains, and the arguments kept beside them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from apc.errors import StoreError
from apc.sidecar.stores.queries.sql import PAGE, Queries, Table, is_id, started
from apc.sidecar.stores.rows import ERASED, JOURNAL, Head, Record

_RECORDS = Table("records", Record)
_HEADS = Table("sessions", Head)
# A quote inside a JSON string is escaped, so no text of a model's can pass for this.
_MONITORED = '%"would":"%"message":"monitor mode;%'
_OF_A_SESSION = ("vouchers", "totals", "items", "item_counts", "counters", "memories", "forgotten", "failures", "turns")
# How many rows to remove at a time, where each may hold a megabyte.
_LARGE_ROWS = 10


class EvidenceReads(Queries):
    def find_head(self, session_id: str) -> Head | None:
        self._hold("?", session_id)
        return self._one(_HEADS, "WHERE id = ?", session_id)

    def head(self, session_id: str) -> Head:
        if (head := self.find_head(session_id)) is None:
            raise StoreError(f"the evidence of {session_id} is missing; run `apc audit verify`")
        return head

    def heads(self) -> Iterator[Head]:
        """Of every session, erased ones too, but not of the journal."""
        query = f"SELECT {', '.join(_HEADS.names)}, id FROM sessions WHERE id <> ?"
        return (Head(*row) for row in self._pages(query, ("id",), JOURNAL))

    def erased_with_remains(self) -> list[str]:
        remains = "EXISTS (SELECT 1 FROM records WHERE session_id = sessions.id)"
        query = f"SELECT id FROM sessions WHERE erased_by IS NOT NULL AND {remains}"
        return [session_id for (session_id,) in self._execute(query)]

    def sessions_without_head(self) -> list[str]:
        headless = "NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = session_id)"
        query = f"SELECT DISTINCT session_id FROM records WHERE {headless}"
        return [session_id for (session_id,) in self._execute(query)]

    def record(self, record_id: str) -> Record | None:
        return self._one(_RECORDS, "WHERE id = ?", record_id) if is_id(record_id) else None

    def record_at(self, session_id: str, position: int) -> Record | None:
        return self._one(_RECORDS, "WHERE session_id = ? AND position = ?", session_id, position)

    def latest_refusal(self) -> Record | None:
        """One that monitor mode let through counts too. Only the records since the last real one are searched."""
        since = "serial >= (SELECT COALESCE(MAX(serial), 0) FROM records WHERE effect <> 'allow')"
        where = f"{since} AND (effect <> 'allow' OR (effect = 'allow' AND body LIKE ?))"
        return self._one(_RECORDS, f"WHERE {where} ORDER BY serial DESC LIMIT 1", _MONITORED)

    def latest_time(self) -> int:
        """That of the newest record of any session, or the last that was noted. Damage is for an audit to report."""
        newest = "SELECT body FROM records WHERE session_id <> ? ORDER BY serial DESC LIMIT 1"
        row = self._execute(f"SELECT opened_at, ({newest}) FROM sessions WHERE id = ?", [JOURNAL, JOURNAL]).fetchone()
        times = [row[0]] if row else []
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            times.append(json.loads(row[1])["at"])
        return max((at for at in times if isinstance(at, int)), default=0)

    def latest_policy(self) -> Record | None:
        return self._one(_RECORDS, "WHERE kind = 'policy' ORDER BY position DESC LIMIT 1")

    def records(self, session_id: str) -> Iterator[Record]:
        query = f"SELECT {', '.join(_RECORDS.names)}, position FROM records WHERE session_id = ?"
        return (Record(*row) for row in self._pages(query, ("position",), session_id))

    def records_between(self, session_id: str, first: int, last: int) -> list[Record]:
        where = "session_id = ? AND position BETWEEN ? AND ?"
        return self._all(_RECORDS, f"WHERE {where} ORDER BY position", session_id, first, last)

    def records_mentioning(self, session_id: str, name: str, first: int, last: int) -> Iterator[Record]:
        """A sieve that spares parsing a long session. It lets others through too, so the caller checks each."""
        where = "session_id = ? AND position BETWEEN ? AND ? AND body LIKE ?"
        query = f"SELECT {', '.join(_RECORDS.names)}, position FROM records WHERE {where}"
        return (Record(*row) for row in self._pages(query, ("position",), session_id, first, last, f'%"{name}"%'))

    def payload_text(self, record_id: str) -> str | None:
        row = self._execute("SELECT content FROM payloads WHERE record_id = ?", [record_id]).fetchone()
        return row[0] if row else None

    def payload(self, record_id: str) -> dict[str, Any] | None:
        text = self.payload_text(record_id)
        return None if text is None else dict(json.loads(text))

    def records_with_payloads(self) -> Iterator[Record]:
        query = f"SELECT {', '.join(_RECORDS.names)}, record_id FROM payloads, records WHERE id = record_id"
        return (Record(*row) for row in self._pages(query, ("record_id",)))


class EvidenceWrites(Queries):
    def add_record(self, record: Record, payload: str | None) -> None:
        self._execute(_RECORDS.insert, _RECORDS.values(record))
        head = [record.position, record.hash, record.session_id]
        self._execute("UPDATE sessions SET length = ?, head = ? WHERE id = ?", head)
        if payload is not None:
            self._execute("INSERT INTO payloads (record_id, content) VALUES (?, ?)", [record.id, payload])

    def note_time(self, now: int) -> None:
        """The journal was never opened, so its row has room for this."""
        self._execute("UPDATE sessions SET opened_at = ? WHERE id = ?", [now, JOURNAL])

    def set_erased_by(self, session_id: str, record_id: str) -> None:
        self._execute("UPDATE sessions SET erased_by = ? WHERE id = ?", [record_id, session_id])

    def erase_payload(self, record_id: str) -> None:
        self._execute("DELETE FROM payloads WHERE record_id = ?", [record_id])

    def erase_session(self, session_id: str, erased_by: str) -> None:
        """Nothing can be done in it from here on. `remove_remains` then leaves its head and the key that opened it."""
        self._execute(
            "UPDATE replies SET content_hash = '', answer = ? WHERE session_id = ? AND answer LIKE ?",
            [ERASED, session_id, started(session_id)],
        )
        for table in ("approvals", "principals"):
            self._execute(f"DELETE FROM {table} WHERE session_id = ?", [session_id])
        query = "UPDATE sessions SET state = 'null', version = version + 1, erased_by = ? WHERE id = ?"
        self._execute(query, [erased_by, session_id])

    def remove_remains(self, session_id: str) -> Iterator[None]:
        """Each step removes a few rows of an erased session, and the transaction may end after any of them.

        The records go last, from the oldest, so those that are left show that there is more to do, and still verify.
        """
        while self._delete_some("replies", "session_id = ? AND answer <> ?", session_id, ERASED):
            yield
        for table in ("search_index", *_OF_A_SESSION):
            most = _LARGE_ROWS if table in ("memories", "turns") else PAGE
            while self._delete_some(table, "session_id = ?", session_id, most=most):
                yield
        oldest = f"SELECT id FROM records WHERE session_id = ? ORDER BY position LIMIT {_LARGE_ROWS}"
        while ids := [record_id for (record_id,) in self._execute(oldest, [session_id]).fetchall()]:
            among = ", ".join("?" * len(ids))
            self._execute(f"DELETE FROM payloads WHERE record_id IN ({among})", ids)
            self._execute(f"DELETE FROM records WHERE id IN ({among})", ids)
            yield
