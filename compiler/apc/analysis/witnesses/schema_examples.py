"""Values that are likely to meet a schema, and some that just miss it."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from apc.analysis.calls.arguments import LONGEST_LIST, LONGEST_TEXT
from apc.analysis.calls.schemas import BOUNDS, Argument, is_number, options_of, type_of, types_of
from apc.errors import OutOfReach
from apc.language import automata
from apc.language.canonical import Json
from apc.language.paths import Path
from apc.language.schema_formats import CHECKED_FORMATS, INTEGER_FORMATS
from apc.language.schema_paths import referred
from apc.sidecar.extract.argument_schema import ArgumentSchema

_DEEPEST_EXAMPLE = 8
_OF_NO_FORMAT = "an (example"


def examples(schema: Any, whole: Json, depth: int = 0) -> Iterator[Any]:
    """The likeliest first, and then those at and just past its bounds."""
    schema = flattened(schema, whole) if depth < _DEEPEST_EXAMPLE else {"const": None}
    if (options := options_of(schema)) is not None:
        yield from options
        return
    types = types_of(schema)
    if "object" in types and ("properties" in schema or "required" in schema or "type" in schema):
        parts = schema.get("properties", {})
        yield {name: example(parts.get(name), whole, depth + 1) for name in schema.get("required", ())}
    if "string" in types:
        yield from _texts(schema)
    if "integer" in types:
        numbers = _around([schema[key] for key in (*BOUNDS, "multipleOf") if key in schema] or [1])
        typed = Argument({"properties": {"": schema}}, "")
        yield from sorted(numbers, key=lambda number: not typed.may_be(number))
        if edges := INTEGER_FORMATS.get(schema.get("format", "")):
            yield from (*edges, edges[0] - 1, edges[1] + 1)
    if "array" in types:
        sizes = _sizes(schema.get("minItems", 1), schema.get("maxItems"))
        yield from (_items(schema, whole, depth + 1, size) for size in sizes if size <= LONGEST_LIST)
    yield from (value for value in (True, False, None) if type_of(value) in types)


def example(schema: Any, whole: Json, depth: int = 0) -> Any:
    return next(examples(schema, whole, depth), None)


def with_required(value: Any, schema: Any, whole: Json, leaving: Collection[Path]) -> Any:
    """It, and each object on the way to a path in `leaving`, gets the other fields that it must have."""
    if not isinstance(value, dict):
        return value
    schema = flattened(schema, whole)
    parts, on_the_way = schema.get("properties", {}), {path[0] for path in leaving}
    lacking = (name for name in schema.get("required", ()) if (name,) not in leaving)
    fields: Json = {name: {} if name in on_the_way else example(parts.get(name), whole, 1) for name in lacking} | value
    below = {name: [path[1:] for path in leaving if path[0] == name and path[1:]] for name in fields}
    return {n: with_required(each, parts.get(n), whole, below[n]) if below[n] else each for n, each in fields.items()}


def variations(schema: Any, whole: Json, depth: int = 0) -> Iterator[Any]:
    """Its examples, and each with one part varied, at any depth."""
    yield from (value for value in examples(schema, whole, depth) if value is not None)
    if not isinstance(schema, dict) or depth >= _DEEPEST_EXAMPLE:
        return
    for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from variations(branch, whole, depth + 1)
    if isinstance(first := example(schema, whole, depth), dict):
        for name, part in schema.get("properties", {}).items():
            yield from (first | {name: value} for value in variations(part, whole, depth + 1))
    elif isinstance(first, list):
        yield from ([value, *first[1:]] for value in variations(schema.get("items"), whole, depth + 1))


def fits(schema: Json | bool, value: Any) -> bool:
    return schema if isinstance(schema, bool) else ArgumentSchema(schema).problem(value) is None


def _around(bounds: list[float]) -> list[float]:
    whole = (number for bound in bounds for number in (math.floor(bound) + 1, math.ceil(bound) - 1))
    return list(dict.fromkeys([*bounds, *whole, min(bounds) - 0.5, max(bounds) + 0.5, (min(bounds) + max(bounds)) / 2]))


def _items(schema: Json, whole: Json, depth: int, size: int) -> list[Any]:
    first = example(schema.get("items"), whole, depth)
    if not schema.get("uniqueItems"):
        return [first] * size
    listed = options_of(flattened(schema.get("items"), whole))
    return (listed or [first + number if is_number(first) else f"{first}{number}" for number in range(size)])[:size]


def flattened(schema: Any, whole: Json, depth: int = 0) -> Json:
    if not isinstance(schema, dict) or depth > _DEEPEST_EXAMPLE:
        return {}
    parts = [*schema.get("allOf", ()), *schema.get("anyOf", ())[:1], *schema.get("oneOf", ())[:1]]
    parts += [referred(schema["$ref"], whole)] if "$ref" in schema else []
    merged = dict(schema)
    for part in (flattened(part, whole, depth + 1) for part in parts):
        joined = {"required": [*merged.get("required", ()), *part["required"]]} if "required" in part else {}
        if "properties" in part:
            joined["properties"] = part["properties"] | merged.get("properties", {})
        merged = part | merged | joined
    return merged


def _texts(schema: Json) -> Iterator[str]:
    if "format" not in schema:
        return _texts_of_any_format(schema)
    own: Json = {key: schema[key] for key in ("format", "pattern", "minLength", "maxLength") if key in schema}
    texts = (*CHECKED_FORMATS[schema["format"]], *_texts_of_any_format(schema), _OF_NO_FORMAT)
    return iter(sorted(texts, key=lambda text: not fits(own, text)))


def _texts_of_any_format(schema: Json) -> Iterator[str]:
    if "pattern" in schema:
        with suppress(automata.Unsupported, OutOfReach):
            long_enough = f".{{{min(schema.get('minLength', 1), 999)},}}"
            found = automata.partition(schema["pattern"], (long_enough,))
            yield from (found[matched] for matched in sorted(found, key=len, reverse=True))
    if schema.get("minLength", 0) <= len("example") <= schema.get("maxLength", LONGEST_TEXT):
        yield "example"
    yield from ("x" * size for size in _sizes(schema.get("minLength", 1), schema.get("maxLength")))


def _sizes(fewest: int, most: int | None) -> list[int]:
    sizes = (fewest, *(() if most is None else (most, most + 1)), fewest - 1)
    return [int(size) for size in sizes if 0 <= size <= LONGEST_TEXT]
