"""Results that do their reading after the function has returned: iterators, open files, cursors and coroutines."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any

from apc.guarding import threads
from apc.guarding.outputs import Output


def watched(result: Any, output: Output) -> Any:
    if inspect.iscoroutine(result):
        return _awaited(result, output)
    if isinstance(result, Iterator):
        return _Stream(result, output)
    return _AsyncStream(result, output) if isinstance(result, AsyncIterator) else result


async def _awaited(coroutine: Any, output: Output) -> Any:
    return watched(await output.awaited_from(lambda: coroutine), output)


class _Proxy:
    """Stands in for its source, and refreshes the session's labels after each method."""

    def __init__(self, source: Any, output: Output) -> None:
        self._source, self._output = source, output

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` answers as it would for the source."""
        return type(self._source)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._source, name)
        return partial(self._step, member) if callable(member) else member

    def _step(self, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        part = None
        try:
            part = method(*args, **kwargs)
        finally:
            if not inspect.isawaitable(part):
                self._output.refresh_labels(part)
        return self._awaited_step(part) if inspect.isawaitable(part) else self._watched(part)

    async def _awaited_step(self, awaitable: Any) -> Any:
        part = None
        try:
            part = await awaitable
        finally:
            await threads.finish(partial(self._output.refresh_labels, part))
        return self._watched(part)

    def _watched(self, part: Any) -> Any:
        return self if part is self._source else watched(part, self._output)


class _Stream(_Proxy):
    def __iter__(self) -> "_Stream":
        return self

    def __next__(self) -> Any:
        return self._step(next, self._source)

    def __enter__(self) -> Any:
        return self._step(self._source.__enter__)

    def __exit__(self, *exception: object) -> Any:
        return self._source.__exit__(*exception)


class _AsyncStream(_Proxy):
    def __aiter__(self) -> "_AsyncStream":
        return self

    def __anext__(self) -> Any:
        return self._step(anext, self._source)

    def __aenter__(self) -> Any:
        return self._step(self._source.__aenter__)

    def __aexit__(self, *exception: object) -> Any:
        return self._source.__aexit__(*exception)
