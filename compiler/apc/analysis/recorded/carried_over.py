"""Setting a session up as it stood when `on_policy_change: replay` carried it over."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from apc.ir.registers import State
from apc.language.canonical import Json, canonical_json
from apc.language.units import UNBOUNDED
from apc.language.vocabulary import UNTRUSTED_INPUT
from apc.sidecar.access.keys import Key
from apc.sidecar.sessions import envelopes
from apc.sidecar.stores.base import Writer
from apc.sidecar.stores.rows import Principal

_STATUS_AFTER = {"close": "closed", "revoke": "revoked", "resume": "active"}


@dataclass
class Past:
    """Keyed by recorded ids."""

    principals: dict[str, Principal] = field(default_factory=dict)
    # The tool of each request that was rejected. Rejections outlast a change of policy.
    rejections: dict[str, str] = field(default_factory=dict)
    held: frozenset[str] = frozenset()
    decisions: int = 0


def restore(writer: Writer, key: Key, terms: Json, records: Iterable[Json], carrying: Json) -> Past:
    """`records` are those before `carrying`, and `terms` are the root's."""
    past = Past(held=frozenset(carrying["state"]["properties"]))
    tools = {}
    for record in records:
        if "started" in record:
            # Whoever was left behind keeps a digest that no policy has.
            renewal = carrying["renewed"].get(record["started"])
            own = {"agent": record["agent"], "started_at": record["at"], "digest": renewal and carrying["digest"]}
            own["blast_ceiling"] = (renewal or record)["blast_ceiling"]
            parent = past.principals.get(record["principal"])
            past.principals[record["started"]] = envelopes.new_principal(key, own if parent else terms | own, parent)
        if record["kind"] == "call":
            tools[record["approval"]] = record["tool"]
        elif record["kind"] == "review" and record["status"] == "rejected":
            past.rejections[record["approval"]] = tools[record["approval"]]
        _update(past.principals, record)
        past.decisions += "effect" in record
    root = past.principals[carrying["principal"]]
    writer.add_session(root.id, msgspec.convert(carrying["state"], State), root.terms["started_at"])
    for principal in past.principals.values():
        writer.save_principal(principal)
    return past


def holding(principal: Principal, properties: Iterable[str]) -> Principal:
    return replace(principal, held=canonical_json(sorted({*principal.properties, *properties})))


def _update(principals: dict[str, Principal], record: Json) -> None:
    for hop in record.get("chain", ()):
        counts = {meter: hop[meter] for meter in ("steps", "spend", "tokens")}
        principals[hop["id"]] = replace(principals[hop["id"]], **counts)
    for name in record.get("charged", ()):
        payer = principals[name]
        counts = {meter: min(getattr(payer, meter) + record[meter], UNBOUNDED) for meter in ("spend", "tokens")}
        principals[name] = replace(payer, **counts)
    if holder := record.get("confined_to"):
        principals[holder] = holding(principals[holder], [UNTRUSTED_INPUT])
    if record["kind"] == "result" and "labels" in record:
        root = next(iter(principals))
        principals[root] = holding(principals[root], [label["label"] for label in record["labels"]])
    for name in record.get("suspended", ()):
        principals[name] = replace(principals[name], status="suspended")
    if status := _STATUS_AFTER.get(record["kind"]):
        principals[record["principal"]] = replace(principals[record["principal"]], status=status)
