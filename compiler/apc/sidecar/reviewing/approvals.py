"""Approval requests: their status, and how OPA and a reviewer see them. Whether one suffices is OPA's call."""

import json
import secrets
from collections.abc import Sequence

import msgspec

from apc.errors import NotFound
from apc.language.canonical import Json
from apc.language.units import MILLION, show_millionths
from apc.protocol import questions
from apc.sidecar.clock import show_time
from apc.sidecar.reviewing import narrow_grants, outcomes
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Approval

LAPSES_AFTER = 24 * 60 * 60 * MILLION
# How often a waiting host's request is looked up. Any process on the store may be the one that answers it.
LOOK_AGAIN_SECONDS = 0.2
NO_REQUEST = questions.Approval(0, (), (), "none", admits_at=0, tool_rejected=False, ends_at=0)
REJECTED = questions.Approval(0, (), (), "rejected", admits_at=0, tool_rejected=False)


def ends_at(request: Approval) -> int:
    """Of a request that is pending, approved or granted, by the times that OPA gave when it was opened."""
    if request.status != "pending":
        return request.reviewed_at + request.ttl
    return request.admits_at + request.ttl if request.admits_at else request.requested_at + LAPSES_AFTER


def status_at(request: Approval, now: int) -> str:
    """For people and waiting hosts. It has no part in a decision."""
    if request.status not in ("pending", "approved", "granted"):
        return request.status
    is_answered = request.status != "pending" or 0 < request.admits_at <= now
    if now < ends_at(request):
        return "approved" if is_answered else "pending"
    return "expired" if is_answered else "lapsed"


def state_in_words(request: Approval, now: int) -> str:
    """To follow "the request is". A countdown that has run out was approved by nobody."""
    status = status_at(request, now)
    return {"waited_out": "past its countdown", "ran": "used"}.get(outcomes.outcome_of(request, status), status)


def to_input(request: Approval | None) -> questions.Approval:
    """OPA is told of a request that has run out too, since that is for it to judge."""
    if request is None:
        return NO_REQUEST
    stated = {"status": request.status, "admits_at": request.admits_at, "tool_rejected": False}
    return msgspec.convert(stated | _answered(request), questions.Approval)


def has_no_hash_of_facts(request: Approval) -> bool:
    """A finding is stored as its policy, code and entry, and then that hash."""
    return all(len(finding) == 3 for finding in json.loads(request.shown))


def grant_input(grant: Approval) -> questions.Grant:
    narrowed = [narrow_grants.pattern(signer["resources"]) for signer in grant.signed_by if "resources" in signer]
    stated = {"class": grant.offers[0]["class"], "uses": grant.uses} | ({"resources": narrowed} if narrowed else {})
    return msgspec.convert(stated | _answered(grant), questions.Grant)


def _answered(request: Approval) -> Json:
    times = {"approved_at": request.reviewed_at, "ends_at": ends_at(request)}
    return times | {"shown": json.loads(request.shown), "reviewers": request.signed_by}


def new_id() -> str:
    return f"a_{secrets.token_hex(12)}"


def find(reader: Reader, approval_id: object) -> Approval:
    request = reader.approval(approval_id) if isinstance(approval_id, str) else None
    if request is None:
        raise NotFound(f"there is no approval request {approval_id!r}")
    return request


def find_own(reader: Reader, principal_id: str, approval_id: object) -> Approval:
    request = find(reader, approval_id)
    if request.principal_id != principal_id:
        raise NotFound(f"there is no approval request {approval_id!r}")
    return request


def waiting(reader: Reader, now: int) -> list[Approval]:
    return reader.waiting_approvals(requested_after=now - LAPSES_AFTER, now=now)


def describe(reader: Reader, request: Approval, now: int) -> Json:
    """A request as a reviewer sees it: the exact arguments, and every finding."""
    record = reader.record(request.decision_id)
    fields = record.fields if record else {}
    status = status_at(request, now)
    return {
        "id": request.id,
        "status": status,
        "outcome": outcomes.outcome_of(request, status),
        "summary": outcomes.summary(request, status),
        "session": request.session_id,
        "principal": request.principal_id,
        "chain": [hop["agent"] for hop in fields.get("chain", ())],
        "tool": fields.get("tool"),
        "args": (reader.payload(request.decision_id) or {}).get("args"),
        "resources": fields.get("resources", []),
        "reasons": fields.get("reasons", []),
        "decision": request.decision_id,
        "requested_at": show_time(request.requested_at),
        "admits_at": show_time(request.admits_at) if request.admits_at else None,
        "needs": request.reviewer_rules,
        "approved_by": [signer["name"] for signer in request.signed_by],
        "grant": _grant(request, status, fields.get("resources", [])),
        "reviewer": request.reviewer,
        "reviewed_at": show_time(request.reviewed_at) if request.reviewer else None,
    }


def _grant(request: Approval, status: str, resources: Sequence[str]) -> Json | None:
    is_made = outcomes.is_grant(request)
    choosers = request.signed_by if is_made or status == "pending" else []
    for offer in request.offers:
        return {
            "class": offer["class"],
            "max_uses": offer["max_uses"],
            "ttl_seconds": show_millionths(offer["ttl"]),
            "similar": narrow_grants.proposed(offer, resources),
            "chosen": is_made,
            "narrowed_to": [signer["resources"] for signer in choosers if "resources" in signer],
            "uses": request.uses,
        }
    return None
