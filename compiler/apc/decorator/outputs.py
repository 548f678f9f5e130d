"""What an allowed call puts out. The host gets none of it before the session has the labels of what the call read."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from apc.decorator import threads
from apc.decorator.calls import Deciding
from apc.decorator.values import result_as_json
from apc.errors import Unavailable

log = logging.getLogger("apc")

T = TypeVar("T")

WITHHELD = "This call ran, but its result could not be recorded and is withheld. Tell the user."
# Stands for the result of a call that has more output to come.
UNFINISHED = object()
FAILED = object()
# The call may or may not have had its effect.
UNKNOWN = object()


class ResultWithheld(Unavailable):
    """The tool has run, but the session could not take its output in. `result` is for the host, never the model."""

    result: object = None


def ending_for(error: BaseException) -> object:
    """A call that was cancelled or timed out may still have had its effect. HTTP libraries share no class for that."""
    timed_out = any("timeout" in kind.__name__.lower() for kind in type(error).__mro__)
    return FAILED if isinstance(error, Exception) and not timed_out else UNKNOWN


class Output:
    def __init__(self, session: Deciding, tool: str, decision_id: str | None) -> None:
        """Without `decision_id` nothing is vouched for, and the labels of all calls with no result are taken on."""
        self._session, self._tool, self._decision_id = session, tool, decision_id
        self._may_read = True

    def returned_by(self, run: Callable[[], T], value_of: Callable[[T], object] = lambda result: result) -> T:
        """An exception is output too, since its text may go to the model."""
        try:
            result = run()
        except BaseException as error:
            self._report_failure(error)
            raise
        self.report(value_of(result))
        return result

    async def awaited_from(
        self, run: Callable[[], Awaitable[T]], value_of: Callable[[T], object] = lambda result: result
    ) -> T:
        try:
            result = await run()
        except GeneratorExit:  # A coroutine that is being destroyed cannot wait.
            raise
        except BaseException as error:
            await threads.finish(partial(self._report_failure, error))
            raise
        await self.report_async(value_of(result))
        return result

    def report(self, result: object) -> None:
        """Raises ResultWithheld."""
        if self._decision_id and result is not UNFINISHED:
            try:
                return self._record(result)
            except Exception as error:
                log.error("the result of %r was not recorded, so it vouches for nothing: %s", self._tool, error)
        return self.refresh_labels(None if result is FAILED or result is UNKNOWN else result)

    async def report_async(self, result: object) -> None:
        await threads.finish(partial(self.report, result))

    def refresh_labels(self, part: Any) -> None:
        """Before a part of the output is passed on. Raises ResultWithheld."""
        if not self._may_read:
            return
        try:
            self._may_read = bool(self._session.refresh_labels([self._decision_id] if self._decision_id else None))
        except Exception as error:
            log.error("withholding the output of %r, since the session may lack its labels: %s", self._tool, error)
            withheld = ResultWithheld(WITHHELD)
            withheld.result = part
            # Without a cause, since a traceback would quote the tool's own exception.
            raise withheld from None

    def _record(self, result: object) -> None:
        if result is FAILED:
            self._session.record_failure(self._decision_id)
        else:
            is_over = result is not UNKNOWN and not isinstance(result, Awaitable | Future | Iterator | AsyncIterator)
            self._session.record_result(self._decision_id, result_as_json(result), succeeded=is_over)

    def _report_failure(self, error: BaseException) -> None:
        try:
            self.report(ending_for(error))
        except ResultWithheld as withheld:
            # A cancellation or an interrupt from the keyboard carries no output, and has to go on.
            if isinstance(error, Exception):
                withheld.result = error
                raise
