"""The places in a call whose values are checked for their provenance, and values that are worth putting there."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from apc.analysis.calls import overlaps, templates
from apc.analysis.calls.schemas import Argument
from apc.errors import OutOfReach
from apc.language.canonical import Json
from apc.language.vocabulary import EMAIL, URL

_STRANGERS = {EMAIL: "{}@elsewhere.example", URL: "https://{}.example/"}
_SHAPES = {EMAIL: templates.PLAIN_ADDRESS, URL: templates.PLAIN_LINK}


class Slot(NamedTuple):
    path: tuple[str | None, ...]
    kind: str
    is_link: bool = False


def slots_of(listing: Json) -> set[Slot]:
    reading = listing["reading"]
    return {Slot(tuple(each["path"]), str(each["kind"])) for each in reading.get("trusted", ())} | {
        Slot(tuple(path), URL, is_link=True) for path in reading.get("links", ())
    }


def is_always_filled(slot: Slot, reading: Json) -> bool:
    """True only if every valid call has a value there. An empty list has none, and an empty text has no address."""
    if slot.is_link:
        return False
    if len(resources := reading.get("templates", ())) == 1 and any(
        tuple(part["path"]) == slot.path
        and "default" not in part
        and (slot.kind != EMAIL or part["filters"] == [EMAIL])
        for part in templates.placeholders(resources[0])
    ):
        return True
    argument = Argument(reading.get("args"), str(slot.path[0]))
    return slot.kind != EMAIL and len(slot.path) == 1 and argument.is_scalar and not argument.may_be(None)


def stranger(kind: str, name: str) -> str:
    return _STRANGERS.get(kind, "{}").format(name)


def examples(slot: Slot, allowed: Collection[str]) -> Iterator[Any]:
    """One that nobody knows, and one for each way to match the `allowed` regexes."""
    found: list[Any] = [stranger(slot.kind, "example"), *([] if slot.kind in _STRANGERS else [7])]
    with suppress(OutOfReach):
        texts = overlaps.examples(_SHAPES.get(slot.kind, ".+"), tuple(sorted(allowed)))
        found += [f"https://{text}" if slot.kind == URL else text for text in texts]
    yield from found
    yield from ([value] for value in found)
