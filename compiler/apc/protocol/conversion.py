"""From plain JSON to the types of the exchange."""

from collections.abc import Callable
from typing import Any

import msgspec


def converter(kind: Any) -> Callable[[object], Any]:
    """As `msgspec.convert`, which works a union out anew on every call unless it is the field of a struct."""
    holder: Any = msgspec.defstruct("Holder", [("value", kind)])
    return lambda value: msgspec.convert({"value": value}, holder).value
