"""Python values as the JSON that a policy reads."""

import dataclasses
import datetime
import inspect
import ipaddress
import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from apc.errors import InvalidInput
from apc.sidecar.extract.strict_json import DEEPEST_LEVEL

_AS_TEXT = (PurePath, UUID, ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network)


def by_name(bound: inspect.BoundArguments) -> dict[str, Any]:
    """`*args` is a list under its own name, and each of `**kwargs` stands by itself."""
    named: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        is_spread = bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        for key, item in value.items() if is_spread else [(name, value)]:
            if key in named:
                raise InvalidInput(f"two arguments are named `{key}`, so a policy could read only one of them")
            named[key] = item
    return named


def arguments_as_json(arguments: Mapping[str, Any]) -> Any:
    """What has no JSON form stays as it is, so that the call is denied with `invalid_arguments`."""
    return _convert(arguments, lambda leaf: leaf, ())


def result_as_json(result: object) -> Any:
    """What has no JSON form becomes null, which vouches for nothing."""
    return _convert(result, _result_leaf, ())


def with_plain_values(result: object) -> Any:
    """As `result_as_json`, but an object of an unknown class stays as it is."""
    return _convert(result, lambda leaf: _result_leaf(leaf) if isinstance(leaf, Decimal | float) else leaf, ())


def _result_leaf(value: object) -> object:
    if isinstance(value, Decimal):
        if value.is_finite() and abs(value) < 2**63 and value == int(value):
            return int(value)
        return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else str(value)
    return value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None


def _convert(value: object, leaf: Callable[[object], object], within: tuple[int, ...]) -> Any:
    if len(within) > DEEPEST_LEVEL or id(value) in within:
        return leaf(value)
    within, value = (*within, id(value)), _plain(value)
    if isinstance(value, Mapping):
        members = {_key(key): _convert(item, leaf, within) for key, item in value.items()}
        return members if len(members) == len(value) else leaf(value)
    if isinstance(value, list | tuple):
        return [_convert(item, leaf, within) for item in value]
    if isinstance(value, set | frozenset):
        # In a fixed order, so that an approval fits the same call in another process.
        return sorted((_convert(item, leaf, within) for item in value), key=repr)
    return leaf(value)


def _key(key: object) -> object:
    plain = _plain(key) if isinstance(key, (Enum, *_AS_TEXT)) else key
    return str(plain) if type(plain) is int else plain


def _plain(value: Any) -> object:
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, _AS_TEXT):
        return str(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return _plain_pydantic(value)


def _plain_pydantic(value: Any) -> object:
    """The fields themselves: `model_dump` may hide or rewrite what the tool will read."""
    pydantic = sys.modules.get("pydantic")
    if pydantic is None:
        return value
    if isinstance(value, pydantic.RootModel):
        return _plain(value.root)
    if isinstance(value, pydantic.BaseModel):
        return dict(iter(value))
    return str(value) if isinstance(value, pydantic.AnyUrl) else value
