"""The results and the company's data with which a played session's conditions read what the solver chose."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any

from apc.analysis.calls.arguments import START, Value
from apc.analysis.system.profile import tables_of
from apc.analysis.system.slots import SLOTS
from apc.analysis.system.system import System
from apc.analysis.witnesses.examples import put
from apc.analysis.witnesses.json_values import JsonValues, ValueOf, merged, show_instant
from apc.ir.records import Remember
from apc.language.canonical import Json
from apc.language.paths import EACH_VALUE, Path


class Played:
    def __init__(self, system: System, steps: Sequence[ValueOf], values: JsonValues) -> None:
        self._system, self._call, self._sources = system, system.world.call, system.world.call.sources
        self._steps, self._values = steps, values

    def result(self, value_of: ValueOf) -> Any:
        if not value_of(self._system.played_records.is_reported):
            return None
        slots, by_place = self._system.played_records.slots, defaultdict[Path, dict[object, Any]](dict)
        remembers = [
            each
            for side in self._system.sides
            for item in side.profile.tools.items()
            for kind, table in tables_of(*item)
            for each in table.remembers
            if each.kind in slots and value_of(side.profile.is_among([kind]))
        ]
        for each, slot in itertools.product(remembers, SLOTS):
            if (
                not each.is_event
                and slots[each.kind].is_followed(each)
                and value_of(slots[each.kind].returns(each, slot))
            ):
                by_place[each.each][each.kind, each.key, slot] = self._record(each, slot, value_of)
        results = (_holding(place, list(records.values())) for place, records in by_place.items())
        return reduce(merged, results, {} if remembers else None)

    def surroundings(self) -> Json:
        documents = [value for key, value in self._sources.values.items() if key[0] == "opa"]
        data: Json = reduce(merged, (self._asked(each, value_of) for each in documents for value_of in self._steps), {})
        return ({"opa": data} if data else {}) | ({"now": show_instant(START)} if "now" in vars(self._sources) else {})

    def _asked(self, documents: Value, value_of: ValueOf) -> Json:
        tool = self._call.tool.chosen(value_of)
        own = ((name, each) for name, each in documents.fields.items() if tool in self._call.askers["opa", name])
        return {name: found for name, each in own if (found := self._values.of(each, value_of)) is not None}

    def _record(self, remember: Remember, slot: int, value_of: ValueOf) -> Any:
        slots = self._system.played_records.slots[remember.kind]
        reads = (
            (each.value, step) for each in slots.reads if each.slot == slot for step in self._steps if step(each.when)
        )
        record = reduce(merged, itertools.starmap(self._values.of, reads), None)
        for place, part in ((place, part) for place, part in enumerate(remember.key) if not part.of_arguments):
            record = merged(record, put(None, part.path, self._values.of(slots.keys[slot, place], value_of)))
        return {} if record is None else record


def _holding(place: Path, records: Sequence[Any]) -> Any:
    """A result with these records there, each in an item of its own."""
    if not place:
        return reduce(merged, records)
    if place[0] is None:
        return [_holding(place[1:], [each]) for each in records]
    if place[0] == EACH_VALUE:
        return {f"item {number}": _holding(place[1:], [each]) for number, each in enumerate(records, 1)}
    return {place[0]: _holding(place[1:], records)}
