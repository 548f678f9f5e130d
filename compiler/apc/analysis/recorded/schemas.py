"""Whether one JSON Schema is sure to accept no more than another."""

from typing import Any

from apc.language.canonical import Json, canonical_json

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# The meaning of these depends on what stands beside or elsewhere in the schema.
_ENTANGLED = ('"$ref"', '"unevaluated', '"patternProperties"', '"prefixItems"', '"if"', '"contains"')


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


def _options(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _types(schema: Json) -> set[str]:
    stated = schema.get("type", [*_TYPES.values(), "null"])
    types = {stated} if isinstance(stated, str) else set(stated)
    return types | {"integer"} if "number" in types else types


def _type_of(value: Any) -> str:
    return "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value), "null")
