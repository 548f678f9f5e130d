"""Results that do their reading after the function has returned: iterators, open files, coroutines and futures."""

import asyncio
import inspect
import operator
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from apc.decorator import threads
from apc.decorator.outputs import Output
from apc.sidecar.extract.strict_json import DEEPEST_LEVEL


def watched(result: Any, output: Output) -> Any:
    return _awaited(result, output) if inspect.iscoroutine(result) else _with_stand_ins(result, output, ())


async def _awaited(coroutine: Any, output: Output) -> Any:
    return watched(await output.awaited_from(lambda: coroutine), output)


def _with_stand_ins(value: Any, output: Output, within: tuple[int, ...]) -> Any:
    """The very same value, unless it is or holds something that reads later."""
    if isinstance(value, str | int | float) or len(within) > DEEPEST_LEVEL or id(value) in within:
        return value
    if type(value) in (list, tuple, dict):
        items = list(value.values() if isinstance(value, dict) else value)
        stand_ins = [_with_stand_ins(item, output, (*within, id(value))) for item in items]
        if all(map(operator.is_, stand_ins, items)):
            return value
        return type(value)(zip(value, stand_ins, strict=True) if isinstance(value, dict) else stand_ins)
    return _stand_in(value, output)


def _stand_in(value: Any, output: Output) -> Any:
    """What these give is only a part of the result, so it brings labels and vouches for nothing."""
    if isinstance(value, Future):
        following = Future[Any]()
        following.add_done_callback(lambda _: following.cancelled() and value.cancel())
        value.add_done_callback(partial(_pass_on, following, output))
        return following
    if isinstance(value, asyncio.Future):
        return value.get_loop().create_task(_watched_part(value, output))
    if inspect.iscoroutine(value):
        return _watched_part(value, output)
    if isinstance(value, Iterator):
        return _Stream(value, output)
    return _AsyncStream(value, output) if isinstance(value, AsyncIterator) else value


def _pass_on(following: Future[Any], output: Output, done: Future[Any]) -> None:
    # The host may have cancelled `following` meanwhile.
    with suppress(InvalidStateError):
        try:
            if done.cancelled():
                following.cancel()
                return
            output.refresh_labels(done.exception() or done.result())
            result = watched(done.result(), output)
        except BaseException as error:
            following.set_exception(error)
        else:
            following.set_result(result)


async def _watched_part(awaitable: Awaitable[Any], output: Output) -> Any:
    return watched(await _awaited_part(awaitable, output), output)


async def _awaited_part(awaitable: Awaitable[Any], output: Output) -> Any:
    part = None
    try:
        part = await awaitable
    finally:
        await threads.finish(partial(output.refresh_labels, part))
    return part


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
        return self._watched(await _awaited_part(awaitable, self._output))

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
