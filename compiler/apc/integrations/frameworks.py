"""What the framework adapters share: finding a run's session, and showing a call that waits."""

import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from apc.async_gate import AsyncGate, AsyncSession
from apc.decorator.calls import FoundFacts, GuardedCall
from apc.errors import ApcError, InvalidInput
from apc.gate import Gate, Session
from apc.sidecar.decision import Decision
from apc.sidecar.extract.strict_json import read_object

log = logging.getLogger("apc")

SESSION_KEY = "apc_session"
# Takes the tool's name, its arguments and the run's context.
RunFacts = Callable[[str, dict[str, Any], Any], FoundFacts | Awaitable[FoundFacts]]


class Adapter:
    """Holds nothing of any run, so that conversations can share it."""

    def __init__(self, gate: Gate | AsyncGate, facts: RunFacts | None, unguarded: Collection[str]) -> None:
        self._gate = gate.sync if isinstance(gate, AsyncGate) else gate
        if not isinstance(self._gate, Gate):
            raise InvalidInput(
                f"an adapter takes a Gate or an AsyncGate; each run gives its session as `{SESSION_KEY}`"
            )
        self._facts = facts
        self._unguarded = {unguarded} if isinstance(unguarded, str) else set(unguarded)

    def call(self, tool: str, args: Mapping[str, Any] | str, context: object, config: object = None) -> GuardedCall:
        """May block, since it looks a session's id up."""
        find = self._facts
        facts = (lambda given: find(tool, given, context)) if find else None
        return GuardedCall(self._session(_named_in(context) or _named_in(config)), tool, args, facts)

    def add_request(self, text: str, context: object, config: object = None) -> None:
        """May block. A turn that is lost only vouches for nothing, so the run goes on."""
        session = self._session(_named_in(context) or _named_in(config))
        try:
            if isinstance(session, Session) and text.strip():
                session.add_request(text)
        except ApcError as error:
            log.warning("the user's turn vouches for nothing, since it was not taken in: %s", error)

    def refuse_unless_accepted(self, name: str, what: str) -> None:
        if name not in self._unguarded:
            raise InvalidInput(
                f"apc cannot decide the calls of {what}. Remove it, or accept that with `unguarded=[{name!r}]`"
            )

    def _session(self, given: object) -> "Session | _NoSession":
        if isinstance(given, AsyncSession):
            return given.sync
        if isinstance(given, Session):
            return given
        if not isinstance(given, str):
            return _NoSession(f"the run gives no session, or id of one, as `{SESSION_KEY}`")
        try:
            return self._gate.session(given)
        except ApcError as error:
            return _NoSession(f"the run's session could not be found ({type(error).__name__})")


def _named_in(holder: object) -> object:
    return holder.get(SESSION_KEY) if isinstance(holder, Mapping) else getattr(holder, SESSION_KEY, None)


class _NoSession:
    """Denies every call, so nothing waits and nothing has a result."""

    def __init__(self, cause: str) -> None:
        self._cause = cause

    def decide(self, tool: str, _args: object, _facts: object, **_more: object) -> Decision:
        log.error("denying %r, because %s", tool, self._cause)
        return self.check(tool, None, None)

    def check(self, _tool: str, _args: object, _facts: object, **_more: object) -> Decision:
        return Decision.failed("evidence_unavailable", self._cause)

    def wait(self, _approval_id: object, _timeout: float) -> str:
        raise InvalidInput(self._cause)

    def record_result(self, _decision_id: object, _value: object, **_more: object) -> None:
        raise InvalidInput(self._cause)

    def record_failure(self, _decision_id: object) -> None:
        raise InvalidInput(self._cause)

    def refresh_labels(self, _decision_ids: object) -> list[str]:
        raise InvalidInput(self._cause)


def approval_request(call: GuardedCall, decision: Decision) -> dict[str, Any]:
    """For the person who answers. It is plain JSON, so that a checkpoint can hold it."""
    return {
        "type": "apc_approval",
        "approval_id": decision.approval_id,
        "tool": call.tool,
        "args": read_object(call.args),
        "reasons": [reason.to_json() for reason in decision.reasons],
    }
