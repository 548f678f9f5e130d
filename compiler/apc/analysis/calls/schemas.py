"""What can be read off a tool's `args` with certainty, and examples that are likely to meet it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import ge, gt, le, lt
from typing import Any

from apc.analysis.calls.logic import is_number
from apc.analysis.calls.values import Comparisons
from apc.errors import OutOfReach
from apc.language import automata
from apc.language.canonical import Json, canonical_json
from apc.language.schema_formats import CHECKED_FORMATS, INTEGER_FORMATS
from apc.sidecar.extract.argument_schema import ArgumentSchema

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_BOUNDS = {"minimum": ge, "maximum": le, "exclusiveMinimum": gt, "exclusiveMaximum": lt}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# The meaning of these depends on what stands beside or elsewhere in the schema.
_ENTANGLED = ('"$ref"', '"unevaluated', '"patternProperties"', '"prefixItems"', '"if"', '"contains"')
_DEEPEST_EXAMPLE = 8
_OF_NO_FORMAT = "an (example"
LONGEST_EXAMPLE = 500_000
LONGEST_LIST = 5000


class Argument:
    """One top-level argument. Keywords only ever add to each other, so those that are not read can be left out."""

    def __init__(self, schema: Json | None, name: str) -> None:
        schema = schema or {}
        others = True if "patternProperties" in schema else schema.get("additionalProperties", True)
        own = schema.get("properties", {}).get(name, others)
        self.schema: Json = own if isinstance(own, dict) else {} if own else {"enum": []}
        self.is_required = name in schema.get("required", ())

    @property
    def options(self) -> list[Any] | None:
        return _options(self.schema)

    @property
    def bounds(self) -> list[Any]:
        return [self.schema[key] for key in _BOUNDS if key in self.schema]

    @property
    def is_scalar(self) -> bool:
        return not self.may_be([]) if self.options is None else not any(isinstance(o, list) for o in self.options)

    @property
    def is_integer(self) -> bool:
        return _types(self.schema) - {"null"} == {"integer"}

    def may_be(self, value: Any) -> bool:
        """Whether a value of this type, and if a number of this size, could pass. None is missing or null."""
        if value is None:
            listed = self.options is None or None in self.options
            return not self.is_required or (listed and "null" in _types(self.schema))
        within = not is_number(value) or all(
            ok(value, self.schema[key]) for key, ok in _BOUNDS.items() if key in self.schema
        )
        return within and _type_of(value) in _types(self.schema)


def _options(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _types(schema: Json) -> set[str]:
    stated = schema.get("type", [*_TYPES.values(), "null"])
    types = {stated} if isinstance(stated, str) else set(stated)
    return types | {"integer"} if "number" in types else types


def _type_of(value: Any) -> str:
    return "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value), "null")


def accepts_no_more(narrow: Any, wide: Any) -> bool:
    """True only if all that `narrow` accepts is sure to pass `wide`. None is no schema."""
    if wide in (None, True, {}) or narrow is False or canonical_json(narrow) == canonical_json(wide):
        return True
    if not isinstance(wide, dict) or any(word in canonical_json([narrow, wide]) for word in _ENTANGLED):
        return False
    return all(_implies(narrow if isinstance(narrow, dict) else {}, wide, key) for key in wide)


def _implies(narrow: Json, wide: Json, key: str) -> bool:
    if key in ("properties", "additionalProperties"):
        names = {*narrow.get("properties", ()), *wide.get("properties", ())}
        return accepts_no_more(*(s.get("additionalProperties") for s in (narrow, wide))) and all(
            accepts_no_more(*(s.get("properties", {}).get(name, s.get("additionalProperties")) for s in (narrow, wide)))
            for name in names
        )
    options = _options(narrow)
    if key in ("enum", "const"):
        permitted = wide["enum"] if key == "enum" else [wide["const"]]
        return options is not None and set(map(canonical_json, options)) <= set(map(canonical_json, permitted))
    if key == "type":
        return (_types(narrow) if options is None else set(map(_type_of, options))) <= _types(wide)
    if key == "required":
        return set(wide[key]) <= set(narrow.get(key, ()))
    if key == "items":
        return accepts_no_more(narrow.get(key), wide[key])
    if key in (*_LOWER, *_UPPER) and key in narrow:
        return bool(narrow[key] >= wide[key] if key in _LOWER else narrow[key] <= wide[key])
    return key in narrow and canonical_json(narrow[key]) == canonical_json(wide[key])


def examples(schema: Any, whole: Json, depth: int = 0) -> Iterator[Any]:
    """The likeliest first, and then those at and just past its bounds."""
    schema = _flattened(schema, whole) if depth < _DEEPEST_EXAMPLE else {"const": None}
    if (options := _options(schema)) is not None:
        yield from options
        return
    types = _types(schema)
    if "object" in types and ("properties" in schema or "required" in schema or "type" in schema):
        parts = schema.get("properties", {})
        yield {name: example(parts.get(name), whole, depth + 1) for name in schema.get("required", ())}
    if "string" in types:
        yield from _texts(schema)
    if "integer" in types:
        numbers = Comparisons([schema[key] for key in (*_BOUNDS, "multipleOf") if key in schema]).numbers()
        typed = Argument({"properties": {"": schema}}, "")
        yield from sorted(numbers, key=lambda number: not typed.may_be(number))
        if edges := INTEGER_FORMATS.get(schema.get("format", "")):
            yield from (*edges, edges[0] - 1, edges[1] + 1)
    if "array" in types:
        sizes = _sizes(schema.get("minItems", 1), schema.get("maxItems"))
        yield from (_items(schema, whole, depth + 1, size) for size in sizes if size <= LONGEST_LIST)
    yield from (value for value in (True, False, None) if _type_of(value) in types)


def example(schema: Any, whole: Json, depth: int = 0) -> Any:
    return next(examples(schema, whole, depth), None)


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


def _items(schema: Json, whole: Json, depth: int, size: int) -> list[Any]:
    first = example(schema.get("items"), whole, depth)
    if not schema.get("uniqueItems"):
        return [first] * size
    listed = _options(_flattened(schema.get("items"), whole))
    return (listed or [first + number if is_number(first) else f"{first}{number}" for number in range(size)])[:size]


def _flattened(schema: Any, whole: Json, depth: int = 0) -> Json:
    if not isinstance(schema, dict) or depth > _DEEPEST_EXAMPLE:
        return {}
    parts = [*schema.get("allOf", ()), *schema.get("anyOf", ())[:1], *schema.get("oneOf", ())[:1]]
    if "$ref" in schema:
        target: Any = whole
        for name in schema["$ref"].split("/")[1:]:
            target = target.get(name) if isinstance(target, Mapping) else None
        parts.append(target)
    merged = dict(schema)
    for part in (_flattened(part, whole, depth + 1) for part in parts):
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
    if schema.get("minLength", 0) <= len("example") <= schema.get("maxLength", LONGEST_EXAMPLE):
        yield "example"
    yield from ("x" * size for size in _sizes(schema.get("minLength", 1), schema.get("maxLength")))


def _sizes(fewest: int, most: int | None) -> list[int]:
    sizes = (fewest, *(() if most is None else (most, most + 1)), fewest - 1)
    return [int(size) for size in sizes if 0 <= size <= LONGEST_EXAMPLE]
