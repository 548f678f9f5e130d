"""Labels: what a session held when it stored something. They outlive it, and only an operator clears them."""

import itertools
import re
from collections.abc import Iterable, Sequence

from apc.errors import NotFound
from apc.language.canonical import Json
from apc.language.text import fold_case
from apc.language.vocabulary import ALL_UNDER, LABELS, LabelName
from apc.sidecar.clock import show_time
from apc.sidecar.extract.filters import clean
from apc.sidecar.extract.strict_json import Unreadable
from apc.sidecar.host_input import read_sign_off, read_text
from apc.sidecar.records import journal
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.queries.provenance import LONGEST_RESOURCE
from apc.sidecar.stores.rows import Label

_TREE = re.compile(f"/?{ALL_UNDER}")


def stored_with(reader: Reader, names: Sequence[str]) -> list[Label]:
    """For each property, one of the named things that has it. From a `*` on, a name may be anything."""
    patterns = [_stored_name(_TREE.sub("*", name)).partition("*") for name in names]
    found: list[Label] = []
    for label in LABELS:
        each = (reader.label(start, label, as_prefix=bool(star)) for start, star, _ in patterns)
        found += itertools.islice(filter(None, each), 1)
    return found


def store(
    writer: Writer, names: Iterable[str], labels: Sequence[LabelName], *, session_id: str, call_id: str, now: int
) -> None:
    """A clean write takes nothing away, since it may only append."""
    # In one order, so that two writers cannot deadlock.
    for name, label in sorted(itertools.product(set(map(_stored_name, names)), labels)):
        writer.save_label(Label(name, label, session_id, call_id, now))


def clear(writer: Writer, resource: object, *, by: object, reason: object = None, now: int) -> list[str]:
    """Gives the labels that went. Sessions that have read them keep what they took on."""
    name = _given_name(resource)
    fields = {"resource": name} | read_sign_off(by, reason)
    cleared: list[str] = [label for label in sorted(LABELS) if writer.remove_label(name, label)]
    if cleared:
        journal.append(writer, "labels_cleared", now, fields | {"labels": cleared})
    return cleared


def listed(reader: Reader, *, prefix: str | None = None, limit: int | None = None) -> list[Json]:
    return list(map(describe, itertools.islice(reader.labels(_given_name(prefix) if prefix else ""), limit)))


def describe(label: Label) -> Json:
    return {
        "resource": label.resource,
        "label": label.label,
        "session": label.session_id,
        "decision": label.record_id,
        "written_at": show_time(label.written_at),
    }


def _given_name(value: object) -> str:
    try:
        return _stored_name(clean(read_text(value, "the resource")))
    except Unreadable as error:
        raise NotFound(f"no resource holds {error}") from None


def _stored_name(name: str) -> str:
    """Names that some store would take for one thing share their labels."""
    return fold_case(name)[:LONGEST_RESOURCE]
