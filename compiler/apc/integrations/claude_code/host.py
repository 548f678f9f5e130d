"""What the hook does with an event: decide a call, or report its result or the user's turn."""

import hashlib
import json
import shlex
import threading
import time
from collections.abc import Callable

from apc.gate import Session
from apc.integrations.claude_code.calls import arguments_and_facts
from apc.integrations.claude_code.events import BEFORE, FAILED, Event, Prompt, read_event
from apc.integrations.claude_code.flags import Flags
from apc.integrations.claude_code.gates import Gates
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.sidecar.decision import Decision

# A call that the user turns down at Claude Code's own prompt never reports back.
_MOST_UNFINISHED = 10_000
_WAIT_SLICE_SECONDS = 1


class Host:
    def __init__(self, flags: Flags, gates: Gates) -> None:
        self._flags, self._gates = flags, gates
        self._lock = threading.Lock()
        self._unfinished: dict[bytes, list[str | None]] = {}
        # For each session that this sidecar has met, the calls with no result yet that may bring labels.
        self._reading: dict[str, set[str]] = {}

    def answer(self, content: bytes, wait: float, may_wait: Callable[[], bool]) -> str:
        """What the hook prints. An admission prints nothing, since `allow` would skip the user's own prompts."""
        until = time.monotonic() + wait
        event = read_event(content)
        if event is None:
            return ""
        if isinstance(event, Prompt):
            if self._flags.user_turns and event.session_id.strip() and event.text.strip():
                self._gates.current().session(event.session_id).add_request(event.text)
            return ""
        if event.name != BEFORE:
            self._report(event)
            return ""
        decision = self._decide(event)
        if decision.effect == REQUIRE_APPROVAL and self._is_answered(event, decision, until, may_wait):
            decision = self._decide(event)
        if not decision:
            return self._denial(decision)
        with self._lock:
            self._unfinished.setdefault(_call_key(event), []).append(decision.id)
            if len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]
        return ""

    def _decide(self, event: Event) -> Decision:
        gate = self._gates.current()
        session = gate.session(event.session_id)
        self._refresh_labels(session)
        decision = session.decide(event.tool, *arguments_and_facts(event, gate.guarded))
        if decision:
            with self._lock:
                self._reading[session.id].add(str(decision.id))
        return decision

    def _refresh_labels(self, session: Session) -> None:
        """A hook cannot withhold a result, so the model may have seen that of any call whose report is missing."""
        with self._lock:
            asked = self._reading[session.id].copy() if session.id in self._reading else None
        if asked is None or asked:
            reading = session.refresh_labels(asked)
            with self._lock:
                known = self._reading.setdefault(session.id, set(reading))
                known -= (asked or set()).difference(reading)

    def _is_answered(self, event: Event, asked: Decision, until: float, may_wait: Callable[[], bool]) -> bool:
        """False too if the client has gone, so that no approval is spent on a call that will not run."""
        while (left := until - time.monotonic()) > 0 and may_wait():
            gate = self._gates.current()
            if gate.session(event.session_id).wait(asked.approval_id, min(left, _WAIT_SLICE_SECONDS)) != "pending":
                return may_wait()
        return False

    def _report(self, event: Event) -> None:
        key = _call_key(event)
        with self._lock:
            admitted = self._unfinished.pop(key, [])
            if admitted[1:]:
                self._unfinished[key] = admitted[:-1]
        gate = self._gates.current()
        session = gate.session(event.session_id)
        if not admitted:
            # An earlier sidecar admitted it, or another hook has changed its input.
            self._refresh_labels(session)
            return
        if event.name != FAILED:
            session.record_result(admitted[-1], event.result, succeeded=True)
        elif event.is_interrupt:
            session.record_result(admitted[-1], None)
        else:
            session.record_failure(admitted[-1])
        with self._lock:
            self._reading.get(session.id, set()).discard(str(admitted[-1]))

    def _denial(self, decision: Decision) -> str:
        """Never `ask`: some modes approve that unseen, and the call would run without entering the history."""
        reason, for_user = decision.message, {}
        if decision.effect == REQUIRE_APPROVAL:
            store = f" --store {shlex.quote(self._flags.store_file)}" if self._flags.store_file else ""
            command = f"`apc approvals approve {decision.approval_id}{store}`"
            where = "on the service's store, or on its review page" if self._flags.url else "in a terminal of their own"
            reason += f" The user can approve it with {command} {where}. Do not run that yourself."
            for_user = {"systemMessage": f"apc is holding a call. To let it run: {command}"}
        output = {"hookEventName": BEFORE, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return json.dumps({"hookSpecificOutput": output} | for_user) + "\n"


def _call_key(event: Event) -> bytes:
    """Some providers reuse a `tool_use_id`, so it does not name a call alone."""
    call = [event.session_id, event.agent_id, event.tool_use_id, event.tool, event.args]
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).digest()
