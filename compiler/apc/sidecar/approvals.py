"""Approval requests: keeping them, and taking a reviewer's answer. Whether one suffices is OPA's call."""

import json
import secrets
from dataclasses import replace
from typing import Any

from apc.errors import Conflict, NotFound
from apc.language.units import MILLION
from apc.sidecar import evidence
from apc.sidecar.clock import show_time
from apc.sidecar.host_input import read_optional_text, read_text
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Approval

LAPSES_AFTER = 24 * 60 * 60 * MILLION
# These two are never stored: they follow from the time.
_STORED_AS = {"lapsed": "pending", "expired": "approved"}


def status_at(request: Approval, now: int) -> str:
    if request.status == "pending" and now >= request.requested_at + LAPSES_AFTER:
        return "lapsed"
    if request.status == "approved" and now >= request.reviewed_at + request.ttl:
        return "expired"
    return request.status


def to_input(request: Approval | None, *, rejected: bool, now: int) -> dict[str, Any]:
    if rejected or request is None or status_at(request, now) == "lapsed":
        return {"status": "rejected" if rejected else "none", "approved_at": 0, "shown": []}
    return {"status": request.status, "approved_at": request.reviewed_at, "shown": json.loads(request.shown)}


def new_id() -> str:
    return f"a_{secrets.token_hex(12)}"


def find(reader: Reader, approval_id: object) -> Approval:
    request = reader.approval(approval_id) if isinstance(approval_id, str) and approval_id.isascii() else None
    if request is None:
        raise NotFound(f"there is no approval request {approval_id!r}")
    return request


def review(writer: Writer, approval_id: object, status: str, *, reviewer: object, note: object, now: int) -> None:
    """Set a pending request to approved or rejected."""
    name, remark = read_text(reviewer, "the reviewer"), read_optional_text(note, "the note")
    request = find(writer, approval_id)
    if (found := status_at(request, now)) != "pending":
        raise Conflict(f"request {request.id} is {found}, so it can no longer be {status}")
    writer.save_approval(replace(request, status=status, reviewer=name, reviewed_at=now))
    writer.touch(request.session_id)
    fields = {"principal": request.principal_id, "approval": request.id, "status": status, "by": name, "note": remark}
    evidence.append(writer, request.session_id, "review", now, fields | {"shown": json.loads(request.shown)})


def listed(reader: Reader, status: str | None, now: int) -> list[dict[str, Any]]:
    stored = reader.approvals(status and _STORED_AS.get(status, status))
    return [describe(reader, request, now) for request in stored if status in (None, status_at(request, now))]


def describe(reader: Reader, request: Approval, now: int) -> dict[str, Any]:
    """A request as a reviewer sees it: the exact arguments, and every finding."""
    record = reader.record(request.decision_id)
    fields = record.fields if record else {}
    return {
        "id": request.id,
        "status": status_at(request, now),
        "session": request.session_id,
        "principal": request.principal_id,
        "chain": [hop["agent"] for hop in fields.get("chain", ())],
        "tool": fields.get("tool"),
        "args": (reader.payload(request.decision_id) or {}).get("args"),
        "resources": fields.get("resources", []),
        "reasons": fields.get("reasons", []),
        "decision": request.decision_id,
        "requested_at": show_time(request.requested_at),
        "reviewer": request.reviewer,
        "reviewed_at": show_time(request.reviewed_at) if request.reviewer else None,
    }
