"""A JSON Schema validator that stops when its time is up.

It replaces each keyword of jsonschema's that runs a pattern in `re`, or that takes more than linear time by itself.
"""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from apc.language import schema_patterns
from apc.language.canonical import Json, canonical_json
from apc.language.time_budget import TimeBudget
from apc.sidecar.extract import schema_formats

Errors = Iterator[ValidationError]

_LONGEST_MESSAGE = 200


class _Check(NamedTuple):
    budget: TimeBudget
    resolver: Any


# The library gives a keyword no way to carry anything of its own.
_check: ContextVar[_Check] = ContextVar("check")


class Validator:
    def __init__(self, schema: Json) -> None:
        self._validator = _Validator(schema, registry=Registry())
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))

    def first_error(self, value: Any, budget: TimeBudget) -> ValidationError | None:
        """Raises OutOfTime, which no `not`, `oneOf` or `if` can take for a mismatch."""
        token = _check.set(_Check(budget, self._resolver))
        try:
            return next(self._validator.iter_errors(value), None)
        finally:
            _check.reset(token)


def _keywords(schema: Any) -> Iterable[tuple[str, Any]]:
    """The library calls this each time that it enters a part of the schema."""
    if check := _check.get(None):
        check.budget.check()
    return list(schema.items())


def _search(pattern: str, text: str) -> bool:
    return schema_patterns.search(pattern, text, _check.get().budget)


def _passes(validator: Any, value: Any, schema: Any) -> bool:
    return next(validator.descend(value, schema), None) is None


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Json) -> Errors:
    if isinstance(value, str) and not _search(pattern, value):
        yield ValidationError("no match")


def _format(_validator: Any, name: str, value: Any, _schema: Json) -> Errors:
    _check.get().budget.check()
    if not schema_formats.fits(name, value):
        yield ValidationError("another format")


def _unique_items(_validator: Any, wanted: bool, value: Any, _schema: Json) -> Errors:
    if wanted and isinstance(value, list) and len(set(map(canonical_json, value))) < len(value):
        yield ValidationError("a repeat")


def _multiple_of(validator: Any, step: float, value: Any, _schema: Json) -> Errors:
    # In binary floating point, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError("no multiple")


def _first_errors(validator: Any, branches: list[Any], value: Any) -> Iterator[ValidationError | None]:
    """The library would collect every error of each branch, and each would hold a copy of the value as text."""
    for index, branch in enumerate(branches):
        if error := next(validator.descend(value, branch, schema_path=index), None):
            error.message, error.args = error.message[:_LONGEST_MESSAGE], ()
        yield error


def _any_of(validator: Any, branches: list[Any], value: Any, _schema: Json) -> Errors:
    errors = []
    for error in _first_errors(validator, branches, value):
        if error is None:
            return
        errors.append(error)
    yield ValidationError("no branch", context=errors)


def _one_of(validator: Any, branches: list[Any], value: Any, _schema: Json) -> Errors:
    errors = list(filter(None, _first_errors(validator, branches, value)))
    if len(errors) != len(branches) - 1:
        yield ValidationError("not one branch", context=errors if len(errors) == len(branches) else ())


def _pattern_properties(validator: Any, parts: Json, value: Any, _schema: Json) -> Errors:
    for pattern, part in parts.items() if isinstance(value, dict) else ():
        for name, item in value.items():
            if _search(pattern, name):
                yield from validator.descend(item, part, path=name, schema_path=pattern)


def _declares(schema: Json, name: str) -> bool:
    return name in schema.get("properties", ()) or any(_search(p, name) for p in schema.get("patternProperties", ()))


def _others(validator: Any, part: Any, value: Any, places: Iterable[str | int]) -> Errors:
    """Where none may be, an error's message is the name or index of one."""
    for place in places:
        if part is False:
            yield ValidationError(str(place))
        else:
            yield from validator.descend(value[place], part, path=place)


def _additional_properties(validator: Any, part: Any, value: Any, schema: Json) -> Errors:
    if isinstance(value, dict) and part is not True:
        yield from _others(validator, part, value, (name for name in value if not _declares(schema, name)))


def _unevaluated_properties(validator: Any, part: Any, value: Any, schema: Json) -> Errors:
    if not isinstance(value, dict) or "additionalProperties" in schema:
        return
    below = list(_applied_in_place(validator, value, schema))
    if not any("additionalProperties" in each or "unevaluatedProperties" in each for each in below):
        others = (name for name in value if not any(_declares(each, name) for each in (schema, *below)))
        yield from _others(validator, part, value, others)


def _unevaluated_items(validator: Any, part: Any, value: Any, schema: Json) -> Errors:
    if not isinstance(value, list) or "items" in schema:
        return
    below = list(_applied_in_place(validator, value, schema))
    if not any("items" in each or "unevaluatedItems" in each for each in below):
        start = max(len(each.get("prefixItems", ())) for each in (schema, *below))
        sought = [each["contains"] for each in (schema, *below) if "contains" in each]
        others = (n for n in range(start, len(value)) if not any(_passes(validator, value[n], s) for s in sought))
        yield from _others(validator, part, value, others)


def _applied_in_place(validator: Any, value: Any, schema: Json) -> Iterator[Json]:
    """The parts of `schema`, at any depth, that apply to this very value, less the branches that it fails."""
    check = _check.get()
    check.budget.check()
    # If one of these fails then so does `schema`, whatever was evaluated.
    parts = [*schema.get("allOf", ()), *([check.resolver.lookup(schema["$ref"]).contents] if "$ref" in schema else ())]
    if isinstance(value, dict):
        parts += [part for name, part in schema.get("dependentSchemas", {}).items() if name in value]
    parts += [part for part in (*schema.get("anyOf", ()), *schema.get("oneOf", ())) if _passes(validator, value, part)]
    if "if" in schema:
        parts += map(schema.get, ("if", "then") if _passes(validator, value, schema["if"]) else ("else",))
    for part in parts:
        if isinstance(part, dict):
            yield part
            yield from _applied_in_place(validator, value, part)


_KEYWORDS: dict[str, Any] = {
    **Draft202012Validator.VALIDATORS,
    "additionalProperties": _additional_properties,
    "anyOf": _any_of,
    "format": _format,
    "multipleOf": _multiple_of,
    "oneOf": _one_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "unevaluatedItems": _unevaluated_items,
    "unevaluatedProperties": _unevaluated_properties,
    "uniqueItems": _unique_items,
}
_Validator: Any = validators.create(Draft202012Validator.META_SCHEMA, _KEYWORDS, applicable_validators=_keywords)
