"""The parameters by which sessions and requests are searched."""

from collections.abc import Sequence

from apc.server.api.schemas import FILLED_TEXT, LIMIT
from apc.server.schema_parts import COUNT, Schema, one_of, told
from apc.sidecar import search

_TEXT = told("Exactly this, or anything that starts so if it ends in `*`.", FILLED_TEXT)
_TIME = told("An age such as 1h or 7d, or a date or time in ISO 8601, by default in UTC.", FILLED_TEXT)


def parameters(outcomes: Sequence[str], statuses: Sequence[str]) -> dict[str, Schema]:
    return {
        **dict.fromkeys(search.TEXTS, _TEXT),
        **dict.fromkeys(search.TIMES, _TIME),
        "outcome": one_of(outcomes),
        "status": one_of(statuses),
        "limit": LIMIT,
        "offset": COUNT | {"default": 0, "maximum": 10**9},
    }
