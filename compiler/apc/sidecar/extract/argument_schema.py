"""Checking arguments against a tool's JSON Schema, with no network and no quoting of values."""

from typing import Any

from jsonschema.exceptions import best_match

from apc.ir.node import encode
from apc.language.canonical import Json, canonical_json
from apc.language.text import printable, shortened
from apc.language.time_budget import OutOfTime, TimeBudget
from apc.sidecar.extract.schema_keywords import Validator

# A check gets two seconds of processor time, and one more for each this many characters of JSON.
_CHARACTERS_A_SECOND = 50_000
TOO_SLOW = "the arguments take too long to check against the tool's schema; send shorter or simpler ones"


class ArgumentSchema:
    def __init__(self, schema: Json) -> None:
        self._validator = Validator(schema)

    def problem(self, args: Any) -> str | None:
        try:
            error = self._validator.first_error(args, TimeBudget(2 + len(encode(args)) / _CHARACTERS_A_SECOND))
        except OutOfTime:
            return TOO_SLOW
        return None if error is None else printable(_describe(best_match([error]) or error))


def _describe(error: Any) -> str:
    path = shortened(".".join(map(str, error.absolute_path)), 80)
    subject = f"the argument `{path}`" if path else "the arguments"
    if error.validator == "required":
        missing = next(name for name in error.validator_value if name not in error.instance)
        return f"`{missing}` is missing from {subject}"
    if error.validator in ("additionalProperties", "unevaluatedProperties"):
        return f"`{shortened(error.message, 80)}` is not expected in {subject}"
    if error.validator is None:
        return f"the tool's schema rules out {subject}"
    return f"{subject} must meet `{error.validator}: {shortened(canonical_json(error.validator_value), 120)}`"
