"""Taking in what an admitted call returned."""

import json

from msgspec.structs import replace

from apc.errors import Conflict, NotFound
from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW, UNTRUSTED_INPUT
from apc.sidecar import evidence, labels
from apc.sidecar.keys import Key
from apc.sidecar.provenance import Ledger
from apc.sidecar.stores.base import Writer
from apc.sidecar.stores.rows import Principal, Record
from apc.sidecar.user_request import UserRequest


def record(
    writer: Writer, principal_id: str, decision_id: object, result_json: str, result_hash: str, *, key: Key, now: int
) -> None:
    call = writer.record(decision_id) if isinstance(decision_id, str) else None
    if call is None or call.kind != "call" or call.fields["principal"] != principal_id:
        raise NotFound(f"this session made no call {decision_id!r}")
    if call.effect != ALLOW:
        raise Conflict(f"call {call.id} was not allowed, so it has no result")
    fields: Json = {"principal": principal_id, "decision": call.id, "result_hash": result_hash}
    vouches = call.fields["call"].get("vouches")
    if vouches or "reads" in call.fields:
        root = writer.chain(call.session_id)[0]
        if late := _take_on_late_labels(writer, root, call, now):
            fields["labels"] = late
        if vouches and all(label["label"] != UNTRUSTED_INPUT for label in late):
            ledger = Ledger(key, root.id, call.fields["digest"], UserRequest(root.terms.get("request")))
            fields["vouched"] = ledger.take_result(writer, call.id, vouches, json.loads(result_json))
            writer.touch(root.id)
    evidence.append(writer, call.session_id, "result", now, fields)


def _take_on_late_labels(writer: Writer, root: Principal, call: Record, now: int) -> list[Json]:
    """Another session may have written between this call's admission and its read. All chains have the root."""
    seen = {label["label"] for label in call.fields.get("labels", ())}
    late = [label for label in labels.stored_with(writer, call.fields.get("reads", ())) if label.label not in seen]
    if late:
        held = sorted({*root.properties, *(label.label for label in late)})
        writer.save_principal(replace(root, held=canonical_json(held)))
        writer.touch(root.id)
        labels.store(writer, call.fields.get("writes", ()), held, session_id=root.id, call_id=call.id, now=now)
    return list(map(labels.describe, late))
