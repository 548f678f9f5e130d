"""Calling a tool."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from apc.language.canonical import Json, canonical_json
from apc.language.definitions import pin_of
from apc.language.vocabulary import ALLOW
from apc.sidecar import approvals
from apc.sidecar.arguments import Call
from apc.sidecar.call_requests import CallRequests
from apc.sidecar.decision import Decision, Outcome
from apc.sidecar.descriptions import Descriptions, Undescribed
from apc.sidecar.guards.measurements import Measurements
from apc.sidecar.keys import Key
from apc.sidecar.lookups import Lookups
from apc.sidecar.proposals.base import Proposal, apply, ask_undescribed
from apc.sidecar.snapshots import Ask, Snapshot
from apc.sidecar.stores.base import Store, Writer
from apc.sidecar.verdicts import Verdict


@dataclass
class ProposedCall(Proposal):
    parsed: Call
    key: Key
    store: Store
    descriptions: Descriptions
    _lookups: Lookups = field(init=False)
    # None if the call was denied before anything was looked up.
    _requests: CallRequests | None = field(default=None, init=False)
    _measurements: Measurements | None = field(default=None, init=False)
    _is_described: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self._lookups = Lookups(self.parsed)

    def judge(self, snapshot: Snapshot, ask: Ask) -> Verdict:
        try:
            description = self.descriptions.of(snapshot)
        except Undescribed as error:
            return ask_undescribed(ask, self._question(snapshot, self._unread()), error, "invalid_arguments")
        self._is_described = True
        reader = description.tools.get(self.parsed.tool)
        call = reader.read(self.parsed, snapshot.terms["context"]) if reader else self._unread()
        self._measurements = Measurements(description.guards, call, snapshot) if description.guards else None
        if self._measurements is None:
            return ask(self._question(snapshot, call))
        question = self._question(snapshot, self._measurements.call)
        return self._measurements.hidden_in_findings(ask(self._measurements.added_to(question)))

    def _unread(self) -> Call:
        """Where the arguments go unread, OPA is still asked, to name the reason, but can never admit the call."""
        return replace(self.parsed, problem=self.parsed.problem or "the loaded policy does not describe this tool")

    def _question(self, snapshot: Snapshot, call: Call) -> Json:
        self._lookups, self._requests = Lookups(call), CallRequests(call, snapshot, self.key)
        if snapshot.has_requests or call.values or call.reads or self._measurements:
            with self.store.read() as reader:
                self._requests.look_up(reader)
                self._lookups = Lookups.make(call, snapshot, reader, self.key)
                if self._measurements:
                    self._measurements.look_up(reader)
        proposed = call.to_input() | self._lookups.to_input()
        proposed["definition"] = pin_of(call.definition) if call.definition else ""
        proposed["salt"] = self.key.sign("facts", snapshot.session_id) if call.facts else ""
        return snapshot.to_input() | {"action": "call", "call": proposed} | self._requests.to_input()

    def is_current(self, writer: Writer, verdict: Verdict) -> bool:
        # A refusal adds to no count, so it need not wait for one to stand still.
        counts = self._measurements if verdict.effect == ALLOW or verdict.pause else None
        return self._lookups.are_current(writer) and (counts is None or counts.are_current(writer))

    def preview(self, verdict: Verdict) -> Decision:
        return verdict.decision(None, self._held_request(verdict))

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Outcome:
        call, action = self._lookups.call, verdict.approval.get("action")
        approval_id = approvals.new_id() if action == "open" else self._held_request(verdict)
        given = call.args if call.unparsed is None else call.unparsed
        fields = {
            "tool": call.tool,
            "resources": call.resources,
            "call": verdict.profile,
            "args_hash": self.key.sign("args", canonical_json(given)),
            "approval": approval_id,
            "rejection": self._requests and self._requests.rejection,
            "filled": _filled_steps(snapshot.state, verdict.state),
            **self._lookups.to_evidence(verdict),
        }
        payload = {"args": given, "facts": call.facts} | self._lookups.to_payload()
        if any(finding["code"] == "tool_changed" for finding in verdict.reasons):
            payload["definition"] = call.definition
        if self._measurements:
            fields, payload = self._measurements.hidden_in_record(fields, payload, verdict)
            fields |= self._measurements.to_evidence(verdict)
            self._measurements.commit(writer, verdict)
        # Without its policy, nothing says what a session with guard rails must not store.
        is_kept = self._is_described or not snapshot.is_guarded
        record_id = apply(writer, snapshot, verdict, "call", fields, payload if is_kept else None)
        self._lookups.commit(writer, snapshot, verdict, record_id)
        if self._requests and approval_id:
            self._requests.commit(writer, verdict, approval_id, record_id)
        return Outcome(verdict.decision(record_id, approval_id))

    def _held_request(self, verdict: Verdict) -> str | None:
        return self._requests.relied_on(verdict) if self._requests else None


def _filled_steps(before: Json, after: Json) -> list[str]:
    """The sequences in which this call filled a step, so that an explanation can point back at it."""
    if not after or after["cursors"] == before["cursors"]:
        return []
    return sorted(key for key, cursor in after["cursors"].items() if cursor != before["cursors"].get(key))
