"""The store's own chain. It vouches that each session exists, and records what concerns no single one."""

from collections.abc import Iterable, Iterator, Sequence

from apc.language.canonical import Json
from apc.sidecar.records import evidence
from apc.sidecar.stores.base import Writer
from apc.sidecar.stores.rows import JOURNAL, Head, Record


def hold(writer: Writer) -> None:
    """Keep other writers of the journal out until this transaction ends."""
    writer.head(JOURNAL)


def append(writer: Writer, kind: str, at: int, fields: Json) -> Record:
    return evidence.append(writer, JOURNAL, kind, at, fields)


def anchor(writer: Writer, heads: Sequence[Head], at: int) -> None:
    """From here on, none of these chains can be cut or rewritten up to its head without breaking the journal."""
    append(writer, "anchor", at, {"heads": [[head.id, head.length, head.head] for head in heads]})


def anchors(records: Iterable[Record]) -> Iterator[tuple[str, int, str]]:
    """Each as a session, a length and the hash at that length."""
    for record in records:
        if record.kind == "anchor":
            yield from map(tuple, record.fields["heads"])


def note_policy(writer: Writer, revision: str, at: int) -> None:
    """Record that OPA has this bundle loaded, unless that is what the journal says already."""
    hold(writer)
    latest = writer.latest_policy()
    replaced = latest.fields["revision"] if latest else None
    if revision != replaced:
        append(writer, "policy", at, {"revision": revision, "replaces": replaced})
