"""Reading a tool's `args`: a JSON Schema 2020-12 that is closed at the top and refers only to itself."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from apc.language import schema_patterns
from apc.language.canonical import canonical_json
from apc.language.schema_formats import CHECKED_FORMATS, is_hint
from apc.language.text import has_surrogate
from apc.language.time_budget import OutOfTime, TimeBudget
from apc.manifest import typos
from apc.manifest.diagnostics import Report, suggestion
from apc.manifest.scalars import to_json
from apc.manifest.shapes import Schema, Shape
from apc.manifest.tree import Entries, Items, Node, Scalar

_ONE_SCHEMA = {
    *("additionalProperties", "contains", "contentSchema", "else", "if", "items", "not", "propertyNames", "then"),
    *("unevaluatedItems", "unevaluatedProperties"),
}
_LIST_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_MAP_OF_SCHEMAS = {"$defs", "definitions", "dependentSchemas", "patternProperties", "properties"}
_ASSERTIONS = {
    *("$anchor", "$ref", "const", "dependentRequired", "enum", "exclusiveMaximum", "exclusiveMinimum", "maxContains"),
    *("maxItems", "maxLength", "maxProperties", "maximum", "minContains", "minItems", "minLength", "minProperties"),
    *("minimum", "multipleOf", "format", "pattern", "required", "type", "uniqueItems"),
}
_MEANINGFUL = _ONE_SCHEMA | _LIST_OF_SCHEMAS | _MAP_OF_SCHEMAS | _ASSERTIONS
_ANNOTATIONS = {
    *("$comment", "$id", "$schema", "contentEncoding", "contentMediaType", "default", "deprecated", "description"),
    *("examples", "readOnly", "title", "writeOnly"),
}
# Through these, a schema can declare top-level arguments outside its own `properties`.
_IN_PLACE = {"$ref", "allOf", "anyOf", "dependentSchemas", "else", "if", "oneOf", "then"}
_REPEATS_TOO_MUCH = "this pattern repeats too much"
_ADVICE = {
    "\\p{": "patterns have no \\p{...}; list the characters",
    _REPEATS_TOO_MUCH: "lower its counts, and use `minLength` for a long text",
}


@dataclass(frozen=True)
class ArgumentSchema:
    # Without annotations, so that rewording a description changes no digest.
    json_text: str
    names: frozenset[str] = field(compare=False)
    name_patterns: frozenset[str] = field(compare=False)

    @property
    def schema(self) -> Any:
        return json.loads(self.json_text)

    def declares(self, name: str) -> bool:
        budget = TimeBudget()
        try:
            return name in self.names or any(schema_patterns.search(p, name, budget) for p in self.name_patterns)
        except OutOfTime:
            return False  # A call with this argument would be denied too.

    def without_formats(self) -> Self:
        """What releases that did not check `format` made of the same text."""
        return replace(self, json_text=canonical_json(_without_formats(self.schema)))


class ArgumentSchemaShape(Shape):
    expected = "a JSON Schema"

    def read(self, node: Node, report: Report) -> ArgumentSchema | None:
        if not isinstance(node, Entries):
            self.mismatch(node, report, "write it as {required: [to], properties: {to: {type: string}}}")
            return None
        typos.check_value(node, report)
        if not _is_json(node, report):
            return None
        problems = _metaschema_problems(canonical_json(to_json(node)))
        for path, message in problems:
            advice = next((advice for sign, advice in _ADVICE.items() if sign in message), "follow JSON Schema 2020-12")
            report.error(descend(node, path).span, f"invalid JSON Schema: {message}", advice)
        if problems:
            return None
        references: list[Node] = []
        schema = _meaningful(node, report, references, top=True)
        for reference in references:
            if _resolve(schema, to_json(reference)) is None:
                advice = 'only local references work, as in "#/$defs/address"'
                report.error(reference.span, "this `$ref` points at nothing in this schema", advice)
        if not {"additionalProperties", "unevaluatedProperties"} & schema.keys():
            schema["unevaluatedProperties" if _IN_PLACE & schema.keys() else "additionalProperties"] = False
        parts = list(_top_level_parts(schema, schema, []))
        return ArgumentSchema(
            canonical_json(schema),
            names=frozenset(name for part in parts for name in part.get("properties", ())),
            name_patterns=frozenset(name for part in parts for name in part.get("patternProperties", ())),
        )

    def schema(self) -> Schema:
        return {"type": "object"}


def _is_json(node: Node, report: Report) -> bool:
    if isinstance(node, Scalar):
        value = to_json(node)
        if (isinstance(value, float) and not math.isfinite(value)) or has_surrogate(node.text):
            report.error(node.span, "JSON cannot hold this value", "write a finite number, or whole characters")
            return False
        return True
    children = node.items if isinstance(node, Items) else node.entries.values()
    return all([_is_json(child, report) for child in children])  # noqa: C419 (report every one)


@lru_cache(maxsize=4096)
def _metaschema_problems(json_text: str) -> list[tuple[tuple[str | int, ...], str]]:
    from jsonschema import Draft202012Validator, FormatChecker
    from jsonschema.exceptions import best_match

    formats = FormatChecker([])
    formats.checks("regex", ValueError)(_is_pattern)
    checker = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=formats)
    errors = (best_match([error]) or error for error in checker.iter_errors(json.loads(json_text)))
    return [(tuple(error.absolute_path), str(error.cause or error.message)) for error in errors]


def _is_pattern(value: object) -> bool:
    if not isinstance(value, str):
        return True
    if not schema_patterns.is_pattern(value):
        return False
    if schema_patterns.repeats_too_much(value):
        raise ValueError(_REPEATS_TOO_MUCH)
    return True


def descend(node: Node, path: tuple[Any, ...]) -> Node:
    for step in path:
        if not isinstance(node, Scalar):
            node = node.items[step] if isinstance(node, Items) else node.entries[step]
    return node


def _meaningful(node: Node, report: Report, references: list[Node], *, top: bool = False) -> Any:
    """The schema without its annotations. Each `$ref` is added to `references`."""
    if not isinstance(node, Entries):
        return to_json(node)
    schema: dict[str, Any] = {}
    for key, value in node.entries.items():
        if key in _ONE_SCHEMA:
            schema[key] = _meaningful(value, report, references)
        elif key in _LIST_OF_SCHEMAS and isinstance(value, Items):
            schema[key] = [_meaningful(item, report, references) for item in value.items]
        elif key in _MAP_OF_SCHEMAS and isinstance(value, Entries):
            schema[key] = {name: _meaningful(item, report, references) for name, item in value.entries.items()}
        elif key == "$ref":
            schema[key] = to_json(value)
            references.append(value)
        elif key == "format":
            schema |= _checked_format(value, to_json(node).get("type"), report)
        elif key in _ASSERTIONS:
            schema[key] = sorted(to_json(value)) if key == "required" else to_json(value)
        elif key == "$dynamicRef":
            report.error(key.span, "`$dynamicRef` is not supported", "use a local `$ref`")
        elif key not in _ANNOTATIONS and not key.startswith("x-"):
            # Vendors add keywords of their own further down, but at the top it is a mistake.
            advice = suggestion(key, _MEANINGFUL, "put arguments under `properties`, and start other keys with `x-`")
            (report.error if top else report.warn)(key.span, f"unknown JSON Schema keyword `{key}`", advice)
    return schema


def _checked_format(written: Node, stated_type: Any, report: Report) -> dict[str, str]:
    name = to_json(written)
    if name in CHECKED_FORMATS:
        return {"format": name}
    if not is_hint(name, stated_type):
        advice = suggestion(name, CHECKED_FORMATS, "say it with a `pattern` or an `enum`, or remove it")
        report.warn(written.span, f"the format `{name}` cannot be checked, so it refuses nothing", advice)
    return {}


def _without_formats(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    rest = {key: value for key, value in schema.items() if key != "format"}
    for key, value in rest.items():
        if key in _ONE_SCHEMA:
            rest[key] = _without_formats(value)
        elif key in _LIST_OF_SCHEMAS:
            rest[key] = list(map(_without_formats, value))
        elif key in _MAP_OF_SCHEMAS:
            rest[key] = {name: _without_formats(part) for name, part in value.items()}
    return rest


def _resolve(root: Any, reference: str) -> Any:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if not reference.startswith("#"):
        return None
    try:
        target = Registry().resolver_with_root(DRAFT202012.create_resource(root)).lookup(reference).contents
    except (Unresolvable, ValueError, TypeError):
        return None
    # A pointer can also lead into an `enum` or a `const`, which nothing has checked as a schema.
    parts = [root]
    for part in parts:
        if part is target:
            return target
        parts.extend(DRAFT202012.subresources_of(part))
    return None


def _top_level_parts(root: Any, part: Any, seen: list[Any]) -> Iterator[dict[str, Any]]:
    if not isinstance(part, dict) or any(part is other for other in seen):
        return
    seen.append(part)
    yield part
    for key in _IN_PLACE & part.keys():
        value = _resolve(root, part[key]) if key == "$ref" else part[key]
        children = value if key in _LIST_OF_SCHEMAS else value.values() if key in _MAP_OF_SCHEMAS else [value]
        for child in children:
            yield from _top_level_parts(root, child, seen)
