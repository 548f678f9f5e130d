"""What can be read off a tool's `args` with certainty."""

from collections.abc import Iterator
from operator import ge, gt, le, lt
from typing import Any

from apc.analysis.calls.arguments import Value
from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, implies, not_, or_
from apc.language.canonical import Json, canonical_json
from apc.language.schema_paths import referred

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
BOUNDS = {"minimum": ge, "maximum": le, "exclusiveMinimum": gt, "exclusiveMaximum": lt}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# The meaning of these depends on what stands beside or elsewhere in the schema.
_ENTANGLED = ('"$ref"', '"unevaluated', '"patternProperties"', '"prefixItems"', '"if"', '"contains"')
_DEEPEST = 8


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
        return options_of(self.schema)

    @property
    def is_scalar(self) -> bool:
        return not self.may_be([]) if self.options is None else not any(isinstance(o, list) for o in self.options)

    @property
    def is_integer(self) -> bool:
        return types_of(self.schema) - {"null"} == {"integer"}

    def may_be(self, value: Any) -> bool:
        """Whether a value of this type, and if a number of this size, could pass. None is missing or null."""
        if value is None:
            listed = self.options is None or None in self.options
            return not self.is_required or (listed and "null" in types_of(self.schema))
        within = not is_number(value) or all(
            ok(value, self.schema[key]) for key, ok in BOUNDS.items() if key in self.schema
        )
        return within and type_of(value) in types_of(self.schema)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def options_of(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def types_of(schema: Json) -> set[str]:
    stated = schema.get("type", [*_TYPES.values(), "null"])
    types = {stated} if isinstance(stated, str) else set(stated)
    return types | {"integer"} if "number" in types else types


def type_of(value: Any) -> str:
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
    options = options_of(narrow)
    if key in ("enum", "const"):
        permitted = wide["enum"] if key == "enum" else [wide["const"]]
        return options is not None and set(map(canonical_json, options)) <= set(map(canonical_json, permitted))
    if key == "type":
        return (types_of(narrow) if options is None else set(map(type_of, options))) <= types_of(wide)
    if key == "required":
        return set(wide[key]) <= set(narrow.get(key, ()))
    if key == "items":
        return accepts_no_more(narrow.get(key), wide[key])
    if key in (*_LOWER, *_UPPER) and key in narrow:
        return bool(narrow[key] >= wide[key] if key in _LOWER else narrow[key] <= wide[key])
    return key in narrow and canonical_json(narrow[key]) == canonical_json(wide[key])


def meets(value: Value, schema: Any, whole: Json, depth: int = 0) -> Term:
    """True of every value that passes. It speaks only of the parts that something has asked about."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return schema is not False
    terms = list(_keywords(value, schema))
    for name, part in value.fields.items():
        own = Argument(schema, name)
        is_left_out = and_(not own.is_required, not_(part.is_present))
        terms.append(implies(value.kind.is_("object"), or_(is_left_out, meets(part, own.schema, whole, depth + 1))))
    for exists, item in value.items if value.has("items") and "prefixItems" not in schema else ():
        terms.append(implies(and_(value.kind.is_("array"), exists), meets(item, schema.get("items"), whole, depth + 1)))
    parts = [*schema.get("allOf", ()), *([referred(schema["$ref"], whole)] if "$ref" in schema else [])]
    terms += (meets(value, part, whole, depth + 1) for part in parts)
    for branches in (schema[key] for key in ("anyOf", "oneOf") if key in schema):
        terms.append(any_of(meets(value, branch, whole, depth + 1) for branch in branches))
    return all_of(terms)


def _keywords(value: Value, schema: Json) -> Iterator[Term]:
    types, is_a_number = types_of(schema), value.kind.is_("number")
    yield value.kind.among({"number" if name == "integer" else name for name in types})
    if "integer" in types and "number" not in types:
        yield implies(is_a_number, value.is_whole)
    if (options := options_of(schema)) is not None:
        yield any_of(map(value.is_constant, options))
    for key in (key for key in BOUNDS if key in schema):
        within = value.is_above if key in _LOWER else value.is_below
        yield implies(is_a_number, within(schema[key], strictly=key.startswith("exclusive")))
    for kind, unit in (("string", "Length"), ("array", "Items")) if value.has("length") else ():
        fewest, most = int(schema.get(f"min{unit}", 0)), schema.get(f"max{unit}")
        fits = and_(at_most(fewest, value.length), most is None or at_most(value.length, int(most)))
        yield implies(value.kind.is_(kind), fits)
