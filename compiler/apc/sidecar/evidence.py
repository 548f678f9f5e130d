"""The record of a session: a SHA-256 chain of everything that happened in it."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from apc.language.canonical import canonical_json, sha256_hex
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Record


def append(
    writer: Writer, session_id: str, kind: str, at: int, fields: Mapping[str, Any], payload: Any = None
) -> Record:
    """Add a record. Its `payload` is kept beside the chain, so it can be erased without breaking it."""
    length, previous = writer.head(session_id)
    # Ids that start with the time keep the index's writes at its end.
    record_id = f"{'d' if 'effect' in fields else 'e'}_{at // 1000:011x}{secrets.token_hex(6)}"
    place = {"id": record_id, "session": session_id, "position": length + 1, "previous": previous}
    body = canonical_json({**fields, **place, "kind": kind, "at": at})
    record = Record(record_id, session_id, length + 1, kind, fields.get("effect"), body, sha256_hex(body))
    writer.add_record(record, None if payload is None else canonical_json(payload))
    return record


@dataclass
class Audit:
    sessions: int = 0
    records: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)


def audit(reader: Reader) -> Audit:
    """Follow every chain from its start to the head that its session notes."""
    result = Audit()
    for session_id, length, head in reader.heads():
        result.sessions += 1
        problem = next(_breaks(reader.records(session_id), length, head, result), None)
        if problem:
            result.problems.append({"session": session_id, "problem": problem})
    for session_id in reader.sessions_without_head():
        result.problems.append({"session": session_id, "problem": "its records remain, but the session was removed"})
    return result


def _breaks(records: Iterator[Record], length: int, head: str, result: Audit) -> Iterator[str]:
    position, previous = 0, ""
    for position, record in enumerate(records, 1):
        result.records += 1
        if record.position != position:
            yield f"record {position} was removed"
        if not isinstance(record.body, str) or sha256_hex(record.body) != record.hash:
            yield f"record {position} was edited"
        if not _stands_in_its_place(record, previous):
            yield f"record {position} does not follow the one before it: one of them was moved or rewritten"
        previous = record.hash
    if position < length or length == 0:
        yield f"the records after {position} were removed"
    if (position, previous) != (length, head):
        yield "the last record is not the one that the session notes"


def _stands_in_its_place(record: Record, previous: str) -> bool:
    try:
        fields = record.fields
        stated = [fields.get(key) for key in ("id", "session", "position", "kind", "effect", "previous")]
    except (ValueError, AttributeError):
        return False
    return stated == [record.id, record.session_id, record.position, record.kind, record.effect, previous]
