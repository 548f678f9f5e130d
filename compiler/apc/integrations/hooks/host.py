"""What the hook does with an event: decide a call, or report its result, a prompt or the start of a conversation."""

import getpass
import hashlib
import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from apc.errors import Conflict
from apc.gate import Session
from apc.integrations import handover
from apc.integrations.hooks import known_stores, mentions, questions
from apc.integrations.hooks.calls import SHELL, Call
from apc.integrations.hooks.clients import CLIENTS
from apc.integrations.hooks.clients.base import permission, texts_in
from apc.integrations.hooks.events import Prompt, Start, ToolEvent
from apc.integrations.hooks.flags import Flags
from apc.integrations.hooks.gates import Gates, OpenGate
from apc.integrations.hooks.notes import Note
from apc.language.canonical import Json
from apc.language.text import printable
from apc.language.vocabulary import REQUIRE_APPROVAL, SENSITIVE_DATA
from apc.sidecar.decision import Decision

# A call that the user turns down at the client's own prompt never reports back.
_MOST_UNFINISHED = 10_000
_WAIT_SLICE_SECONDS = 1


class Caller(NamedTuple):
    """The process that the client has started for one event."""

    pid: int
    # How long its call may wait for a reviewer.
    wait: float
    may_wait: Callable[[], bool]


class _Admitted(NamedTuple):
    id: str | None
    # Where a line that may fetch began. Its result names the folder in which it ended.
    fetches_from: str | None


class Host:
    def __init__(self, flags: Flags, gates: Gates) -> None:
        self._flags, self._gates, self._client = flags, gates, CLIENTS[flags.client]
        self._lock = threading.Lock()
        self._unfinished: dict[str, list[_Admitted]] = {}
        # For each session that this sidecar has met, the calls with no result yet that may bring labels.
        self._reading: dict[str, set[str]] = {}

    def answer(self, content: bytes, caller: Caller) -> str:
        """What the hook prints. An admission prints nothing, since `allow` would skip the user's own prompts."""
        answer = None
        match self._client.read_event(content):
            case Start() as start:
                self._gates.current().conversations.start(start)
            case Prompt() as prompt:
                answer = self._take_prompt(prompt)
            case ToolEvent(stage="before") as event:
                answer = self._before(event, caller)
            case ToolEvent() as event:
                self._report(event)
        return json.dumps(answer) + "\n" if answer else ""

    def _before(self, event: ToolEvent, caller: Caller) -> Json | None:
        until = time.monotonic() + caller.wait if caller.wait else None
        self._asked(event).take()
        gate = self._gates.current()
        session = gate.conversations.session(event)
        if self._is_left_to_the_gateway(event, caller, gate, session):
            return None
        call = gate.calls(session).of(event)
        decision = self._decide(session, call)
        if gate.local and any(reason.code == "too_many_requests" for reason in decision.reasons):
            gate.local.make_room_for_requests(session.id)
            decision = self._decide(session, call)
        if decision.effect == REQUIRE_APPROVAL and until and self._is_answered(event, decision, until, caller.may_wait):
            gate = self._gates.current()
            session = gate.conversations.session(event)
            decision = self._decide(session, gate.calls(session).of(event))
        if decision:
            self._expect(event, call, decision)
            return None
        known_stores.note(self._flags)
        may_prompt = decision.effect == REQUIRE_APPROVAL and not until and self._client.shows_a_prompt(event)
        if may_prompt and gate.local and (request := gate.local.hand_over(decision.approval_id, self._user)):
            self._asked(event).write([decision.approval_id, call])
            return permission("ask", questions.in_a_prompt(decision, request, gate.local.explain(decision.id)))
        return self._held(decision, self._client.denial)

    def _is_left_to_the_gateway(self, event: ToolEvent, caller: Caller, gate: OpenGate, session: Session) -> bool:
        flags = self._flags
        if event.server != flags.gateway or gate.lists(session, event.tool):
            return False
        self._refresh_labels(session)
        known_stores.note(flags)
        policy = flags.manifests or flags.url
        return handover.announce(caller.pid, flags.agent, policy, session.id, flags.store, event.args)

    def _held(self, decision: Decision, refusal: Callable[[str], Json]) -> Json:
        if decision.effect != REQUIRE_APPROVAL:
            return refusal(decision.message)
        reason = questions.for_the_model(decision, is_remote=bool(self._flags.url))
        return refusal(reason) | {"systemMessage": questions.for_the_user(decision)}

    def _decide(self, session: Session, call: Call) -> Decision:
        self._refresh_labels(session)
        decision = session.decide(*call)
        if decision:
            with self._lock:
                self._reading[session.id].add(str(decision.id))
        return decision

    def _expect(self, event: ToolEvent, call: Call, decision: Decision) -> None:
        admitted = _Admitted(decision.id, call.facts["cwd"] if call.may_fetch else None)
        with self._lock:
            self._unfinished.setdefault(_call_key(event), []).append(admitted)
            if len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]

    def _refresh_labels(self, session: Session) -> None:
        """A hook cannot withhold a result, so the model may have seen that of any call whose report is missing."""
        with self._lock:
            asked = self._reading[session.id].copy() if session.id in self._reading else None
        if asked is None or asked:
            reading = session.refresh_labels(asked)
            with self._lock:
                known = self._reading.setdefault(session.id, set(reading))
                known -= (asked or set()).difference(reading)

    def _is_answered(self, event: ToolEvent, asked: Decision, until: float, may_wait: Callable[[], bool]) -> bool:
        """False too if the client has gone, so that no approval is spent on a call that will not run."""
        while (left := until - time.monotonic()) > 0 and may_wait():
            session = self._gates.current().conversations.session(event)
            if session.wait(asked.approval_id, min(left, _WAIT_SLICE_SECONDS)) != "pending":
                return may_wait()
        return False

    def _report(self, event: ToolEvent) -> None:
        gate = self._gates.current()
        session = gate.conversations.session(event)
        self._admit_if_answered(event, gate, session)
        key = _call_key(event)
        with self._lock:
            folder = self._unfinished[key][-1].fetches_from if key in self._unfinished else None
        if source := self._secret_in(event, gate, session, folder):
            session.record_exposure([SENSITIVE_DATA], f"a result of {printable(event.tool)} showed {printable(source)}")
        with self._lock:
            admitted = self._unfinished.pop(key, [])
            if admitted[1:]:
                self._unfinished[key] = admitted[:-1]
        if not admitted:
            # An earlier sidecar admitted it, or another hook has changed its input.
            self._refresh_labels(session)
            return
        if event.stage == "failed":
            session.record_failure(admitted[-1].id)
        else:
            is_a_success = event.stage == "succeeded"
            session.record_result(admitted[-1].id, event.output if is_a_success else None, succeeded=is_a_success)
        with self._lock:
            self._reading.get(session.id, set()).discard(str(admitted[-1].id))

    def _admit_if_answered(self, event: ToolEvent, gate: OpenGate, session: Session) -> None:
        """That a call which was put to the user has run is the only sign of their yes."""
        if not (asked := self._asked(event).take()) or not gate.local:
            return
        approval_id, call = asked
        # They may have answered it in a terminal as well.
        with suppress(Conflict):
            gate.local.approve(approval_id, self._user, f"Answered in {self._client.title}'s prompt.", grant=False)
        if decision := self._decide(session, Call(*call)):
            self._expect(event, Call(*call), decision)

    def _secret_in(self, event: ToolEvent, gate: OpenGate, session: Session, fetches_from: str | None) -> str | None:
        use = self._client.file_tools[event.tool].use if event.tool in self._client.file_tools else None
        # The client tells the hook more of an edited file than it tells the model.
        if use == "edit" or not gate.lists(session, SHELL):
            return None
        text = "\n".join(texts_in(event.output))
        may_quote = use == "search" or event.tool in self._client.shells
        source = gate.shown.value_in(text) or (gate.shown.line_in(text, event.cwd) if may_quote else None)
        is_from_git = event.tool in self._client.shells and re.search(r"\b(?:git|gh)\b", str(event.args.get("command")))
        if source or not is_from_git:
            return source
        again = (
            [] if fetches_from is None else gate.calls(session).of(replace(event, cwd=fetches_from)).facts["secrets"]
        )
        return gate.shown.committed_value_in(text) or next(iter(again), None)

    def _take_prompt(self, prompt: Prompt) -> Json | None:
        gate = self._gates.current()
        reads = mentions.reads_of(prompt, self._client, gate.files)
        exposures = mentions.exposures_of(prompt, gate.shown)
        # The reads of a fork that has no session yet cannot be decided, but a secret among them still counts.
        if gate.conversations.put_off(prompt, [*exposures, *mentions.secrets_among(reads, gate.files)]):
            return None
        session = gate.conversations.session(prompt)
        for read in reads.values():
            if not (decision := self._decide(session, gate.calls(session).of(read))):
                return self._held(decision, self._client.refusal_of_a_prompt)
        for properties, reason in exposures if gate.lists(session, SHELL) else ():
            session.record_exposure(properties, reason)
        if self._flags.user_turns and prompt.said.strip():
            session.add_request(prompt.said)
        return None

    @property
    def _user(self) -> str:
        return self._flags.user or getpass.getuser()

    def _asked(self, event: ToolEvent) -> Note:
        return Note("asked", self._flags.store, _call_key(event))


def _call_key(event: ToolEvent) -> str:
    """Some providers reuse a `tool_use_id`, and Gemini CLI has none, so it does not name a call alone."""
    call = [event.session_id, event.agent_id, event.tool_use_id, event.tool, event.args]
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()
