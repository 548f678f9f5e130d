"""The arguments that a JSON Schema names."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from apc.language.canonical import Json
from apc.language.paths import Path

# A schema can refer to itself. Whatever lies past these bounds counts as not named.
_MOST_PARTS = 5000
_DEEPEST = 8


def named_paths(schema: Json | None) -> frozenset[Path]:
    """A step of None stands for each item of a list."""
    parts = islice(_parts(schema), _MOST_PARTS) if schema else ()
    return frozenset(path for path in parts if path and path[-1] is not None)


def is_closed(schema: Json) -> bool:
    """Whether an object may have no field that its schema does not name."""
    return schema.get("additionalProperties", schema.get("unevaluatedProperties")) is False


def referred(reference: str, whole: Json) -> Any:
    """One that is no JSON pointer, such as an anchor, is taken to admit anything."""
    try:
        return resolve_pointer(whole, reference.removeprefix("#"))
    except JsonPointerException:
        return True


def _parts(whole: Json) -> Iterator[Path]:
    """The shallowest first."""
    waiting: list[tuple[Any, Path]] = [(whole, ())]
    for schema, path in waiting:
        yield path
        if not isinstance(schema, dict) or len(path) >= _DEEPEST:
            continue
        waiting += [(part, path) for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
        waiting += [(schema[key], path) for key in ("if", "then", "else", "not") if key in schema]
        waiting += [(referred(schema["$ref"], whole), path)] if "$ref" in schema else []
        waiting += [(part, (*path, name)) for name, part in schema.get("properties", {}).items()]
        waiting += [(part, (*path, None)) for part in (schema.get("items"), *schema.get("prefixItems", ())) if part]
