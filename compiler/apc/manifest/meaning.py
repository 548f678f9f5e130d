"""What a manifest value means, apart from how it is written.

Digests are hashes of this, and live sessions are bound to them. Defaults are left out, so a key
that a later release adds changes no digest until someone uses it.
"""

import dataclasses
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from apc.language.canonical import canonical_json, sha256_hex
from apc.manifest.model import Approvals, Budgets, Delegation, Scope

# An empty one of these says nothing. An empty `properties` does: it turns the Rule of Two on.
_SECTIONS = (Approvals, Budgets, Delegation, Scope)


def fingerprint(value: Any, *, ordered: bool = False) -> str:
    return sha256_hex(canonical_json(meaning(value, ordered=ordered)))


def meaning(value: Any, *, ordered: bool = False) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return f"{abs(value).normalize():f}"
    if isinstance(value, tuple):
        items = [meaning(item) for item in value]
        return items if ordered else [item for _, item in sorted({canonical_json(i): i for i in items}.items())]
    if isinstance(value, Mapping):
        return {key: meaning(item) for key, item in value.items()}
    stated = {}
    for name, default, in_order in _fields(value.__class__):
        if (item := getattr(value, name)) != default:
            stated[name] = meaning(item, ordered=in_order)
            if isinstance(item, _SECTIONS) and not stated[name]:
                del stated[name]
    return stated


@cache
def _fields(kind: Any) -> list[tuple[str, Any, bool]]:
    return [
        (field.name, _default(field), field.metadata.get("ordered", False))
        for field in dataclasses.fields(kind)
        if field.compare
    ]


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
