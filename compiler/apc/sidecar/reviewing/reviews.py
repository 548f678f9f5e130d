"""Taking a reviewer's answer.

A request carries the rules that OPA gave when it was opened, and OPA says whether an answer meets them. It holds the
reviewers against the policy again before it admits the call.
"""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from apc.errors import Conflict, Forbidden, StoreError
from apc.language.canonical import Json, canonical_json
from apc.sidecar.flows import exposures
from apc.sidecar.host_input import read_optional_text
from apc.sidecar.records import evidence
from apc.sidecar.reviewing import approvals, narrow_grants
from apc.sidecar.reviewing.people import Person, read_person
from apc.sidecar.reviewing.quorum import Count, Quorum
from apc.sidecar.stores.base import Reader, Store, Writer
from apc.sidecar.stores.rows import Approval

# Whether the reviewer chooses the grant, or the globs to which they narrow it.
Choice = bool | Sequence[str]


def approve(
    store: Store, quorum: Quorum, approval_id: object, *, reviewer: object, note: object, grant: Choice, now: int
) -> Json:
    """Add one reviewer's approval. The request stays pending until it has all that it needs."""
    person = read_person(reviewer)
    choice: Json = {"grant": grant}
    if not isinstance(grant, bool):
        choice = {"grant": True, "resources": narrow_grants.read_globs(grant)}

    def sign(count: Count) -> Json:
        with store.write() as writer:
            request = _signed(writer, count, approval_id, person, choice, now)
            return _record(writer, request, {"status": "approved"} | _by(person) | choice, note, now)

    return quorum.around(sign)


def hand_over(store: Store, quorum: Quorum, approval_id: object, *, reviewer: str, now: int) -> Json | None:
    """For a prompt that runs the call on this person's yes, before any approval can be recorded.

    Gives the request if their yes would be enough. The session then has the call's properties, whatever they answer.
    """

    def take_on(count: Count) -> Json | None:
        with store.write() as writer:
            try:
                request = _signed(writer, count, approval_id, Person(reviewer), {"grant": False}, now)
            except (Conflict, Forbidden):
                return None
            if request.status == "pending" or not (asked := writer.record(request.decision_id)):
                return None
            cause = {"reason": f"{reviewer} was asked in a prompt that runs the call on a yes", "decision": asked.id}
            exposures.record(writer, request.principal_id, asked.fields["call"]["properties"], cause, now=now)
            stored = approvals.find(writer, approval_id)
            writer.save_approval(replace(stored, terms=canonical_json(json.loads(stored.terms) | {"prompted": True})))
            return approvals.describe(writer, stored, now)

    return quorum.around(take_on)


def _signed(reader: Reader, count: Count, approval_id: object, person: Person, choice: Json, now: int) -> Approval:
    request = approvals.find(reader, approval_id)
    if (found := approvals.state_in_words(request, now)) != "pending":
        raise Conflict(f"request {request.id} is {found}, so it can no longer be approved")
    record = reader.record(request.decision_id)
    if record is None or reader.payload_text(record.id) is None or not evidence.payload_is_intact(reader, record):
        raise StoreError(f"request {request.id} no longer shows the call that was made; run `apc audit verify`")
    if choice["grant"] and not request.offers:
        raise Conflict(f"request {request.id} offers no grant: each policy that asks must list its class in `grants`")
    if "resources" in choice:
        narrow_grants.check(request.offers[0], record.fields["resources"], choice["resources"])
    signer = new_signer(request, person, reader.chain(request.session_id)[0].terms.get("user"), count)
    signers = [*request.signed_by, signer | choice]
    request = replace(request, signers=canonical_json(signers))
    if not count(request.reviewer_rules, signers).is_met:
        return request
    request = replace(request, status="approved", reviewer=person.name, reviewed_at=now)
    is_grant = all(each["grant"] for each in signers)
    return replace(request, status="granted", ttl=request.offers[0]["ttl"]) if is_grant else request


def reject(writer: Writer, approval_id: object, *, reviewer: object, note: object, now: int) -> Json:
    """Any reviewer may say no. A countdown can be cancelled for as long as its call has not been admitted."""
    person = read_person(reviewer)
    request = approvals.find(writer, approval_id)
    found = approvals.status_at(request, now)
    if request.status != "pending" or found not in ("pending", "approved"):
        state = approvals.state_in_words(request, now)
        raise Conflict(f"request {request.id} is {state}, so it can no longer be rejected")
    # OPA will no longer admit these on silence, so their hosts should ask again and not wait.
    for other in writer.open_approvals(request.session_id):
        if (
            other.status == "pending"
            and other.admits_at
            and other.tool_key == request.tool_key
            and other.id != request.id
        ):
            writer.save_approval(replace(other, status="superseded"))
    rejected = replace(request, status="rejected", reviewer=person.name, reviewed_at=now)
    return _record(writer, rejected, {"status": "rejected"} | _by(person), note, now)


def new_signer(request: Approval, person: Person, user: str | None, count: Count) -> Json:
    """Raises Forbidden or Conflict, with the reason, unless this person's approval would count."""
    name = person.name
    signer = {"name": name, "is_user": user is not None and person.has_name(user)} | person.details()
    if person.is_among(request.signed_by):
        raise Conflict(f"{name} has approved request {request.id} already; it needs someone else")
    rules = request.reviewer_rules
    if not count(rules, [*request.signed_by, signer]).last_counts:
        if signer["is_user"] and any(rule["exclude_user"] for rule in rules):
            raise Forbidden(f"{name} is this session's user, so someone else must approve")
        groups = sorted({group for rule in rules for group in rule.get("groups", ())})
        membership = f", and is not in the group {' or '.join(groups)}" if groups else ""
        raise Forbidden(f"{name} is not among the reviewers that {_policies(rules)} names{membership}")
    return signer


def _by(person: Person) -> Json:
    return {"by": person.name} | person.details()


def _policies(rules: Sequence[Json]) -> str:
    return " or ".join(rule["policy"].replace(":", " ", 1) for rule in rules)


def _record(writer: Writer, request: Approval, answer: Json, note: object, now: int) -> Json:
    fields = {
        "principal": request.principal_id,
        "approval": request.id,
        "shown": json.loads(request.shown),
        "note": read_optional_text(note, "the note"),
    }
    writer.save_approval(request)
    writer.touch(request.session_id)
    evidence.append(writer, request.session_id, "review", now, fields | answer)
    return approvals.describe(writer, request, now)
