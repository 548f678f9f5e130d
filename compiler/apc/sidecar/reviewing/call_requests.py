"""The approval requests, rejections and grants that bear on one call, and what a verdict does to them."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from apc.language.canonical import Json, canonical_json
from apc.protocol import questions
from apc.protocol.verdicts import ApprovalAction, Deny, KeepRequest, OpenRequest, UseApproval, UseGrant, Verdict
from apc.sidecar.access.keys import Key
from apc.sidecar.extract.arguments import Call
from apc.sidecar.reviewing import approvals
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Approval


@dataclass
class CallRequests:
    call: Call
    snapshot: Snapshot
    key: Key
    # The id of the request in which a reviewer rejected this very call.
    rejection: str | None = field(default=None, init=False)
    approval: questions.Approval = field(default=approvals.NO_REQUEST, init=False)
    # The facts that the reviewer saw, where the stored request has no hash of them.
    shown_facts: Json | None = field(default=None, init=False)
    _own: Approval | None = field(default=None, init=False)
    _grants: list[Approval] = field(default_factory=list, init=False)

    def look_up(self, reader: Reader) -> None:
        snapshot, principal_id = self.snapshot, self.snapshot.chain[-1].id
        if not snapshot.has_requests:
            return
        rejections = reader.rejections(snapshot.session_id, self._tool_key())
        requests = reader.approvals_for_call(snapshot.session_id, self._call_key())
        if rejections:
            # A carry-over can change which arguments are ignored, and with them the call's key.
            exact_key = self._exact_key()
            requests += [request for request in rejections if request.exact_key == exact_key]
        self.rejection = next((request.id for request in requests if request.status == "rejected"), None)
        own = (request for request in requests if request.principal_id == principal_id and self._is_kept(request))
        self._own = next((request for request in own if request.status != "rejected"), None)
        self._grants = list(filter(self._is_kept, reader.grants(principal_id, snapshot.now)))
        if self._own and approvals.has_no_hash_of_facts(self._own):
            self.shown_facts = (reader.payload(self._own.decision_id) or {}).get("facts") or None
        held = approvals.REJECTED if self.rejection else approvals.to_input(self._own)
        self.approval = replace(held, tool_rejected=bool(rejections))

    @property
    def grants(self) -> list[questions.Grant]:
        return list(map(approvals.grant_input, self._grants))

    def relied_on(self, verdict: Verdict) -> str | None:
        """The id of the stored request that the verdict keeps or uses."""
        match _action_of(verdict):
            case UseGrant(grant=index):
                return self._grants[index].id
            case KeepRequest() | UseApproval() if self._own:
                return self._own.id
        return None

    def adds_to_backlog(self, verdict: Verdict) -> bool:
        """A request that takes the place of one that waits does not."""
        replaces = self._own and approvals.status_at(self._own, self.snapshot.now) == "pending"
        return isinstance(_action_of(verdict), OpenRequest) and not replaces

    def id_for(self, verdict: Verdict) -> str | None:
        return approvals.new_id() if isinstance(_action_of(verdict), OpenRequest) else self.relied_on(verdict)

    def commit(self, writer: Writer, verdict: Verdict, approval_id: str, record_id: str) -> None:
        action = _action_of(verdict)
        if self._own and not isinstance(action, KeepRequest):
            writer.save_approval(replace(self._own, status="used" if isinstance(action, UseApproval) else "superseded"))
        if isinstance(action, UseGrant):
            grant = self._grants[action.grant]
            is_spent = grant.uses + 1 >= grant.offers[0]["max_uses"]
            writer.save_approval(replace(grant, uses=grant.uses + 1, status="used" if is_spent else grant.status))
        if isinstance(action, OpenRequest):
            writer.save_approval(self._opened(action, approval_id, record_id))
            writer.touch(self.snapshot.session_id)

    def _is_kept(self, request: Approval) -> bool:
        return self.snapshot.carried_over is None or request.id in self.snapshot.carried_over

    def _opened(self, wanted: OpenRequest, approval_id: str, record_id: str) -> Approval:
        return Approval(
            id=approval_id,
            session_id=self.snapshot.session_id,
            principal_id=self.snapshot.chain[-1].id,
            call_key=self._call_key(),
            decision_id=record_id,
            shown=canonical_json(wanted.shown),
            ttl=wanted.ttl,
            requested_at=self.snapshot.now,
            tool_key=self._tool_key(),
            exact_key=self._exact_key(),
            admits_at=wanted.admits_at,
            terms=canonical_json({"reviewers": wanted.reviewers, "offers": wanted.offers, "basis": wanted.basis}),
        )

    def _call_key(self) -> str:
        # The digest at opening, so that a rejection outlasts a carry-over.
        call = [self.snapshot.terms["digest"], self.call.tool, self.call.effective_args]
        return self.key.sign("call", canonical_json(call))

    def _tool_key(self) -> str:
        return self.key.sign("tool", self.call.tool)

    def _exact_key(self) -> str:
        return self.key.sign("exact call", canonical_json([self.call.tool, self.call.args]))


def _action_of(verdict: Verdict) -> ApprovalAction | None:
    return None if isinstance(verdict, Deny) else verdict.approval
