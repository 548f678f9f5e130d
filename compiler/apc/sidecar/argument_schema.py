"""Checking arguments against a tool's JSON Schema, with no network and no quoting of values."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from apc.language.canonical import canonical_json
from apc.language.text import printable, shortened

_ESCAPE_CLASS_OR_END = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)


@lru_cache(maxsize=1024)
def _ecma_regex(pattern: str) -> re.Pattern[str]:
    """As JSON Schema means it. In Python `$` would allow a final line break, and `\\d` any script's digits."""
    return re.compile(_ESCAPE_CLASS_OR_END.sub(lambda m: r"\Z" if m[0] == "$" else m[0], pattern), re.ASCII)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _ecma_regex(pattern).search(value):
        yield ValidationError("no match")


def _multiple_of(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[ValidationError]:
    # In binary floating point, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError("no multiple")


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {"pattern": _pattern, "multipleOf": _multiple_of}
)


class ArgumentSchema:
    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._validator = _Validator(schema, registry=Registry())

    def problem(self, args: Mapping[str, Any]) -> str | None:
        error = next(self._validator.iter_errors(args), None)
        return None if error is None else printable(_describe(best_match([error]) or error))


def _describe(error: Any) -> str:
    path = shortened(".".join(map(str, error.absolute_path)), 80)
    subject = f"the argument `{path}`" if path else "the arguments"
    if error.validator == "required":
        missing = next(name for name in error.validator_value if name not in error.instance)
        return f"`{missing}` is missing from {subject}"
    if error.validator == "additionalProperties" and "patternProperties" not in error.schema:
        extra = next(name for name in error.instance if name not in error.schema.get("properties", ()))
        return f"`{shortened(extra, 80)}` is not expected in {subject}"
    if error.validator is None:
        return f"the tool's schema rules out {subject}"
    return f"{subject} must meet `{error.validator}: {shortened(canonical_json(error.validator_value), 120)}`"
