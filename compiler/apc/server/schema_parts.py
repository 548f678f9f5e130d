"""Short ways to write the schemas of the HTTP API."""

from collections.abc import Iterable
from typing import Any

from apc.ir.reviews import ReviewerRule
from apc.language.units import UNBOUNDED
from apc.protocol.json_schema import schema_of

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


def one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def told(description: str, schema: Schema) -> Schema:
    return {"description": description} | schema


TEXTS = list_of(TEXT)
REVIEWER_RULE = schema_of(ReviewerRule)
