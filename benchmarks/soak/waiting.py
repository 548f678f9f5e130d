"""The soak waits for things to happen and not for time to pass, so a slow machine only makes it longer."""

import time
from collections.abc import Callable, Iterator

PATIENCE_SECONDS = 120


class Stalled(Exception):
    """Something that had to happen did not."""


def attempts(awaited: str, pause: float = 0.05) -> Iterator[int]:
    deadline, number = time.monotonic() + PATIENCE_SECONDS, 0
    while time.monotonic() < deadline:
        yield number
        number += 1
        time.sleep(pause)
    raise Stalled(f"waited {PATIENCE_SECONDS} s in vain for {awaited}")


def until(awaited: str, condition: Callable[[], object]) -> None:
    for _ in attempts(awaited):
        if condition():
            return
