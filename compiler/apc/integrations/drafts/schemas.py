"""From a server's JSON Schema, in whatever dialect, to `args` that compile. What changes its meaning gets a note."""

import json
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from apc.integrations.drafts.dialects import NUMBERS, as_one_schema, in_2020_12, may_be_null
from apc.language.canonical import Json
from apc.manifest.argument_schema import ArgumentSchema, ArgumentSchemaShape
from apc.manifest.diagnostics import Report, SourceFile
from apc.manifest.tree import parse

_ONE_SCHEMA = {
    *("additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then"),
    *("unevaluatedItems", "unevaluatedProperties"),
}
_LIST_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_MAP_OF_SCHEMAS = {"$defs", "definitions", "dependentSchemas", "patternProperties", "properties"}
_ASSERTIONS = {
    *NUMBERS,
    *("$anchor", "const", "dependentRequired", "enum", "format", "pattern", "required", "type", "uniqueItems"),
}
_PROSE = {
    *("$comment", "$id", "$schema", "contentEncoding", "contentMediaType", "default", "deprecated", "description"),
    *("discriminator", "example", "examples", "nullable", "propertyOrdering", "readOnly", "title", "writeOnly"),
}
# A looser schema under one of these would make the whole stricter.
_TURNED = {"not": ("not",), "if": ("if", "then", "else"), "oneOf": ("oneOf",)}


def to_args(listed: Any) -> tuple[Json | None, list[str]]:
    """The `args`, and notes for whoever reviews them."""
    schema = as_one_schema(listed)
    if not isinstance(schema, dict):
        return None, ["it lists no schema, so any arguments pass; add `args`"]
    translation = _Translation(old_dialect="/draft-0" in str(schema.get("$schema")))
    args = translation.schema(schema, "")
    translation.drop_broken_references(args)
    for part in translation.nullable:
        _admit_null(part)
    notes = list(dict.fromkeys(translation.notes))
    if args.get("type") == "object" and '"#"' not in json.dumps(args):
        del args["type"]  # arguments always are, unless a part refers back to the whole
    for name in args.get("required", ()):
        # The top level is closed, so a name that is only required could never be given.
        if "additionalProperties" not in args:
            args.setdefault("properties", {}).setdefault(name, {})
    if compiled(args) is None:
        names = args.get("properties", ())
        return {"properties": {name: {} for name in names}}, ["its schema cannot be used; only the names are checked"]
    if args.get("additionalProperties", args.get("unevaluatedProperties", False)) is not False:
        notes.append("it takes arguments that it does not name; remove `additionalProperties` to deny those")
    return args, notes


def compiled(args: Json) -> ArgumentSchema | None:
    """As the compiler reads them, or None if it would complain."""
    return _compiled(json.dumps(args))


@lru_cache(maxsize=4096)
def _compiled(text: str) -> ArgumentSchema | None:
    report = Report()
    nodes = parse(SourceFile("", "args.json", text), report)
    schema = ArgumentSchemaShape().read(nodes[0], report) if nodes else None
    return None if report.diagnostics else schema


class _Translation:
    def __init__(self, *, old_dialect: bool) -> None:
        self.notes: list[str] = []
        self.nullable: list[Any] = []
        self._old_dialect = old_dialect
        self._turns = 0
        self._losses = 0
        self._parts: list[tuple[Json, str]] = []

    def schema(self, source: Any, where: str) -> Any:
        if isinstance(source, bool):
            return source
        if not isinstance(source, dict):
            self._leave_out("the schema", where, "it cannot be read")
            return {}
        result: Json = {}
        loosened = []
        keywords, readings = in_2020_12(source)
        self.notes += [f"{reading} at {where or '/'}" for reading in readings]
        for key, value in keywords.items():
            losses = self._losses
            self._turns += key in _TURNED
            self._keyword(result, key, value, where)
            self._turns -= key in _TURNED
            if key in _TURNED and self._losses > losses:
                loosened.append(key)
        for key in loosened:
            self._without(key, result, where)
        if self._old_dialect and "$ref" in result and result.keys() - {"$ref", "definitions", "$defs"}:
            self.notes.append(f"the keywords beside `$ref` at {where or '/'} count here, though not in its own dialect")
        if where and may_be_null(source):
            self.nullable.append(result)
        # Models send null for an argument that they leave out, and a policy reads it so.
        if not self._turns:
            required = result.get("required", ())
            self.nullable += [part for name, part in result.get("properties", {}).items() if name not in required]
        self._parts.append((result, where))
        return result

    def _keyword(self, result: Json, key: str, value: Any, where: str) -> None:
        inside = f"{where}/{key}"
        if key in _ONE_SCHEMA:
            result[key] = self.schema(value, inside)
        elif key in _LIST_OF_SCHEMAS and isinstance(value, list) and value:
            result[key] = [self.schema(item, f"{inside}/{index}") for index, item in enumerate(value)]
        elif key in _MAP_OF_SCHEMAS and isinstance(value, dict):
            usable = [name for name in value if self._is_usable_name(key, name, inside)]
            result[key] = {name: self.schema(value[name], f"{inside}/{name}") for name in usable}
        elif (key == "$ref" and str(value).startswith("#")) or (key in _ASSERTIONS and compiled({key: value})):
            result[key] = value
        elif key in {"$ref", "$dynamicRef", *_ASSERTIONS, *_LIST_OF_SCHEMAS, *_MAP_OF_SCHEMAS}:
            self._leave_out(f"`{key}: {json.dumps(value)}`", where, "apc cannot check it")
        elif key not in _PROSE and not key.startswith("x-"):
            self.notes.append(f"left out `{key}` at {where or '/'}: apc does not check this keyword")

    def _is_usable_name(self, key: str, name: str, where: str) -> bool:
        usable = compiled({"pattern" if key == "patternProperties" else "const": name}) is not None
        if not usable:
            self._leave_out(f"`{name}`", where, "apc cannot check it")
        return usable

    def _without(self, key: str, result: Json, where: str) -> None:
        removed = [result.pop(name, None) for name in _TURNED[key]]
        if key == "oneOf" and removed[0] and "anyOf" not in result:
            result["anyOf"] = removed[0]
        self._leave_out(f"`{key}`", where, "it would refuse good calls without the part that is left out")

    def _leave_out(self, what: str, where: str, why: str) -> None:
        self._losses += 1
        self.notes.append(f"left out {what} at {where or '/'}: {why}")

    def drop_broken_references(self, root: Json) -> None:
        schemas = {id(part) for part, _ in self._parts}
        anchors = {f"#{part['$anchor']}" for part, _ in self._parts if "$anchor" in part}
        for part, where in self._parts:
            if "$ref" in part and part["$ref"] not in anchors and id(pointed_at(root, part["$ref"])) not in schemas:
                self._leave_out(f"`$ref: {part.pop('$ref')}`", where, "it leads out of the schema")


def pointed_at(value: Any, reference: str) -> Any:
    start, *steps = unquote(reference).split("/")
    try:
        for step in steps:
            value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return value if start == "#" else None


def _admit_null(schema: Any) -> None:
    """In place, and without moving a part that a `$ref` may point to."""
    if not isinstance(schema, dict):
        return
    if "anyOf" not in schema and (exact := {key: schema.pop(key) for key in ("$ref", "const") if key in schema}):
        schema["anyOf"] = [exact]
    if "type" in schema and "null" not in (types := _as_list(schema["type"])):
        schema["type"] = [*types, "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    for options in (schema[key] for key in ("anyOf", "oneOf") if key in schema):
        if not any(isinstance(option, dict) and "null" in _as_list(option.get("type")) for option in options):
            options.append({"type": "null"})
    for part in schema.get("allOf", ()):
        _admit_null(part)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
