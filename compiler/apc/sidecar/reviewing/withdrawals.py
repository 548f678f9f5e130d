"""Taking an approval back before it is used.

A withdrawal and an admission both hold the session and raise its version. So if the admission commits first, the
withdrawal finds the request used; and if not, OPA is asked again, and is told of no approval.
"""

from msgspec.structs import replace

from apc.errors import Conflict
from apc.language.canonical import Json, canonical_json
from apc.sidecar.host_input import read_optional_text
from apc.sidecar.records import evidence
from apc.sidecar.reviewing import approvals, outcomes
from apc.sidecar.reviewing.people import Person, read_person
from apc.sidecar.stores.base import Writer
from apc.sidecar.stores.rows import Approval


def withdraw(writer: Writer, approval_id: object, *, reviewer: object, note: object, now: int) -> Json:
    """Any reviewer may end an approval, or what is left of a grant. From a pending request, each takes their own."""
    person, said = read_person(reviewer), read_optional_text(note, "the note")
    request = approvals.find(writer, approval_id)
    if not can_withdraw(request, person, now):
        what_happened = outcomes.summary(request, approvals.status_at(request, now)).rstrip(".")
        raise Conflict(f"request {request.id} has no approval that {person.name} can withdraw. {what_happened}")
    if ends := request.status != "pending":
        request = replace(request, status="withdrawn", reviewer=person.name, reviewed_at=now)
    else:
        others = [signer for signer in request.signed_by if not person.is_among([signer])]
        request = replace(request, signers=canonical_json(others))
    writer.save_approval(request)
    writer.touch(request.session_id)
    fields = {"principal": request.principal_id, "approval": request.id, "status": "withdrawn", "ends_request": ends}
    answer = {"by": person.name, "note": said} | person.details()
    evidence.append(writer, request.session_id, "review", now, fields | answer)
    return approvals.describe(writer, request, now)


def can_withdraw(request: Approval, reviewer: Person, now: int) -> bool:
    status = approvals.status_at(request, now)
    if request.status == "pending":
        return status == "pending" and reviewer.is_among(request.signed_by)
    return status == "approved"
