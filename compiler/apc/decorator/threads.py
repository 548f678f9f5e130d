"""Using the blocking API from an event loop."""

import asyncio
import contextvars
import functools
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from apc.errors import InvalidInput, Unavailable

T = TypeVar("T")

# Not the loop's default pool, which the host's own tools may fill. Waiters have theirs, so they delay no decision.
_THREADS = {"calls": 32, "waiters": 4}
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


@functools.cache
def _pool(purpose: str, _process_id: int) -> ThreadPoolExecutor:
    """One for each process, since no thread survives a fork."""
    return ThreadPoolExecutor(_THREADS[purpose], f"apc-{purpose}")


def start(work: Callable[[], T], purpose: str = "calls") -> Future[T]:
    return _pool(purpose, os.getpid()).submit(contextvars.copy_context().run, work)


async def run(work: Callable[[], T]) -> T:
    """Cancelling drops work that has not begun. Work that has begun is completed."""
    return await asyncio.wrap_future(start(work))


async def finish(work: Callable[[], T]) -> T:
    """The work is done even if the caller is cancelled."""
    return await asyncio.shield(asyncio.wrap_future(start(work)))


def check_seconds(seconds: float, name: str) -> None:
    if math.isnan(seconds) or seconds < 0:
        raise InvalidInput(f"{name} must be a number of seconds from 0")


async def wait_while_pending(status_now: Callable[[], str], timeout: float) -> str:
    """Holds no thread between two looks, and outlasts a restart of the sidecar."""
    check_seconds(timeout, "timeout")
    deadline, pause = time.monotonic() + timeout, _FIRST_PAUSE_SECONDS
    while True:
        try:
            status = await asyncio.wrap_future(start(status_now, "waiters"))
            if status != "pending" or time.monotonic() >= deadline:
                return status
        except Unavailable:
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(min(pause, deadline - time.monotonic()))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
