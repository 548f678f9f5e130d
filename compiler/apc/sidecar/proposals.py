"""The two things that a principal can propose, each as a question for OPA and a change to the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW, DENY
from apc.sidecar import approvals, envelopes, evidence
from apc.sidecar.arguments import Call
from apc.sidecar.decision import Decision
from apc.sidecar.descriptions import Descriptions, Undescribed
from apc.sidecar.keys import Key
from apc.sidecar.stores.base import Store, Writer
from apc.sidecar.stores.rows import Approval, Principal
from apc.sidecar.verdicts import Verdict

Ask = Callable[[Json], Verdict]


@dataclass(frozen=True)
class Snapshot:
    """A session as one principal saw it. Any change that could alter a decision raises `version`."""

    chain: Sequence[Principal]
    state: Json
    version: int
    now: int

    @property
    def session_id(self) -> str:
        return self.chain[0].session_id

    @property
    def terms(self) -> Json:
        return self.chain[0].terms

    def to_input(self) -> Json:
        hops = [
            {"agent": hop.agent, "status": hop.status, "steps": hop.steps, "spend": hop.spend, "tokens": hop.tokens}
            | {key: hop.terms[key] for key in ("started_at", "blast_ceiling")}
            for hop in self.chain
        ]
        fixed = {key: self.terms[key] for key in ("digest", "context", "intent")}
        return fixed | {"now": self.now, "chain": hops, "state": self.state}


class Proposal(Protocol):
    def judge(self, snapshot: Snapshot, ask: Ask) -> Verdict:
        """Put the question to OPA. Raises OpaUnavailable."""

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Decision:
        """Record the verdict, and do what it calls for."""


@dataclass
class ProposedCall:
    parsed: Call
    key: Key
    store: Store
    descriptions: Descriptions
    _read: Call | None = field(default=None, init=False)
    _call_key: str = field(default="", init=False)
    _request: Approval | None = field(default=None, init=False)
    _rejection: str | None = field(default=None, init=False)

    def judge(self, snapshot: Snapshot, ask: Ask) -> Verdict:
        agents = tuple(hop.agent for hop in snapshot.chain)
        try:
            reader = self.descriptions.reader(snapshot.terms["digest"], agents, self.parsed.tool)
        except Undescribed:
            verdict = ask(self._question(snapshot, self._unread()))
            if verdict.effect != DENY or verdict.reasons[0]["code"] == "invalid_arguments":
                raise
            return verdict
        call = reader.read(self.parsed, snapshot.terms["context"]) if reader else self._unread()
        return ask(self._question(snapshot, call))

    def _unread(self) -> Call:
        """Where the arguments go unread, OPA is still asked, to name the reason, but can never admit the call."""
        return replace(self.parsed, problem=self.parsed.problem or "the loaded policy does not describe this tool")

    def _question(self, snapshot: Snapshot, call: Call) -> Json:
        self._read = call
        self._call_key = self.key.sign(
            "call", canonical_json([snapshot.terms["digest"], call.tool, call.effective_args])
        )
        with self.store.read() as reader:
            requests = reader.approvals_for_call(snapshot.session_id, self._call_key)
        self._rejection = next((request.id for request in requests if request.status == "rejected"), None)
        own = (request for request in requests if request.principal_id == snapshot.chain[-1].id)
        self._request = next((request for request in own if request.status != "rejected"), None)
        approval = approvals.to_input(self._request, rejected=bool(self._rejection), now=snapshot.now)
        return snapshot.to_input() | {"action": "call", "call": call.to_input(), "approval": approval}

    def preview(self, verdict: Verdict) -> Decision:
        return verdict.decision(None, self._held_request(verdict))

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Decision:
        call, action = self._read or self.parsed, verdict.approval.get("action")
        approval_id = approvals.new_id() if action == "open" else self._held_request(verdict)
        given = call.args if call.unparsed is None else call.unparsed
        fields = {
            "tool": call.tool,
            "resources": call.resources,
            "call": verdict.profile,
            "args_hash": self.key.sign("args", canonical_json(given)),
            "approval": approval_id,
            "rejection": self._rejection,
            "filled": _filled_steps(snapshot.state, verdict.state),
        }
        payload = None if verdict.effect == ALLOW else {"args": given, "facts": call.facts}
        record_id = _apply(writer, snapshot, verdict, "call", fields, payload)
        if self._request and action in ("use", "open"):
            writer.save_approval(replace(self._request, status="used" if action == "use" else "superseded"))
        if approval_id and action == "open":
            writer.save_approval(
                Approval(
                    id=approval_id,
                    session_id=snapshot.session_id,
                    principal_id=snapshot.chain[-1].id,
                    call_key=self._call_key,
                    decision_id=record_id,
                    shown=canonical_json(verdict.approval["shown"]),
                    ttl=verdict.approval["ttl"],
                    requested_at=snapshot.now,
                )
            )
            writer.touch(snapshot.session_id)
        return verdict.decision(record_id, approval_id)

    def _held_request(self, verdict: Verdict) -> str | None:
        return self._request.id if self._request and verdict.approval.get("action") in ("keep", "use") else None


@dataclass
class ProposedDelegation:
    agent: str
    key: Key
    started: Principal | None = field(default=None, init=False)

    def judge(self, snapshot: Snapshot, ask: Ask) -> Verdict:
        return ask(snapshot.to_input() | {"action": "delegate", "agent": self.agent})

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Decision:
        fields: Json = {"agent": self.agent}
        if verdict.effect == ALLOW:
            terms = {
                "agent": self.agent,
                "started_at": snapshot.now,
                "blast_ceiling": verdict.principal["blast_ceiling"],
            }
            self.started = envelopes.new_principal(self.key, terms, snapshot.chain[-1])
            writer.save_principal(self.started)
            fields |= {"started": self.started.id, **verdict.principal}
        return verdict.decision(_apply(writer, snapshot, verdict, "delegate", fields))


def _apply(writer: Writer, snapshot: Snapshot, verdict: Verdict, kind: str, fields: Json, payload: Any = None) -> str:
    session_id, chain, state = snapshot.session_id, snapshot.chain, snapshot.state
    if verdict.effect == ALLOW:
        state = verdict.state
        chain = [
            replace(hop, steps=to["steps"], spend=to["spend"]) for hop, to in zip(chain, verdict.usage, strict=True)
        ]
        for hop in chain:
            writer.save_principal(hop)
        writer.touch(session_id, canonical_json(state))
    for index in verdict.suspend:
        writer.save_principal(replace(chain[index], status="suspended"))
        writer.touch(session_id)
    common = {
        "effect": verdict.effect,
        "reasons": verdict.reasons,
        "principal": chain[-1].id,
        "digest": snapshot.terms.get("digest"),
        "chain": [
            {"id": hop.id, "agent": hop.agent, "steps": hop.steps, "spend": hop.spend, "tokens": hop.tokens}
            for hop in chain
        ],
        "damage": {key: state.get(key) for key in ("blast", "irreversible")},
        "suspended": [chain[index].id for index in verdict.suspend],
    }
    return evidence.append(writer, session_id, kind, snapshot.now, common | fields, payload).id


def _filled_steps(before: Json, after: Json) -> list[str]:
    """The sequences in which this call filled a step, so that an explanation can point back at it."""
    return sorted(key for key, cursor in after.get("cursors", {}).items() if cursor != before["cursors"].get(key))
