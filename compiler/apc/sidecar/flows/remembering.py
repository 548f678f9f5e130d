"""What an admitted call, and later its result, does to the session's records. OPA has said what that is."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from apc.ir.records import Remember
from apc.language.canonical import Json, canonical_json
from apc.language.paths import EACH_VALUE, Path
from apc.language.text import has_surrogate
from apc.protocol.verdicts import CallProfile
from apc.sidecar.flows.record_keys import Hashes, RecordKeys, joined
from apc.sidecar.stores.base import Writer
from apc.sidecar.stores.queries.memories import WHOLE
from apc.sidecar.stores.rows import Memory, Record

LONGEST_RECORD = 65_536
MOST_FROM_ONE_RESULT = 20_000
MOST_OF_ONE_KIND = 100_000

# Stands for a result that was too large or too odd to be reported.
UNREAD = object()
_ABSENT = object()


class Offered(NamedTuple):
    """The records that one result has of one kind."""

    remember: Remember
    memories: Sequence[Memory]


def to_evidence(call: CallProfile, args: Json, keys: RecordKeys) -> Json:
    """The arguments are gone by the time of the result, so the parts of keys that they give are kept."""
    given = [
        [keys.in_value(args, part.path, of_any_type=each.is_event) if part.of_arguments else None for part in each.key]
        for each in call.remembers
    ]
    return {"record_keys": given} if given else {}


def forget(writer: Writer, call: CallProfile, args: Json, keys: RecordKeys) -> None:
    """For the latest call in the session's evidence."""
    for each in call.forgets:
        position = writer.head(keys.session_id).length
        key = joined([keys.in_value(args, path, of_any_type=each.uses_up) for path in each.key])
        if not each.uses_up:
            writer.forget(keys.session_id, each.kind, key.loose if key and each.key else WHOLE, position)
        elif key and (event := writer.event(keys.session_id, each.kind, key.exact)):
            writer.use_up(event, position)


def offered_by(result: Any, call: Record, keys: RecordKeys) -> Iterator[Offered]:
    listed = msgspec.convert(call.fields["call"].get("remembers", []), list[Remember])
    for remember, given in zip(listed, call.fields.get("record_keys", ()), strict=True):
        keeper = call.fields["chain"][0 if remember.is_event else call.fields["call"].get("keeper", 0)]["id"]
        found = _contents(remember, [each and Hashes(*each) for each in given], result, keys)
        if remember.is_event:
            found = [(Hashes(call.id, key.exact), text) for key, text in found]
        about = call.position, call.fields["at"], call.id
        rows = [Memory(call.session_id, remember.kind, k.exact, keeper, k.loose, *about, text) for k, text in found]
        yield Offered(remember, rows)


def remember(writer: Writer, offered: Sequence[Offered]) -> Json:
    """Gives what the evidence says of it."""
    kept, lost = dict[str, int](), list[str]()
    for stated, memories in (each for each in offered if each.memories):
        first = memories[0]
        forgotten = writer.forgotten_since(first.session_id, first.kind, first.position)
        memories = [
            each
            for each in memories
            if forgotten.isdisjoint((WHOLE, each.loose_key, *[each.exact_key] * stated.is_event))
        ]
        new = len(memories) if stated.key and not stated.is_event else 0
        if new and writer.size_of_kind(first.session_id, first.kind, [first.keeper])[0] + new > MOST_OF_ONE_KIND:
            memories = [msgspec.structs.replace(first, exact_key=WHOLE, loose_key=WHOLE, content=None)]
        writer.remember(memories)
        name = first.kind.rpartition(":")[0]
        if not stated.is_event:
            kept[name] = kept.get(name, 0) + sum(each.content is not None for each in memories)
            lost += [name] * any(each.content is None for each in memories)
    return ({"remembered": kept} if kept else {}) | ({"past_a_limit": lost} if lost else {})


def _contents(
    remember: Remember, given: Sequence[Hashes | None], result: Any, keys: RecordKeys
) -> list[tuple[Hashes, str | None]]:
    """Of two records with one key, the later counts."""
    unknown = Hashes(WHOLE, WHOLE)
    if remember.is_event or result is UNREAD:
        key = joined(given) or (None if all(part.of_arguments for part in remember.key) else unknown)
        return [(key, "{}" if remember.is_event else None)] if key else []
    found: dict[Hashes, str | None] = {}
    for record in _each(result, remember.each) if remember.each else [result]:
        parts = zip(remember.key, given, strict=True)
        key = joined([own if p.of_arguments else keys.in_value(record, p.path, of_any_type=False) for p, own in parts])
        if key:
            kept = _kept(record, remember.keep)
            text = canonical_json({} if kept is _ABSENT else kept)
            # OPA could not be sent half a character.
            is_usable = len(text) <= LONGEST_RECORD and not ("\\ud" in text and _has_surrogate(kept))
            found[key] = text if is_usable else None
        if len(found) > MOST_FROM_ONE_RESULT:
            return [(unknown, None)]
    return list(found.items())


def _has_surrogate(value: Any) -> bool:
    return has_surrogate(json.dumps(value, ensure_ascii=False))


def _each(value: Any, path: Path) -> Iterator[Any]:
    if not path:
        yield from [] if value is None else [value]
    elif path[0] is None or path[0] == EACH_VALUE:
        is_meant = isinstance(value, list if path[0] is None else dict)
        for item in (value if path[0] is None else value.values()) if is_meant else ():
            yield from _each(item, path[1:])
    elif isinstance(value, dict):
        yield from _each(value.get(path[0]), path[1:])


def _kept(value: Any, paths: Sequence[Path]) -> Any:
    """In the value's own shape. An item keeps its place in a list, even if nothing of it is kept."""
    if () in paths:
        return value
    if isinstance(value, list) and (below := [path[1:] for path in paths if path[0] is None]):
        return [None if (kept := _kept(item, below)) is _ABSENT else kept for item in value]
    if isinstance(value, dict) and any(path[0] is not None for path in paths):
        own = ((n, _kept(v, [path[1:] for path in paths if path[0] in (n, EACH_VALUE)])) for n, v in value.items())
        return {name: kept for name, kept in own if kept is not _ABSENT}
    return _ABSENT
