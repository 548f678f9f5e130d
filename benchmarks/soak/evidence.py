"""The store's records, read and hashed without any of apc's code."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import psycopg

Record = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    # In the order in which they were written.
    records: Sequence[Record]
    broken_links: Sequence[str]


def read(store: str) -> Evidence:
    is_postgres = store.startswith("postgresql://")
    connection: Any = psycopg.connect(store, options="-c search_path=apc") if is_postgres else sqlite3.connect(store)
    with closing(connection):
        rows = connection.execute("SELECT body, hash FROM records ORDER BY serial").fetchall()
        heads = dict(connection.execute("SELECT id, head FROM sessions").fetchall())
    records = [json.loads(body) for body, _ in rows]
    return Evidence(records, list(_broken_links(rows, records, heads)))


def _broken_links(rows: Sequence[tuple[str, str]], records: Sequence[Record], heads: dict[str, str]) -> Iterator[str]:
    last: dict[str, str] = {}
    for (body, stored_hash), record in zip(rows, records, strict=True):
        if record["previous"] != last.get(record["session"], ""):
            yield f"{record['id']} does not follow the record before it"
        if hashlib.sha256(body.encode()).hexdigest() != stored_hash:
            yield f"{record['id']} does not have its hash"
        last[record["session"]] = stored_hash
    for session in heads.keys() | last.keys():
        if heads.get(session) != last.get(session):
            yield f"the chain of {session} does not end at its head"
