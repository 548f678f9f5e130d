"""The approval requests, rejections and grants that bear on one call, and what a verdict does to them."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from apc.language.canonical import Json, canonical_json
from apc.sidecar import approvals
from apc.sidecar.arguments import Call
from apc.sidecar.keys import Key
from apc.sidecar.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Approval
from apc.sidecar.verdicts import Verdict


@dataclass
class CallRequests:
    call: Call
    snapshot: Snapshot
    key: Key
    # The id of the request in which a reviewer rejected this very call.
    rejection: str | None = field(default=None, init=False)
    _own: Approval | None = field(default=None, init=False)
    _own_facts: Json | None = field(default=None, init=False)
    _grants: list[Approval] = field(default_factory=list, init=False)
    _is_tool_rejected: bool = field(default=False, init=False)

    def look_up(self, reader: Reader) -> None:
        snapshot, principal_id = self.snapshot, self.snapshot.chain[-1].id
        rejections = reader.rejections(snapshot.session_id, self._tool_key())
        requests = reader.approvals_for_call(snapshot.session_id, self._call_key())
        if rejections:
            self._is_tool_rejected = True
            # A replay can change which arguments are ignored, and with them the call's key.
            exact_key = self._exact_key()
            requests += [request for request in rejections if request.exact_key == exact_key]
        self.rejection = next((request.id for request in requests if request.status == "rejected"), None)
        if not snapshot.just_replayed:
            own = (request for request in requests if request.principal_id == principal_id)
            self._own = next((request for request in own if request.status != "rejected"), None)
            self._grants = reader.grants(principal_id, snapshot.now)
            if self._own and approvals.has_no_hash_of_facts(self._own):
                self._own_facts = (reader.payload(self._own.decision_id) or {}).get("facts")

    def to_input(self) -> Json:
        approval = approvals.to_input(self._own, rejected=bool(self.rejection), now=self.snapshot.now)
        approval["tool_rejected"] = self._is_tool_rejected
        facts = {"shown_facts": self._own_facts} if self._own_facts else {}
        return {"approval": approval, "grants": list(map(approvals.grant_input, self._grants))} | facts

    def relied_on(self, verdict: Verdict) -> str | None:
        """The id of the stored request that the verdict keeps or uses."""
        if verdict.approval.get("action") == "grant":
            return self._grants[verdict.approval["grant"]].id
        return self._own.id if self._own and verdict.approval.get("action") in ("keep", "use") else None

    def commit(self, writer: Writer, verdict: Verdict, approval_id: str, record_id: str) -> None:
        action = verdict.approval["action"]
        if self._own and action != "keep":
            writer.save_approval(replace(self._own, status="used" if action == "use" else "superseded"))
        if action == "grant":
            grant = self._grants[verdict.approval["grant"]]
            spent = grant.uses + 1 >= grant.offers[0]["max_uses"]
            writer.save_approval(replace(grant, uses=grant.uses + 1, status="used" if spent else grant.status))
        if action == "open":
            writer.save_approval(self._opened(verdict.approval, approval_id, record_id))
            writer.touch(self.snapshot.session_id)

    def _opened(self, wanted: Json, approval_id: str, record_id: str) -> Approval:
        return Approval(
            id=approval_id,
            session_id=self.snapshot.session_id,
            principal_id=self.snapshot.chain[-1].id,
            call_key=self._call_key(),
            decision_id=record_id,
            shown=canonical_json(wanted["shown"]),
            ttl=wanted["ttl"],
            requested_at=self.snapshot.now,
            tool_key=self._tool_key(),
            exact_key=self._exact_key(),
            admits_at=wanted["admits_at"],
            terms=canonical_json({key: wanted[key] for key in ("reviewers", "offers")}),
        )

    def _call_key(self) -> str:
        # The digest at opening, so that a rejection outlasts a replay.
        call = [self.snapshot.terms["digest"], self.call.tool, self.call.effective_args]
        return self.key.sign("call", canonical_json(call))

    def _tool_key(self) -> str:
        return self.key.sign("tool", self.call.tool)

    def _exact_key(self) -> str:
        return self.key.sign("exact call", canonical_json([self.call.tool, self.call.args]))
