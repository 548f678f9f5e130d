"""The loop behind every decision: read the session, ask OPA, commit if the session has not moved."""

import logging
import random
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from apc.errors import ApcError, Conflict, InvalidInput, NotFound, OpaUnavailable, StoreError
from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALLOW
from apc.opa.client import Engine
from apc.sidecar import envelopes, evidence, host_input, principals
from apc.sidecar.arguments import as_name, parse_call
from apc.sidecar.clock import Clock, system_clock
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.descriptions import Descriptions
from apc.sidecar.keys import Key
from apc.sidecar.proposals import Proposal, ProposedCall, ProposedDelegation, Snapshot
from apc.sidecar.stores.base import Store
from apc.sidecar.stores.rows import Principal
from apc.sidecar.verdicts import Verdict, failure, read_verdict

log = logging.getLogger("apc")

_CONTENTION_SECONDS = 30
_LONGEST_BACKOFF_SECONDS = 0.2
# Not the shared generator, which a host may have seeded alike in every process.
_jitter = random.SystemRandom()


class Sidecar:
    def __init__(
        self,
        engine: Engine,
        store: Store,
        *,
        clock: Clock = system_clock,
        expects_digest: Callable[[str, str], bool] = lambda _agent, _digest: True,
    ) -> None:
        self.store = store
        self.clock = clock
        self._engine = engine
        self._key = Key.load(store.key_path)
        self._expects_digest = expects_digest
        self._descriptions = Descriptions(engine)
        self._turns: weakref.WeakValueDictionary[str, threading.Semaphore] = weakref.WeakValueDictionary()

    def open(self, agent: object, *, user: object, context: object, intent: object, request: object) -> Principal:
        """Raises Denied."""
        terms: Json = {
            "agent": host_input.read_text(agent, "the agent's name"),
            "user": host_input.read_optional_text(user, "the user"),
            "context": host_input.read_mapping(context, "the context"),
            "intent": host_input.read_intent(intent),
            "request": host_input.read_optional_text(request, "the request"),
            "started_at": self.clock(),
        }
        verdict = self._ask({"action": "open", "agent": terms["agent"], "intent": terms["intent"]})
        if verdict.effect == ALLOW and not self._expects_digest(terms["agent"], verdict.digest):
            verdict = failure(
                "engine_unavailable", "OPA has loaded another policy for this agent than the manifests give"
            )
        admitted = verdict.effect == ALLOW
        blast_ceiling = verdict.principal["blast_ceiling"] if admitted else 0
        root = envelopes.new_principal(self._key, terms | {"digest": verdict.digest, "blast_ceiling": blast_ceiling})
        try:
            decision = self._record_opening(root, verdict)
        except StoreError as error:
            decision = _unrecorded(error)
        if not decision:
            raise Denied(decision)
        return root

    def decide(self, principal_id: str, tool: object, args: object, facts: object) -> Decision:
        return self._settle(principal_id, self._proposed_call(tool, args, facts))

    def check(self, principal_id: str, tool: object, args: object, facts: object) -> Decision:
        proposal = self._proposed_call(tool, args, facts)
        try:
            return proposal.preview(self._judge(self._snapshot(principal_id), proposal))
        except Exception as error:
            return _unrecorded(error)

    def delegate(self, principal_id: str, agent: object) -> tuple[Decision, Principal | None]:
        proposal = ProposedDelegation(as_name(agent), self._key)
        decision = self._settle(principal_id, proposal)
        return decision, proposal.started if decision else None

    def charge(self, principal_id: str, tokens: object, spend_usd: object) -> None:
        amounts = {"tokens": host_input.read_tokens(tokens), "spend": host_input.read_spend(spend_usd)}
        with self.store.write() as writer:
            principals.charge(writer, principal_id, **amounts, now=self.clock())

    def record_result(self, principal_id: str, decision_id: object, value: Any) -> None:
        try:
            result_hash = self._key.sign("result", canonical_json(value))
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidInput(f"a result must be a JSON value: {error}") from None
        with self.store.write() as writer:
            record = writer.record(as_name(decision_id))
            if record is None or record.kind != "call" or record.fields["principal"] != principal_id:
                raise NotFound(f"this session made no call {decision_id!r}")
            if record.effect != ALLOW:
                raise Conflict(f"call {record.id} was not allowed, so it has no result")
            fields = {"principal": principal_id, "decision": record.id, "result_hash": result_hash}
            evidence.append(writer, record.session_id, "result", self.clock(), fields)

    def _proposed_call(self, tool: object, args: object, facts: object) -> ProposedCall:
        return ProposedCall(parse_call(tool, args, facts), self._key, self.store, self._descriptions)

    def _record_opening(self, root: Principal, verdict: Verdict) -> Decision:
        """A refused opening is kept too, as a session that is closed from the start."""
        fields = {key: root.terms[key] for key in ("agent", "user", "intent", "digest")}
        fields |= {"effect": verdict.effect, "reasons": verdict.reasons, "principal": root.id}
        if verdict.effect == ALLOW:
            fields |= {"started": root.id, "envelope_signature": root.signature, **verdict.principal}
        with self.store.write() as writer:
            writer.add_session(root.id, canonical_json(verdict.state), root.terms["started_at"])
            writer.save_principal(root if verdict.effect == ALLOW else replace(root, status="closed"))
            return verdict.decision(evidence.append(writer, root.id, "open", root.terms["started_at"], fields).id)

    def _settle(self, principal_id: str, proposal: Proposal) -> Decision:
        """No lock is held while OPA thinks. If the session has moved meanwhile, OPA is asked again."""
        deadline, backoff = time.monotonic() + _CONTENTION_SECONDS, 0.002
        try:
            with self._turn(principal_id):
                while time.monotonic() < deadline:
                    snapshot = self._snapshot(principal_id)
                    verdict = self._judge(snapshot, proposal)
                    if (decision := self._commit(snapshot, proposal, verdict)) is not None:
                        return decision
                    time.sleep(_jitter.uniform(0, backoff))
                    backoff = min(2 * backoff, _LONGEST_BACKOFF_SECONDS)
            raise StoreError("too many processes are deciding in this session at once")
        except Exception as error:
            return _unrecorded(error)

    def _commit(self, snapshot: Snapshot, proposal: Proposal, verdict: Verdict) -> Decision | None:
        with self.store.write() as writer:
            if writer.session_state(snapshot.session_id)[1] != snapshot.version:
                return None
            decision = proposal.commit(writer, snapshot, verdict)
        for finding in verdict.reasons:
            if decision and finding["detail"].get("mode") == "warn":
                log.warning("decision %s deviates from the session's intent: %r", decision.id, finding["message"])
        return decision

    @contextmanager
    def _turn(self, principal_id: str) -> Iterator[None]:
        """Threads of one principal queue up. That only saves retries, so a slow OPA does not hold the queue."""
        turn = self._turns.setdefault(principal_id, threading.Semaphore())
        taken = turn.acquire(timeout=self._engine.timeout)
        try:
            yield
        finally:
            if taken:
                turn.release()

    def _snapshot(self, principal_id: str) -> Snapshot:
        with self.store.read() as reader:
            chain = principals.chain_of(reader, principal_id)
            state, version = reader.session_state(chain[0].session_id)
        return Snapshot(chain, state, version, self.clock())

    def _judge(self, snapshot: Snapshot, proposal: Proposal) -> Verdict:
        if not envelopes.verifies(self._key, snapshot.chain):
            message = "the session's envelope does not verify: it was altered, or this sidecar has another key"
            return failure("invalid_envelope", message)
        try:
            return proposal.judge(snapshot, self._ask)
        except OpaUnavailable as error:
            return _undecided(error)

    def _ask(self, question: Json) -> Verdict:
        try:
            return read_verdict(self._engine.query("decision", question), question)
        except OpaUnavailable as error:
            return _undecided(error)


def _undecided(error: Exception) -> Verdict:
    log.error("denying, because no decision could be had: %s", error)
    return failure("engine_unavailable", error)


def _unrecorded(error: Exception) -> Decision:
    """The last resort. A store that someone has garbled can make anything raise, and a denial is the safe answer."""
    foreseen = isinstance(error, ApcError)
    log.error("denying, because nothing could be recorded: %s", error, exc_info=not foreseen)
    message = error if foreseen else f"the session's stored state could not be used ({type(error).__name__})"
    return failure("evidence_unavailable", message).decision()
