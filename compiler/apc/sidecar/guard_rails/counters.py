"""An operator's view of the counts behind `limits`."""

import json
from collections.abc import Iterator

from apc.errors import NotFound
from apc.language.canonical import Json
from apc.language.units import MILLION, show_millionths
from apc.sidecar import host_input
from apc.sidecar.records import journal
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.queries.sql import is_id
from apc.sidecar.stores.rows import NamedCounter


def listed(reader: Reader, session_id: str | None, *, now: int) -> Iterator[Json]:
    """Those of one session, or with None those that span sessions. One that stands at zero is left out."""
    root = None if session_id is None else principals.chain_of(reader, session_id)[0].id
    described = (_described(reader, counter, now) for counter in reader.counters(root))
    return (each for each in described if each["used"] != "0")


def reset(writer: Writer, counter_id: object, *, by: object, reason: object, now: int) -> Json:
    """Gives the count as it stood."""
    operator = host_input.read_optional_text(by, "the operator")
    why = host_input.read_optional_text(reason, "the reason")
    if not is_id(counter_id) or (counter := writer.counter(str(counter_id))) is None:
        raise NotFound(f"there is no count {counter_id!r}; `apc limits list` shows them")
    if counter.session_id:
        writer.session_row(counter.session_id)
        writer.touch(counter.session_id)
    writer.hold_counters([counter.id])
    before = _described(writer, counter, now)
    writer.clear_counter(counter.id)
    journal.append(writer, "limit_reset", now, {"count": before, "by": operator, "reason": why})
    return before


def _described(reader: Reader, counter: NamedCounter, now: int) -> Json:
    terms = json.loads(counter.terms)
    since = now - terms["window"] if terms["window"] else None
    used = reader.item_count(counter.id, since) * MILLION if terms["is_distinct"] else reader.total(counter.id, since)
    most, window = (None if terms[key] is None else show_millionths(terms[key]) for key in ("max", "window"))
    about = {"id": counter.id, "limit": counter.title, "per": terms["per"], "of": counter.holder}
    return about | {"used": show_millionths(used), "max": most, "window_seconds": window}
