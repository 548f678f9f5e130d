"""A stretch of a session's records, and before it those that brought something into the session."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, PROPERTIES, UNTRUSTED_INPUT
from apc.sidecar.reviewing import outcomes
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Record

_MOST_UNTRUSTED = 10


@dataclass(frozen=True)
class Entry:
    record: Json
    # How many records between the last entry and this one are left out.
    skipped: int
    # The properties that the session first held with this record.
    brought: Sequence[str]
    is_untrusted: bool
    follows_untrusted: bool
    # Of an approval: whether it is part of a grant that was made.
    gave_grant: bool


@dataclass(frozen=True)
class Timeline:
    session_id: str
    entries: Sequence[Entry]
    # More untrusted content came in than the entries before the stretch show.
    omits_untrusted: bool


def ending_at(reader: Reader, session_id: str, last: int, *, length: int) -> Timeline:
    first = max(1, last - length + 1)
    held = principals.properties(reader, principals.chain_of(reader, session_id))
    untrusted = _bringing(reader, session_id, UNTRUSTED_INPUT, first, _MOST_UNTRUSTED + 1)
    others = (name for name in held if name != UNTRUSTED_INPUT)
    records = [
        *reader.records_between(session_id, 1, 1),
        *untrusted[:_MOST_UNTRUSTED],
        *(record for name in others for record in _bringing(reader, session_id, name, first, 1)),
        *reader.records_between(session_id, first, last),
    ]
    entries, previous = [], 0
    seen: set[str] = set()
    for position, record in sorted({record.position: record for record in records}.items()):
        adds = _adds(record)
        brought = [name for name in PROPERTIES if name in adds and name not in seen]
        is_untrusted = UNTRUSTED_INPUT in (adds if record.kind == "call" else brought)
        skipped, gave_grant = position - previous - 1, _gave_grant(reader, record)
        entries.append(Entry(record.fields, skipped, brought, is_untrusted, UNTRUSTED_INPUT in seen, gave_grant))
        seen.update(adds)
        previous = position
    return Timeline(session_id, entries, omits_untrusted=len(untrusted) > _MOST_UNTRUSTED)


def _gave_grant(reader: Reader, record: Record) -> bool:
    if record.kind != "review" or not record.fields.get("grant"):
        return False
    request = reader.approval(record.fields["approval"])
    signers = request.signed_by if request and outcomes.is_grant(request) else []
    return any(signer["name"] == record.fields["by"] for signer in signers)


def _bringing(reader: Reader, session_id: str, name: str, before: int, most: int) -> list[Record]:
    candidates = reader.records_mentioning(session_id, name, 1, before - 1)
    return list(itertools.islice((record for record in candidates if name in _adds(record)), most))


def _adds(record: Record) -> Sequence[str]:
    """A call that did not run adds nothing. A replay adds what the new policy sees in the calls before it."""
    if record.kind == "replay":
        return list(record.fields["state"]["properties"])
    if record.kind == "exposure":
        return list(record.fields["properties"])
    if record.kind == "result":
        return [label["label"] for label in record.fields.get("labels", ())]
    return list(record.fields["call"]["properties"]) if (record.kind, record.effect) == ("call", ALLOW) else []
