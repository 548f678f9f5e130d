"""The results and the company's data with which a played session's conditions read what the solver chose."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from apc.analysis.calls.arguments import START, Value
from apc.analysis.system.profile import tables_of
from apc.analysis.system.system import System
from apc.analysis.witnesses.examples import put
from apc.analysis.witnesses.json_values import JsonValues, ValueOf, merged, show_instant
from apc.ir.records import Remember
from apc.language.canonical import Json
from apc.language.paths import EACH_VALUE


class Played:
    def __init__(self, system: System, steps: Sequence[ValueOf], values: JsonValues) -> None:
        self._system, self._call, self._sources = system, system.world.call, system.world.call.sources
        self._steps, self._values = steps, values

    def result(self, value_of: ValueOf) -> Any:
        if not value_of(self._system.records.is_reported):
            return None
        read = {each.kind for each in self._sources.look_ups.values()}
        remembers = [
            each
            for side in self._system.sides
            for item in side.profile.tools.items()
            for kind, table in tables_of(*item)
            for each in table.remembers
            if each.kind in read and value_of(side.profile.is_among([kind]))
        ]
        results = [self._holding(each, value_of) for each in remembers if not each.is_event]
        return reduce(merged, results, {} if remembers else None)

    def surroundings(self) -> Json:
        documents = [value for key, value in self._sources.values.items() if key[0] == "opa"]
        data: Json = reduce(merged, (self._asked(each, value_of) for each in documents for value_of in self._steps), {})
        return ({"opa": data} if data else {}) | ({"now": show_instant(START)} if "now" in vars(self._sources) else {})

    def _asked(self, documents: Value, value_of: ValueOf) -> Json:
        tool = self._call.tool.chosen(value_of)
        own = ((name, each) for name, each in documents.fields.items() if tool in self._call.askers["opa", name])
        return {name: found for name, each in own if (found := self._values.of(each, value_of)) is not None}

    def _holding(self, remember: Remember, value_of: ValueOf) -> Any:
        record = reduce(merged, self._as_read(remember.kind), None)
        for place, part in ((place, part) for place, part in enumerate(remember.key) if not part.of_arguments):
            key = self._system.records.keys.get((remember.kind, place))
            stated = put(None, part.path, self._values.of(key, value_of) if key else "one")
            record = merged(record, stated) if key else merged(stated, record)
        where = tuple("one" if step == EACH_VALUE else step for step in remember.each)
        return put(None, where, {} if record is None else record)

    def _as_read(self, kind: str) -> list[Any]:
        found = []
        for look_up in (each for each in self._sources.look_ups.values() if each.kind == kind):
            for value_of in self._steps:
                if self._call.tool.chosen(value_of) in look_up.tools and value_of(look_up.exists):
                    value = look_up.value if look_up.key is not None else look_up.value.at([None, "value"])
                    found += [self._values.of(value, value_of)] if value else []
        return found
