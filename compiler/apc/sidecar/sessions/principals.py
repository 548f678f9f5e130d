"""What hosts and operators do to a principal that needs no decision: charge it, stop it, let it go on."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from apc.errors import NotFound, StoreError
from apc.language.units import UNBOUNDED, show_millionths
from apc.sidecar.clock import show_time
from apc.sidecar.guard_rails.spend import add as add_to_lifetime
from apc.sidecar.host_input import read_optional_text
from apc.sidecar.records import evidence
from apc.sidecar.records.erased import WHAT_HAPPENED
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.queries.sql import is_id
from apc.sidecar.stores.rows import Principal

# For each action: the status that it sets, and those that it replaces. Closing and revoking are for good.
_CHANGES = {
    "close": ("closed", ("active", "suspended", "revoked")),
    "revoke": ("revoked", ("active", "suspended")),
    "resume": ("active", ("suspended",)),
}


def chain_of(reader: Reader, principal_id: object) -> list[Principal]:
    chain = reader.chain(principal_id) if isinstance(principal_id, str) else []
    if chain:
        return chain
    if is_id(principal_id) and (head := reader.find_head(str(principal_id))) and head.erased_by:
        raise NotFound(f"the session {principal_id} {WHAT_HAPPENED}")
    raise NotFound(f"there is no session {principal_id!r}")


def change_status(writer: Writer, principal_id: object, action: str, *, by: object, now: int) -> bool:
    """Close, revoke or resume. False if the principal's status left nothing to do."""
    operator = read_optional_text(by, "the operator")
    principal = chain_of(writer, principal_id)[-1]
    status, replaces = _CHANGES[action]
    if principal.status not in replaces:
        return False
    writer.save_principal(replace(principal, status=status))
    writer.touch(principal.session_id)
    # Nothing could come of these any more, so they leave the reviewers' queue and their hosts stop waiting.
    for request in writer.open_approvals(principal.session_id) if action != "resume" else ():
        if any(hop.id == principal.id for hop in writer.chain(request.principal_id)):
            writer.save_approval(replace(request, status="lapsed"))
    evidence.append(writer, principal.session_id, action, now, {"principal": principal.id, "by": operator})
    return True


def charge(writer: Writer, principal_id: object, *, tokens: int, spend: int, now: int) -> None:
    """What was spent counts even if the principal has been stopped since."""
    chain = chain_of(writer, principal_id)
    for hop in chain:
        writer.save_principal(
            replace(hop, tokens=min(hop.tokens + tokens, UNBOUNDED), spend=min(hop.spend + spend, UNBOUNDED))
        )
    writer.touch(chain[0].id)
    if chain[0].is_guarded:
        add_to_lifetime(writer, (hop.agent for hop in chain), spend)
    evidence.append(
        writer,
        chain[0].id,
        "charge",
        now,
        {"principal": chain[-1].id, "charged": [hop.id for hop in chain], "tokens": tokens, "spend": spend},
    )


def properties(reader: Reader, chain: Sequence[Principal]) -> list[str]:
    """All that the chain's last principal holds. Late labels and confined text are kept on a hop."""
    return sorted({*reader.session_state(chain[0].id)["properties"], *(p for hop in chain for p in hop.properties)})


def describe(principal: Principal) -> dict[str, Any]:
    return {
        "id": principal.id,
        "parent": principal.parent_id,
        "agent": principal.agent,
        "status": principal.status,
        "started_at": show_time(principal.terms.get("started_at", 0)),
        "steps": principal.steps,
        "spend_usd": show_millionths(principal.spend),
        "tokens": principal.tokens,
    }


def describe_session(reader: Reader, principal_id: object) -> dict[str, Any]:
    root = chain_of(reader, principal_id)[0]
    members = sorted(reader.principals(root.id), key=lambda member: member.terms.get("started_at", 0))
    try:
        records = [record.fields for record in reader.records(root.id)]
    except (TypeError, ValueError) as error:
        raise StoreError(f"the evidence of {root.id} is damaged; run `apc audit verify`") from error
    return {
        **describe(root),
        **{key: root.current_terms.get(key) for key in ("user", "context", "intent", "request", "digest")},
        "state": reader.session_state(root.id),
        "principals": [describe(member) for member in members],
        "records": records,
    }
