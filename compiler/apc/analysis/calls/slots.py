"""The places in a call where a gateway looks for addresses, links and other values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.analysis.calls import templates
from apc.analysis.calls.schemas import Argument
from apc.ir.readings import Reading
from apc.language.paths import Path
from apc.language.schema_paths import named_paths
from apc.language.vocabulary import EMAIL, RECIPIENT_ARGUMENTS, URL


class Slot(NamedTuple):
    # The empty path stands for every argument that no other slot names.
    path: Path
    kind: str
    is_link: bool = False


# One tool's, for each agent that lists it, with the root's first.
Readings = Sequence[Reading]


def recipients(own: Readings, others: Sequence[Readings]) -> Iterator[Slot]:
    if any(reading.recipients for reading in own):
        yield from (Slot((name,), EMAIL) for name in RECIPIENT_ARGUMENTS)
        yield from _elsewhere(EMAIL, own, others)


def values(own: Readings, others: Sequence[Readings]) -> Iterator[Slot]:
    """Those whose provenance is checked."""
    yield from (Slot(each.path, each.kind) for each in own[0].trusted)
    yield from (Slot(path, URL, is_link=True) for reading in own for path in reading.links)
    for kind in sorted({each.kind for each in own[0].trusted} & {EMAIL, URL}):
        yield from _elsewhere(kind, own, others)


def hosts(own: Readings, others: Sequence[Readings]) -> Iterator[Slot]:
    yield from (Slot(path, URL, is_link=True) for path in own[0].texts)
    yield from (Slot(path, URL) for path in own[0].urls)
    yield from (slot for slot in values(own, others) if slot.kind == URL)


def is_always_filled(slot: Slot, reading: Reading) -> bool:
    """True only if every valid call has a value there. An empty list has none, and an empty text has no address."""
    if slot.is_link or not slot.path:
        return False
    if len(reading.templates) == 1 and any(
        part.path == slot.path and part.default is None and (slot.kind != EMAIL or part.filters == (EMAIL,))
        for part in templates.placeholders(reading.templates[0])
    ):
        return True
    argument = Argument(reading.args, str(slot.path[0]))
    return slot.kind != EMAIL and len(slot.path) == 1 and argument.is_scalar and not argument.may_be(None)


def _elsewhere(kind: str, own: Readings, others: Sequence[Readings]) -> Iterator[Slot]:
    """Any other argument, and each that only another policy leaves unchecked."""
    yield Slot((), kind)
    spared = set[Path]().union(*map(_spared, others)) - _spared(own)
    yield from (Slot(path, kind) for path in sorted(spared, key=repr))


def _spared(readings: Readings) -> set[Path]:
    named = () if any(reading.other_args for reading in readings) else named_paths(readings[0].args)
    return {*named, *((name,) for name in readings[0].ignore_args)}
