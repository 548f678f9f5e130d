"""One spelling of a JSON value, to hash or to compare."""

import hashlib
import json
from typing import Any

import msgspec

Json = dict[str, Any]


def _fields_of(value: object) -> Any:
    if not isinstance(value, msgspec.Struct):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return msgspec.to_builtins(value, enc_hook=str.__str__)


_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False, default=_fields_of
).encode


def canonical_json(value: Any) -> str:
    return _encode(value)


def sha256_hex(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
