"""One spelling of a JSON value, to hash or to compare."""

import hashlib
import json
from typing import Any

Json = dict[str, Any]

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False).encode


def canonical_json(value: Any) -> str:
    return _encode(value)


def sha256_hex(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
