"""Getting a call decided, with its facts and its approval, and reporting what it returned."""

import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync
from mcp import types

from apc.decorator.outputs import WITHHELD
from apc.errors import ApcError
from apc.gate import Gate, Session
from apc.integrations.mcp import results
from apc.integrations.mcp.callers import Caller
from apc.integrations.mcp.facts import FactSource
from apc.integrations.mcp.servers import cause_of
from apc.language.canonical import Json
from apc.language.text import printable, shortened
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.sidecar.decision import Decision
from apc.sidecar.reviewing.approvals import LOOK_AGAIN_SECONDS

log = logging.getLogger("apc")

T = TypeVar("T")

_NO_FACTS = (
    "nothing in the call needs correcting, since it is the host that could not look up the facts about it;"
    " try the same call later, or tell the user"
)
_LONGEST_QUESTION = 8000
_YES_OR_NO = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve this call", "default": False}},
    "required": ["approve"],
}


class Refused(ApcError):
    """The client gets this text in place of a result."""


@dataclass(frozen=True)
class Proposal:
    tool: str
    args: Json
    definition: Json | None = None
    # Why the gateway could not pass it on as it is.
    problem: str | None = None


@dataclass(frozen=True)
class AskedUser:
    """Whose answer an elicitation is, and the gate that takes it."""

    gate: Gate
    name: str | None


@dataclass(frozen=True)
class Admission:
    session: Session
    facts: FactSource | None = None
    facts_seconds: float = 5
    wait_seconds: float = 0
    user: AskedUser | None = None

    async def preview(self, tool: str, definition: Json | None = None) -> Decision:
        return await run_sync(lambda: self.session.check(tool, definition=definition))

    async def admit(self, caller: Caller, propose: Callable[[], Awaitable[Proposal]]) -> Decision:
        """Raises Refused unless the call may run now. After a wait, its definition and facts are looked up again."""
        proposal = await propose()
        decision = await self._decide(proposal)
        if decision.effect == REQUIRE_APPROVAL and await self._is_answered(caller, proposal, decision):
            decision = await self._decide(await propose())
        if not decision:
            raise Refused(decision.message)
        return decision

    async def reported(self, caller: Caller, decision: Decision, running: Awaitable[T]) -> T:
        """The client sees nothing of an outcome before the session has taken it in, be it an error."""
        caller.may_hear_server = partial(run_sync, self._refresh_labels, decision)
        result: object = None
        try:
            result = returned = await running
            return returned
        finally:
            with anyio.CancelScope(shield=True):
                await run_sync(self._record, decision, result)

    def _record(self, decision: Decision, result: object) -> None:
        """With no result, as when the server has died, the call may have had its effect."""
        try:
            if isinstance(result, types.CallToolResult) and result.is_error:
                self.session.record_failure(decision.id)
            else:
                self.session.record_result(
                    decision.id, results.value_of(result), succeeded=isinstance(result, types.CallToolResult)
                )
        except ApcError as error:
            log.warning("the result of %s could not be reported: %s", decision.id, cause_of(error))
            raise Refused(WITHHELD) from None

    def _refresh_labels(self, decision: Decision) -> bool:
        try:
            self.session.refresh_labels([str(decision.id)])
        except ApcError as error:
            log.warning("what the server said during %s is withheld: %s", decision.id, cause_of(error))
            return False
        return True

    async def _decide(self, call: Proposal) -> Decision:
        session, tool, args = self.session, call.tool, call.args
        facts, problem = None, call.problem
        if self.facts and not problem:
            try:
                with anyio.fail_after(self.facts_seconds):
                    facts = await self.facts(tool, args)
            except Exception as error:
                log.error("no facts for %s: %s", _shown(call.tool), cause_of(error))
                problem = _NO_FACTS
        if problem:
            decision = await run_sync(partial(session.refuse, tool, args, problem, definition=call.definition))
        else:
            decision = await run_sync(partial(session.decide, tool, args, facts, definition=call.definition))
        if not decision:
            codes = ", ".join(dict.fromkeys(reason.code for reason in decision.reasons))
            hint = f"; see `apc explain {decision.id}`" if decision.id else ""
            log.warning("%s: %s (%s)%s", _shown(call.tool), decision.effect, codes, hint)
        return decision

    async def _is_answered(self, caller: Caller, call: Proposal, decision: Decision) -> bool:
        if self.user:
            await _ask(self.user, caller, call, decision)
        deadline = anyio.current_time() + self.wait_seconds
        # Short looks leave no thread behind when the client cancels.
        while await self._is_pending(decision):
            if (left := deadline - anyio.current_time()) <= 0:
                return False
            await anyio.sleep(min(left, LOOK_AGAIN_SECONDS))
        return True

    async def _is_pending(self, decision: Decision) -> bool:
        try:
            return await run_sync(self.session.wait, decision.approval_id, 0) == "pending"
        except ApcError:
            return True


async def _ask(user: AskedUser, caller: Caller, call: Proposal, decision: Decision) -> None:
    """The answer is a review like any other, so the policy's reviewer rules apply."""
    arguments = json.dumps(call.args, indent=2, ensure_ascii=False).split("\n")
    reasons = [f"- {reason.code}: {reason.message}" for reason in decision.reasons if reason.effect == REQUIRE_APPROVAL]
    text = "\n".join(map(printable, [f"apc: approve this call of {call.tool}?", *reasons, *arguments]))
    if len(text) > _LONGEST_QUESTION:
        log.warning("request %s is too long to show in a dialog, and is left to a reviewer", decision.approval_id)
        return
    answer = await caller.ask(types.ElicitRequestFormParams(message=text, requested_schema=_YES_OR_NO))
    approves = (answer.content or {}).get("approve") if answer.action == "accept" else None
    try:
        if approves is True:
            await run_sync(user.gate.approve, decision.approval_id, user.name, "asked through the MCP client")
        elif approves is False or answer.action == "decline":
            await run_sync(user.gate.reject, decision.approval_id, user.name, "asked through the MCP client")
    except ApcError as error:
        log.warning("the user's answer to request %s does not count: %s", decision.approval_id, cause_of(error))


def _shown(tool: str) -> str:
    return shortened(printable(tool), 80)
