"""One call on its way to a tool: its facts and its decision."""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from apc.decorator import threads
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.sidecar.decision import Decision
from apc.sidecar.extract.strict_json import Unreadable, read_object

log = logging.getLogger("apc")

FoundFacts = Mapping[str, Any] | None
Facts = FoundFacts | Callable[[dict[str, Any]], FoundFacts | Awaitable[FoundFacts]]


class Deciding(Protocol):
    """As much of a Session as a guard uses."""

    def decide(self, tool: str, args: Any, facts: FoundFacts, /, *, definition: FoundFacts) -> Decision: ...

    def check(self, tool: str, args: Any, facts: FoundFacts, /, *, definition: FoundFacts) -> Decision: ...

    def wait(self, approval_id: str | None, timeout: float, /) -> str: ...

    def record_result(self, decision_id: str | None, value: Any, /, *, succeeded: bool) -> None: ...

    def record_failure(self, decision_id: str | None, /) -> None: ...

    def refresh_labels(self, decision_ids: Collection[str] | None, /) -> list[str]: ...


def asks(decision: Decision) -> bool:
    return decision.effect == REQUIRE_APPROVAL


@dataclass(frozen=True)
class GuardedCall:
    session: Deciding
    tool: str
    args: Mapping[str, Any] | str
    facts: Facts = None
    # As its server lists the tool, to hold against a pin.
    definition: Mapping[str, Any] | None = None

    def decide(self, wait: float = 0) -> Decision:
        """Only the last decision can be an allow, so a call that waited counts once."""
        deadline, decision = time.monotonic() + wait, self._ask()
        while asks(decision) and (left := deadline - time.monotonic()) > 0:
            if self.session.wait(decision.approval_id, left) == "pending":
                break
            decision = self._ask()
        return decision

    async def decide_async(self, wait: float = 0) -> Decision:
        deadline, decision = time.monotonic() + wait, await self._ask_async(self.session.decide)
        while asks(decision) and (left := deadline - time.monotonic()) > 0:
            if await threads.wait_while_pending(partial(self.session.wait, decision.approval_id, 0), left) == "pending":
                break
            decision = await self._ask_async(self.session.decide)
        return decision

    async def check_async(self) -> Decision:
        return await self._ask_async(self.session.check)

    def _ask(self) -> Decision:
        try:
            facts = self._facts()
            if inspect.iscoroutine(facts):
                facts.close()
                raise TypeError("async facts need an async tool")
        except Exception as error:
            return self._without_facts(error)
        return self.session.decide(self.tool, self.args, facts, definition=self.definition)

    async def _ask_async(self, ask: Callable[..., Decision]) -> Decision:
        try:
            facts = await asyncio.to_thread(self._facts) if callable(self.facts) else self.facts
            if inspect.isawaitable(facts):
                facts = await facts
        except Exception as error:
            return self._without_facts(error)
        return await threads.run(partial(ask, self.tool, self.args, facts, definition=self.definition))

    def _facts(self) -> Any:
        if not callable(self.facts):
            return self.facts
        try:
            own_copy = read_object(self.args)
        except Unreadable:
            return None  # The call is denied for its arguments.
        return self.facts(own_copy)

    def _without_facts(self, error: Exception) -> Decision:
        log.error("denying %r, because its facts could not be had", self.tool, exc_info=error)
        return Decision.failed("evidence_unavailable", f"the host's facts could not be had ({type(error).__name__})")
