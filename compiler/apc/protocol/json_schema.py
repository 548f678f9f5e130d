"""Types as JSON Schemas of draft 7, which OPA's type checker reads.

msgspec's own schemas use $ref and anyOf. These spell everything out in a few keywords, so that a gateway in
another language can check them with a page of code.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import inspect as types

Schema = dict[str, Any]

_SCALARS = {types.StrType: "string", types.BoolType: "boolean", types.NoneType: "null", types.IntType: "integer"}


def schema_of(annotation: Any, stand_ins: Mapping[type, Schema] | None = None) -> Schema:
    """Inside the annotation, a class in `stand_ins` has the schema that is given there."""
    return _Writer(stand_ins or {}).write(types.type_info(annotation), is_top=True)


class _Writer:
    def __init__(self, stand_ins: Mapping[type, Schema]) -> None:
        self._stand_ins = stand_ins

    def write(self, kind: types.Type, *, is_top: bool = False) -> Schema:
        match kind:
            case types.Metadata():
                return self.write(kind.type) | (kind.extra_json_schema or {})
            case types.StructType(cls=cls) if cls in self._stand_ins and not is_top:
                return self._stand_ins[cls]
            case types.StructType():
                return self._record(kind)
            case types.UnionType():
                return self._union(kind.types)
            case types.LiteralType():
                return {"type": "string", "enum": list(kind.values)}
            case types.CollectionType():
                return _stated(type="array", items=self.write(kind.item_type), minItems=kind.min_length)
            case types.DictType():
                return _stated(type="object", additionalProperties=self.write(kind.value_type) or None)
            case types.IntType():
                return _stated(type="integer", minimum=kind.ge, maximum=kind.le)
            case types.AnyType():
                return {}
        return {"type": _SCALARS[type(kind)]}

    def _record(self, kind: types.StructType) -> Schema:
        tag = {kind.tag_field: {"type": "string", "enum": [kind.tag]}} if kind.tag_field else {}
        return _stated(
            description=" ".join(inspect.cleandoc(vars(kind.cls).get("__doc__") or "").split()) or None,
            type="object",
            properties=tag | {field.encode_name: self._field(field.type) for field in kind.fields},
            required=sorted([*tag, *(field.encode_name for field in kind.fields if field.required)]) or None,
            additionalProperties=False,
        )

    def _field(self, kind: types.Type) -> Schema:
        """A field that is None is left out, so it is never null."""
        if isinstance(kind, types.Metadata):
            return self._field(kind.type) | (kind.extra_json_schema or {})
        if isinstance(kind, types.UnionType) and kind.includes_none:
            return self._union([each for each in kind.types if not isinstance(each, types.NoneType)])
        return self.write(kind)

    def _union(self, members: Sequence[types.Type]) -> Schema:
        schemas = list(map(self.write, members))
        if len(schemas) == 1:
            return schemas[0]
        if all(type(member) in _SCALARS for member in members):
            return {"type": [schema["type"] for schema in schemas]}
        tags = {member.tag_field if isinstance(member, types.StructType) else None for member in members}
        tag = tags.pop()
        return (tag and not tags and _merged(schemas, tag)) or {"anyOf": schemas}


def _merged(records: Sequence[Schema], tag: str) -> Schema | None:
    """One record with the fields of all, which the tag makes required. None if two disagree about a field."""
    fields = {name: field for record in records for name, field in record["properties"].items() if name != tag}
    if any(fields.get(name, field) != field for record in records for name, field in record["properties"].items()):
        return None
    by_tag = {record["properties"][tag]["enum"][0]: record for record in records}
    always = set.intersection(*(set(record["required"]) for record in records))
    conditions: Schema = {}
    for value, record in by_tag.items():
        if needed := sorted(set(record["required"]) - always):
            otherwise = {"else": conditions} if conditions else {}
            conditions = {"if": {"properties": {tag: {"const": value}}}, "then": {"required": needed}} | otherwise
    meanings = " ".join(
        f"{value}: {record['description']}" for value, record in by_tag.items() if "description" in record
    )
    properties = {tag: _stated(description=meanings or None, type="string", enum=list(by_tag))} | fields
    return {
        "type": "object",
        "properties": properties,
        "required": sorted(always),
        "additionalProperties": False,
    } | conditions


def _stated(**keywords: Any) -> Schema:
    return {keyword: value for keyword, value in keywords.items() if value is not None}
