"""Taking in what an admitted call returned."""

import json
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from apc.errors import Conflict, NotFound
from apc.ir.readings import Vouch
from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW, LABELS, UNTRUSTED_INPUT
from apc.sidecar.access.keys import Key
from apc.sidecar.clock import Clock
from apc.sidecar.flows import labels
from apc.sidecar.flows.provenance import Ledger
from apc.sidecar.flows.user_request import user_request
from apc.sidecar.records import evidence
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader, Store, Writer
from apc.sidecar.stores.rows import Label, Principal, Record, Voucher


def vouchers_in(result_json: str, store: Store, principal_id: str, decision_id: object, key: Key) -> list[Voucher]:
    """Searching a large result takes seconds, so it is done with no transaction open."""
    with store.read() as reader:
        root = principals.chain_of(reader, principal_id)[0]
        call = _admitted(reader, principal_id, decision_id)
    if not (vouches := call.fields["call"].get("vouches")):
        return []
    ledger = Ledger(key, root.id, call.fields["digest"], user_request(root.terms.get("request")))
    return ledger.vouchers_in(json.loads(result_json), call.id, msgspec.convert(vouches, list[Vouch]))


def record(
    writer: Writer, principal_id: str, decision_id: object, result_hash: str, vouchers: Sequence[Voucher], *, now: int
) -> None:
    call = _admitted(writer, principal_id, decision_id)
    fields: Json = {"principal": principal_id, "decision": call.id, "result_hash": result_hash}
    vouches = call.fields["call"].get("vouches")
    if vouches or "reads" in call.fields:
        root = writer.chain(call.session_id)[0]
        if late := _take_on_late_labels(writer, root, call, now):
            fields["labels"] = late
        if vouches and all(label["label"] != UNTRUSTED_INPUT for label in late):
            writer.add_vouchers(vouchers)
            fields["vouched"] = len({voucher.value_key for voucher in vouchers})
            writer.touch(root.id)
    evidence.append(writer, call.session_id, "result", now, fields)


def refresh_labels(store: Store, principal_id: str, decision_ids: Sequence[str] | None, clock: Clock) -> list[str]:
    """Take on the late labels of these calls, or of all that have no result yet. Gives the calls that have `reads`."""
    with store.read() as reader:
        root = principals.chain_of(reader, principal_id)[0]
        if decision_ids is None:
            reads = _unreported_reads(reader, root.id, principal_id)
        else:
            calls = (_admitted(reader, principal_id, decision_id) for decision_id in decision_ids)
            reads = [call for call in calls if "reads" in call.fields]
        # A stream asks after every item, so nothing is written unless there is something to take on.
        behind = [
            call
            for call in reads
            if any("writes" in call.fields or late.label not in root.properties for late in _late_labels(reader, call))
        ]
    for call in behind:
        with store.write(principal_id) as writer:
            now = clock()
            if taken := _take_on_late_labels(writer, writer.chain(root.id)[0], call, now):
                fields = {"principal": principal_id, "decision": call.id, "labels": taken}
                evidence.append(writer, root.id, "result", now, fields)
    return [call.id for call in reads]


def _admitted(reader: Reader, principal_id: str, decision_id: object) -> Record:
    call = reader.record(decision_id) if isinstance(decision_id, str) else None
    if call is None or call.kind != "call" or call.fields["principal"] != principal_id:
        raise NotFound(f"this session made no call {decision_id!r}")
    if call.effect != ALLOW:
        raise Conflict(f"call {call.id} was not allowed, so it has no result")
    return call


def _unreported_reads(reader: Reader, session_id: str, principal_id: str) -> list[Record]:
    def own_records_with(field: str) -> list[Record]:
        found = reader.records_mentioning(session_id, field, 1, reader.head(session_id).length)
        return [each for each in found if field in each.fields and each.fields["principal"] == principal_id]

    reported = {result.fields["decision"] for result in own_records_with("result_hash")}
    return [call for call in own_records_with("reads") if call.effect == ALLOW and call.id not in reported]


def _late_labels(reader: Reader, call: Record) -> list[Label]:
    """Another session may have written between this call's admission and its read."""
    seen = {label["label"] for label in call.fields.get("labels", ())}
    return [label for label in labels.stored_with(reader, call.fields.get("reads", ())) if label.label not in seen]


def _take_on_late_labels(writer: Writer, root: Principal, call: Record, now: int) -> list[Json]:
    """They go to the root, which every chain has."""
    late = _late_labels(writer, call)
    if late:
        held = sorted({*root.properties, *(label.label for label in late)})
        writer.save_principal(replace(root, held=canonical_json(held)))
        writer.touch(root.id)
        stored = [label for label in LABELS if label in held]
        labels.store(writer, call.fields.get("writes", ()), stored, session_id=root.id, call_id=call.id, now=now)
    return list(map(labels.describe, late))
