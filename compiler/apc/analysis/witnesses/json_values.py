"""The JSON that a model of the solver stands for."""

import itertools
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from apc.analysis.calls import texts
from apc.analysis.calls.arguments import ITEMS, UNIT, Value, lowered
from apc.analysis.calls.operands import Operand, Outcome
from apc.analysis.calls.schemas import Argument
from apc.analysis.calls.sources import Member
from apc.analysis.solver.terms import Term
from apc.analysis.witnesses import schema_examples
from apc.language import automata
from apc.language.canonical import Json

ValueOf = Callable[[Term], Any]
_LAST_PLACE = 100


class JsonValues:
    """Serves one session, in which texts are the same exactly where their numbers are."""

    def __init__(self, members: Collection[Member], is_asked: Callable[[Member, ValueOf], bool]) -> None:
        self._texts: dict[int, str] = {}
        self._members, self._is_asked = members, is_asked

    def reserve(self, value: Value, value_of: ValueOf) -> None:
        """Keeps the text of an example from a value that must differ from it."""
        if value.compared and (number := value_of(value.text_id)) in value.ids.texts:
            self._texts[number] = value.ids.texts[number]

    def of(self, value: Value, value_of: ValueOf, schema: Any = None, whole: Json | None = None) -> Any:
        found = self._without_members(value, value_of, schema, whole)
        for member in (each for each in self._members if each.whole is value and self._is_asked(each, value_of)):
            key, item = self._key(member.key, value_of), self.of(member.value, value_of)
            if isinstance(found, dict) and isinstance(key, str) and item is not None:
                found[key] = merged(found.get(key), item)
            elif isinstance(found, list) and isinstance(key, int) and abs(key) < _LAST_PLACE and item is not None:
                found += [None] * (max(key + 1, -key) - len(found))
                found[key] = merged(found[key], item)
        return found

    def _key(self, key: Outcome, value_of: ValueOf) -> Any:
        operand = next((operand for holds, operand in key.cases if value_of(holds)), Operand())
        if operand.value:
            found = self.of(operand.value, value_of)
            return lowered(found) if operand.is_lowered and isinstance(found, str) else found
        return from_units(value_of(operand.number.units), UNIT) if operand.literal is None else operand.literal

    def _without_members(self, value: Value, value_of: ValueOf, schema: Any, whole: Json | None) -> Any:
        schema, whole = schema_examples.flattened(schema, whole or {}), whole or {}
        match value.kind.chosen(value_of):
            case "string" if value.has("instant") and value_of(value.instant[0]):
                return show_instant(value_of(value.instant[1]))
            case "string":
                return self._text(value, value_of, schema, whole)
            case "number":
                return from_units(value_of(value.number), UNIT)
            case "boolean":
                return value_of(value.flag)
            case "array" if value.has("items"):
                length = value_of(value.length)
                items = [self.of(item, value_of, schema.get("items"), whole) for _, item in value.items[:length]]
                return items + items[:1] * (length - ITEMS)
            case "array":
                item = schema_examples.example(schema.get("items"), whole)
                return [item] * (value_of(value.length) if value.has("length") else schema.get("minItems", 0))
            case "object":
                fields = {n: self.of(v, value_of, Argument(schema, n).schema, whole) for n, v in value.fields.items()}
                required = schema_examples.example(schema | {"type": "object"}, whole)
                return {name: each for name, each in (required | fields).items() if each is not None}
        return None

    def _text(self, value: Value, value_of: ValueOf, schema: Json, whole: Json) -> str:
        number, regexes = value_of(value.text_id), value.texts.regexes()
        wanted = [value_of(value.texts.hit(regex)) for regex in regexes]
        length = value_of(value.length) if value.has("length") else None

        def fits(text: str) -> bool:
            return length in (None, len(text)) and wanted == [automata.matches(regex, text) for regex in regexes]

        known = [each for each in (self._texts.get(number), value.ids.texts.get(number)) if each is not None]
        taken = {*self._texts.values(), *value.literals}
        lower = self._texts.get(value_of(value.lower_id), "") if value.has("lower_id") else ""
        fresh = (text for text in _tried(regexes, length, lower, schema, whole) if text not in taken)
        return self._texts.setdefault(number, next(filter(fits, itertools.chain(known, fresh)), "example"))


def merged(one: Any, other: Any) -> Any:
    """Where they differ, the second counts."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {name: merged(one.get(name), each) for name, each in other.items()}
    if isinstance(one, list) and isinstance(other, list):
        return list(itertools.starmap(merged, itertools.zip_longest(one, other)))
    return one if other is None else other


def show_instant(microseconds: int) -> str:
    return (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)).isoformat().replace("+00:00", "Z")


def from_units(units: int, unit: int) -> int | float:
    return units / unit if units % unit else units // unit


def _tried(regexes: tuple[str, ...], length: int | None, lower: str, schema: Json, whole: Json) -> Iterator[str]:
    found = [each for each in schema_examples.examples(schema | {"type": "string"}, whole) if isinstance(each, str)]
    found = [lower.upper()] * bool(lower) + found
    for domain in (schema.get("pattern", ".+"), ".*"):
        with suppress(automata.Unsupported):
            found += texts.examples(domain, regexes)
    for filler, text in itertools.product("xyz", ["example", *found] if not schema else found):
        yield text
        room = max((len(text) + 1 if length is None else length) - len(text), 0)
        yield from (text[:place] + filler * room + text[place:] for place in range(min(len(text), 40) + 1))
        yield filler * (length or 1)
