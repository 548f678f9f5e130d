"""The threads of one session take turns. That only saves retries, so no thread waits for one that is stuck."""

import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from apc.language.forks import after_fork

# Less than a remote gate waits before it asks again.
_LONGEST_WAIT_SECONDS = 10


class _Queue:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.prompt_turns = 0

    def join(self, patience: float) -> bool:
        """Waits for as long as the queue moves. If all of a long one gave up, they would undo each other's work."""
        deadline, seen = time.monotonic() + _LONGEST_WAIT_SECONDS, self.prompt_turns
        while not self.lock.acquire(timeout=patience):
            if seen == self.prompt_turns or time.monotonic() > deadline:
                return False
            seen = self.prompt_turns
        return True


class Queues:
    def __init__(self) -> None:
        self._by_session: weakref.WeakValueDictionary[str, _Queue] = weakref.WeakValueDictionary()
        after_fork(self, lambda queues: queues._by_session.clear())

    @contextmanager
    def turn(self, session_id: str, patience: float) -> Iterator[None]:
        """A turn of over `patience` seconds counts as stuck."""
        queue = self._by_session.setdefault(session_id, _Queue())
        has_turn, started = queue.join(patience), time.monotonic()
        try:
            yield
        finally:
            if has_turn:
                queue.prompt_turns += time.monotonic() - started < patience
                queue.lock.release()
