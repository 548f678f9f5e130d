"""Time, as whole microseconds since the epoch."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from apc.language.units import MILLION

Clock = Callable[[], int]


def system_clock() -> int:
    return time.time_ns() // 1000


def show_time(microseconds: int) -> str:
    return datetime.fromtimestamp(microseconds // MILLION, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
