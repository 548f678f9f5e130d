"""Reaching into either kind of store, as someone with access to the database could."""

import sqlite3
from contextlib import closing

import psycopg

from apc.audit.verify import audit
from apc.sidecar.access.keys import Keyring
from apc.sidecar.access.signatures import Verifier
from apc.sidecar.stores import open_store

TABLES = ("sessions", "principals", "approvals", "records", "payloads", "replies", "tokens", "logins", "halts")
TABLES += ("vouchers", "labels", "totals", "items", "spends")
TABLES += ("memories", "forgotten", "failures", "turns", "counters", "item_counts", "search_index")


def is_postgres(store):
    return str(store).startswith("postgresql://")


def _connected(store):
    is_remote = is_postgres(store)
    return closing(psycopg.connect(store, options="-c search_path=apc") if is_remote else sqlite3.connect(store))


def sql(store, *statements):
    """Runs them in one transaction, and gives the rows of the last."""
    with _connected(store) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else None
        connection.commit()
    return rows


def dump(store, tables=TABLES):
    with _connected(store) as connection:
        return {table: repr(sorted(connection.execute(f"SELECT * FROM {table}"), key=repr)) for table in tables}


def tables_with(store, text):
    return [table for table, rows in dump(store).items() if text in rows]


def audited(store):
    with closing(open_store(store)) as opened, opened.read() as reader:
        return audit(reader, lambda: Verifier.of(Keyring.load(opened.key_path)))


def records(store, session_id, *kinds):
    with closing(open_store(store)) as opened, opened.read() as reader:
        return [record.fields for record in reader.records(session_id) if not kinds or record.kind in kinds]
