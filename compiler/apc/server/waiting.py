"""Hosts that wait for a reviewer. They hold no thread, and one look at the store serves them all."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from apc.errors import StoreError
from apc.sidecar.reviewing import approvals
from apc.sidecar.service import Sidecar


class Waiters:
    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._waiting: dict[asyncio.Event, str] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._stopping = False

    async def until_answered(self, approval_id: str, seconds: float) -> None:
        if self._stopping:
            return
        answered = asyncio.Event()
        self._waiting[answered] = approval_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(answered.wait(), seconds)
        finally:
            del self._waiting[answered]

    def stop(self) -> None:
        """Send everyone away with the status as it is, so that they ask another replica."""
        self._stopping = True
        for answered in self._waiting:
            answered.set()

    async def _watch(self) -> None:
        while self._waiting:
            watched = dict(self._waiting)
            with suppress(StoreError):
                pending = await run_in_threadpool(self._pending)
                for answered, approval_id in watched.items():
                    if approval_id not in pending:
                        answered.set()
            await asyncio.sleep(approvals.LOOK_AGAIN_SECONDS)

    def _pending(self) -> Collection[str]:
        with self._sidecar.store.read() as reader:
            return {request.id for request in approvals.waiting(reader, self._sidecar.clock())}
