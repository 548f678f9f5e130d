"""Short ways to write a schema, and the parts that several schemas share."""

from collections.abc import Iterable
from typing import Any

from apc.language.units import UNBOUNDED
from apc.language.vocabulary import PROPERTIES

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
FLAG: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer", "minimum": 0, "maximum": UNBOUNDED}
ANY_OBJECT: Schema = {"type": "object"}


def record(required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    closed = {"type": "object", "properties": required | (optional or {}), "additionalProperties": False}
    return closed | ({"required": sorted(required)} if required else {})


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def map_of(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def told(description: str, schema: Schema) -> Schema:
    return {"description": description} | schema


def needs(tag: str, **fields_by_value: list[str]) -> Schema:
    """Fields that are required only when `tag` has a certain value. OPA's type checker cannot take `allOf` here."""
    chained: Schema = {}
    for value, fields in fields_by_value.items():
        otherwise = {"else": chained} if chained else {}
        chained = {"if": {"properties": {tag: {"const": value}}}, "then": {"required": fields}} | otherwise
    return chained


TEXTS = list_of(TEXT)
PROPERTY_LIST = list_of(one_of(PROPERTIES))
PATTERN = record({"regex": told("Anchored RE2.", TEXT)})
INTENT_ACTIONS = told(
    "For each class that the intent permits: whether its resources are limited, and to what.",
    map_of(record({"limited": FLAG, "regex": TEXT})),
)
ORIGIN_FIELDS = {
    "policy": told("The kind and name of the policy, as in role:support.", TEXT),
    "entry": told("Identifies the entry within its policy.", TEXT),
    "source": told("file:line:column, relative to the manifest folder.", TEXT),
    "id": told("The entry's id, or the intent's name.", TEXT),
    "reason": told("The entry's reason.", TEXT),
}
BASIS = told(
    "Hashes of the tool's cases and of its templates, where it has them.",
    record({}, {"cases": TEXT, "resource": TEXT, "reads": TEXT}),
)
PATH = told("Field names; null stands for each item of a list.", list_of({"type": ["string", "null"]}))
VOUCH = record(
    {
        "kind": TEXT,
        "path": PATH | {"description": "Field names; null is each item of a list, and * each value of an object."},
        "links": told("Whether the values are the links in the field's text.", FLAG),
        "classes": told("The only classes that may rely on it, or empty for any.", TEXTS),
    },
    {
        "named_by": PATH | {"description": "From the innermost list item of `path`: what must stand in the request."},
        "only_if": told("From there too: values that must all match.", list_of(record({"path": PATH, "regex": TEXT}))),
    },
)
REVIEWER_RULE = record({"policy": TEXT, "quorum": COUNT, "exclude_user": FLAG}, {"names": TEXTS})
GRANT_TERMS = {"max_uses": COUNT, "ttl": told("Microseconds.", COUNT)}
METERS = ("steps", "spend", "tokens", "time", "blast", "irreversible", "depth")
