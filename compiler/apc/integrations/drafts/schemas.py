"""From a server's JSON Schema, in whatever dialect, to `args` that compile. What changes its meaning gets a note."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from apc.language.canonical import Json
from apc.language.schema_formats import is_hint
from apc.manifest.argument_schema import ArgumentSchema, ArgumentSchemaShape
from apc.manifest.diagnostics import Report, SourceFile
from apc.manifest.tree import parse

_ONE_SCHEMA = {
    *("additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then"),
    *("unevaluatedItems", "unevaluatedProperties"),
}
_LIST_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_MAP_OF_SCHEMAS = {"$defs", "definitions", "dependentSchemas", "patternProperties", "properties"}
_NUMBERS = {
    *("exclusiveMaximum", "exclusiveMinimum", "maxContains", "maxItems", "maxLength", "maxProperties", "maximum"),
    *("minContains", "minItems", "minLength", "minProperties", "minimum", "multipleOf"),
}
_ASSERTIONS = {
    *_NUMBERS,
    *("$anchor", "const", "dependentRequired", "enum", "format", "pattern", "required", "type", "uniqueItems"),
}
_PROSE = {
    *("$comment", "$id", "$schema", "contentEncoding", "contentMediaType", "default", "deprecated", "description"),
    *("example", "examples", "readOnly", "title", "writeOnly"),
}
# A looser schema under one of these would make the whole stricter.
_TURNED = {"not": ("not",), "if": ("if", "then", "else"), "oneOf": ("oneOf",)}


def to_args(schema: Any) -> tuple[Json | None, list[str]]:
    """The `args`, and notes for whoever reviews them."""
    if not isinstance(schema, dict):
        return None, ["it lists no schema, so any arguments pass; add `args`"]
    translation = _Translation(old_dialect="/draft-0" in str(schema.get("$schema")))
    args = translation.schema(schema, "")
    translation.drop_broken_references(args)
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
        self._old_dialect = old_dialect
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
        for key, value in _in_2020_12(source).items():
            losses = self._losses
            self._keyword(result, key, value, where)
            if key in _TURNED and self._losses > losses:
                loosened.append(key)
        for key in loosened:
            self._without(key, result, where)
        if self._old_dialect and "$ref" in result and result.keys() - {"$ref", "definitions", "$defs"}:
            self.notes.append(f"the keywords beside `$ref` at {where or '/'} count here, though not in its own dialect")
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
            if "$ref" in part and part["$ref"] not in anchors and id(_pointed_at(root, part["$ref"])) not in schemas:
                self._leave_out(f"`$ref: {part.pop('$ref')}`", where, "it leads out of the schema")


def _pointed_at(value: Any, reference: str) -> Any:
    start, *steps = unquote(reference).split("/")
    try:
        for step in steps:
            value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return value if start == "#" else None


def _in_2020_12(source: Json) -> Json:
    """One level of a schema, with the spellings of older drafts, OpenAPI and Gemini brought up to date."""
    schema = {key: _as_number(value) if key in _NUMBERS else value for key, value in source.items()}
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if "additionalItems" in schema:
            schema["items"] = schema.pop("additionalItems")
    if isinstance(schema.get("dependencies"), dict):
        for name, needs in schema.pop("dependencies").items():
            key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            schema[key] = {**schema[key], name: needs} if isinstance(schema.get(key), dict) else {name: needs}
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    if isinstance(schema.get("type"), str):
        schema["type"] = schema["type"].lower()
        if schema.pop("nullable", None) is True and schema["type"] != "null":
            schema["type"] = [schema["type"], "null"]
    if is_hint(str(schema.get("format")), schema.get("type")):
        del schema["format"]
    return schema


def _as_number(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
