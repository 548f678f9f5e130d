"""Reading values that two JSON parsers could not read differently."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from apc.language.text import has_surrogate
from apc.language.units import is_exact

LARGEST_BYTES = 1024 * 1024
DEEPEST_LEVEL = 32

# Asking for dict first spares the slow test of an abstract class.
_MAPPINGS = (dict, Mapping)
_CONTAINERS = (list, tuple, *_MAPPINGS)

_TOO_LARGE = "over 1 MiB of JSON"
_TOO_DEEP = f"nesting over {DEEPEST_LEVEL} levels deep"
_NOT_FINITE = "a number that is not finite"


class Unreadable(ValueError):
    """Says what was found, without quoting it."""


def read_object(value: object) -> dict[str, Any]:
    """A private copy of a mapping or of JSON text, with `20.0` as `20`. None is the empty object."""
    if value is None:
        return {}
    if isinstance(value, (str, bytes)):
        value = _parse(value)
    if not isinstance(value, _MAPPINGS):
        raise Unreadable("something other than a JSON object")
    copy: dict[str, Any] = _Copier().copy(value, 1)
    if len(msgspec.json.encode(copy)) > LARGEST_BYTES:
        raise Unreadable(_TOO_LARGE)
    return copy


def _parse(text: str | bytes) -> object:
    if len(text) > LARGEST_BYTES:
        raise Unreadable(_TOO_LARGE)
    try:
        return json.loads(
            text.decode() if isinstance(text, bytes) else text, object_pairs_hook=_without_repeats, parse_float=Decimal
        )
    except Unreadable:
        raise
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except (ValueError, ArithmeticError):
        raise Unreadable("text that is not valid JSON") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise Unreadable("a repeated key")
    return members


class _Copier:
    def __init__(self) -> None:
        # A low estimate, which stops a value that repeats itself long before it is all copied.
        self._size = -2

    def copy(self, value: object, level: int) -> Any:
        self._size += len(value) + 2 if isinstance(value, str) else 2
        if self._size > LARGEST_BYTES:
            raise Unreadable(_TOO_LARGE)
        if isinstance(value, str):
            if has_surrogate(value):
                raise Unreadable("a lone surrogate")
            return str.__str__(value)
        if isinstance(value, _CONTAINERS):
            if level > DEEPEST_LEVEL:
                raise Unreadable(_TOO_DEEP)
            if isinstance(value, _MAPPINGS):
                return self._members(value, level)
            return [self.copy(item, level + 1) for item in value]
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float | Decimal):
            return _number(value)
        raise Unreadable(f"a value of type {type(value).__name__}, which JSON does not have")

    def _members(self, mapping: Mapping[object, object], level: int) -> dict[str, object]:
        pairs = []
        for key, item in mapping.items():
            if not isinstance(key, str):
                raise Unreadable("a key that is not text")
            pairs.append((self.copy(key, level), self.copy(item, level + 1)))
        return _without_repeats(pairs)


def _number(value: int | float | Decimal) -> int | float:
    try:
        rounded = float(value)
    except (OverflowError, ValueError):
        raise Unreadable(_NOT_FINITE) from None
    if not math.isfinite(rounded):
        raise Unreadable(_NOT_FINITE)
    if isinstance(value, int):
        return int(value)
    exact = value if isinstance(value, Decimal) else Decimal(repr(rounded))
    if exact == int(exact):
        return int(exact)
    # 200.00000000000000001 must not pass for 200. A manifest's numbers are all that short, so others may round.
    if is_exact(shortest := Decimal(repr(rounded))) and shortest != exact:
        raise Unreadable("a number with more digits than can be compared")
    return rounded
