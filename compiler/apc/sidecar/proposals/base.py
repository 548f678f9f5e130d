"""What all proposals share."""

from typing import Protocol

import msgspec
from msgspec.structs import replace

from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW, DENY, UNTRUSTED_INPUT
from apc.sidecar import evidence
from apc.sidecar.decision import Outcome
from apc.sidecar.descriptions import Undescribed
from apc.sidecar.snapshots import Ask, Snapshot
from apc.sidecar.stores.base import Writer
from apc.sidecar.verdicts import Verdict


class Proposal(Protocol):
    def judge(self, snapshot: Snapshot, ask: Ask) -> Verdict:
        """Put the question to OPA. Raises OpaUnavailable."""

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Outcome:
        """Record the verdict, and do what it calls for."""

    def is_current(self, writer: Writer, verdict: Verdict) -> bool:
        """Whether what it looked up outside the session still stands."""
        return True


def ask_undescribed(ask: Ask, question: Json, error: Undescribed, unread: str) -> Verdict:
    """OPA may still say why, such as that the policy has changed. The code `unread` would only hide the fault."""
    verdict = ask(question)
    if verdict.effect != DENY or verdict.reasons[0]["code"] == unread:
        raise error
    return verdict


def apply(
    writer: Writer, snapshot: Snapshot, verdict: Verdict, kind: str, fields: Json, payload: Json | None = None
) -> str:
    """`payload` is kept only if the proposal is not allowed."""
    session_id, chain, is_admitted = snapshot.session_id, snapshot.chain, verdict.effect == ALLOW
    state = verdict.state if is_admitted else snapshot.state
    hops: list[Json] = [
        {"id": hop.id, "agent": hop.agent, "steps": hop.steps, "spend": hop.spend, "tokens": hop.tokens}
        for hop in chain
    ]
    if is_admitted:
        if verdict.confined is not None:
            confined = chain[verdict.confined]
            held = canonical_json(sorted({*confined.properties, UNTRUSTED_INPUT}))
            writer.save_principal(replace(confined, held=held))
            fields = fields | {"confined_to": confined.id}
        for hop, usage in zip(hops, verdict.usage, strict=True):
            hop["steps"], hop["spend"] = usage["steps"], usage["spend"]
            writer.set_usage(hop["id"], usage["steps"], usage["spend"])
        writer.touch(session_id, msgspec.json.encode(state).decode())
    elif verdict.counts_as_denial or verdict.suspend:
        for index, principal in enumerate(chain):
            status = "suspended" if index in verdict.suspend else principal.status
            denials = principal.denials + verdict.counts_as_denial
            writer.save_principal(replace(principal, status=status, denials=denials))
        writer.touch(session_id)
    common = {
        "effect": verdict.effect,
        "reasons": verdict.reasons,
        "principal": chain[-1].id,
        "digest": snapshot.digest,
        "revision": verdict.revision,
        "chain": hops,
        "damage": {"blast": state.get("blast"), "irreversible": state.get("irreversible")},
        "suspended": [chain[index].id for index in verdict.suspend],
    }
    return evidence.append(writer, session_id, kind, snapshot.now, common | fields, None if is_admitted else payload).id
