"""Carrying a live session over to a changed policy. OPA folds its history, and admits its principals afresh."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from apc.errors import OpaUnavailable
from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW
from apc.sidecar import envelopes, evidence
from apc.sidecar.guards import spend
from apc.sidecar.keys import Key
from apc.sidecar.snapshots import Ask, Snapshot, user_input
from apc.sidecar.stores.base import Store, Writer
from apc.sidecar.stores.rows import Principal
from apc.sidecar.verdicts import Verdict

log = logging.getLogger("apc")

_CALLS_PER_QUERY = 50

# The states that one proposal's attempts have folded, by all that a fold depends on. A charge changes none of that,
# so a long history is folded once however often the session is charged meanwhile.
Folds = dict[str, Json]


@dataclass(frozen=True)
class Replay:
    # The caller's view of the session once this is committed.
    snapshot: Snapshot
    renewed: Sequence[Principal]
    fields: Json

    def commit(self, writer: Writer) -> None:
        session_id = self.snapshot.session_id
        for principal in self.renewed:
            writer.save_principal(principal)
        lapsed = writer.open_approvals(session_id)
        for request in lapsed:
            writer.save_approval(replace(request, status="lapsed"))
        writer.touch(session_id, canonical_json(self.snapshot.state))
        fields = self.fields | {"state": self.snapshot.state, "lapsed": sorted(request.id for request in lapsed)}
        evidence.append(writer, session_id, "replay", self.snapshot.now, fields)


def is_offered(verdict: Verdict) -> bool:
    return any(reason["code"] == "policy_changed" and reason["detail"].get("replay") for reason in verdict.reasons)


def prepare(
    snapshot: Snapshot, ask: Ask, folds: Folds, *, store: Store, key: Key, expects_digest: Callable[[str, str], bool]
) -> Replay | None:
    """None if the session cannot be carried over. Nothing is written. Raises OpaUnavailable."""
    root = snapshot.chain[0]
    question = {"action": "open", "agent": root.agent, "intent": root.terms["intent"], "halted": False}
    opening = _decided(ask, question | user_input(root.terms) | {"spent": spend.to_input(None, [root.agent])})
    if opening.effect != ALLOW or opening.digest == root.current_terms["digest"]:
        return None
    if not expects_digest(root.agent, opening.digest):
        raise OpaUnavailable("OPA has loaded another policy for this agent than the manifests give")
    # Each admitted call is a step of the root.
    basis = canonical_json([opening.digest, root.steps, snapshot.state])
    if basis not in folds:
        try:
            folds[basis] = _fold(_history(store, root.id), snapshot, opening, ask)
        except evidence.BrokenChain as error:
            log.error("not replaying session %s, because %s", root.id, error)
            return None
    with store.read() as reader:
        members = reader.principals(root.id)
    folded = replace(snapshot, state=folds[basis], just_replayed=True)
    admitted = _readmit(members, folded, opening, ask, key)
    renewed = {principal.id: principal for principal, _ in admitted}
    fields = {
        "principal": root.id,
        "digest": opening.digest,
        "revision": opening.revision,
        "replaces": root.current_terms["digest"],
        "renewed": {principal.id: terms for principal, terms in admitted},
    }
    chain = [renewed.get(hop.id, hop) for hop in snapshot.chain]
    return Replay(replace(folded, chain=chain), list(renewed.values()), fields)


def _history(store: Store, session_id: str) -> list[Json]:
    with store.read() as reader:
        records = evidence.verified(reader, reader.head(session_id))
        return [_past_call(record.fields) for record in records if (record.kind, record.effect) == ("call", ALLOW)]


def _past_call(record: Json) -> Json:
    labels = {key: record["call"][key] for key in ("class", "properties", "domains", "blast", "irreversible")}
    return labels | {
        "basis": record["call"].get("basis", {}),
        "tool": record["tool"],
        "chain": [hop["agent"] for hop in record["chain"]],
        "resources": record["resources"],
    }


def _fold(history: Sequence[Json], snapshot: Snapshot, opening: Verdict, ask: Ask) -> Json:
    question = {"action": "replay", "agent": snapshot.chain[0].agent, "earlier": snapshot.state}
    state, done = opening.state, 0
    while True:
        calls = history[done : done + _CALLS_PER_QUERY]
        verdict = _decided(ask, question | {"state": state, "history": calls})
        if verdict.effect != ALLOW or verdict.digest != opening.digest:
            raise OpaUnavailable("the policy changed again while the session was being replayed")
        state, done = verdict.state, done + verdict.taken
        if not calls:
            return state


def _readmit(
    members: Sequence[Principal], session: Snapshot, opening: Verdict, ask: Ask, key: Key
) -> list[tuple[Principal, Json]]:
    """Each principal that the new policy would start, and its terms. The others stay behind with `policy_changed`."""
    children = defaultdict(list)
    for member in members:
        if member.status in ("active", "suspended"):
            children[member.parent_id].append(member)
    root = envelopes.renewed(key, session.chain[0], opening.digest, opening.principal)
    admitted, chains = [(root, opening.principal)], [[root]]
    while chains:
        chain = chains.pop()
        # Only the delegation is in question. Work already done is held against the ceilings at the next call.
        question = replace(session, chain=chain, kill_switches=frozenset()).to_input() | user_input(root.terms)
        for hop in question["chain"]:
            hop.update(status="active", steps=0, started_at=session.now)
        for child in children[chain[-1].id]:
            if not envelopes.verifies(key, [*chain, child]):
                continue
            unspent = spend.to_input(None, (hop.agent for hop in (*chain, child)))
            starting = {"agent": child.agent, "earlier_blast_ceiling": child.current_terms["blast_ceiling"]}
            verdict = _decided(ask, question | starting | {"action": "delegate", "spent": unspent})
            if verdict.effect == ALLOW:
                renewed = envelopes.renewed(key, child, opening.digest, verdict.principal)
                admitted.append((renewed, verdict.principal))
                chains.append([*chain, renewed])
            elif verdict.reasons[0]["code"] == "policy_changed":
                raise OpaUnavailable("the policy changed again while the session was being replayed")
    return admitted


def _decided(ask: Ask, question: Json) -> Verdict:
    """A fault must not pass for a refusal, which would leave a sub-agent behind for good."""
    verdict = ask(question)
    if verdict.reasons and verdict.reasons[0]["code"] == "engine_unavailable":
        raise OpaUnavailable(verdict.reasons[0]["message"])
    return verdict
