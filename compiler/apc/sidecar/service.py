"""The loop behind every decision: read the session, ask OPA, commit if the session has not moved."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

from apc.errors import ApcError, Conflict, InvalidInput, OpaUnavailable, StoreError
from apc.ir.node import to_json
from apc.language.canonical import Json
from apc.language.forks import cached_property
from apc.language.vocabulary import ALLOW, PROPERTIES
from apc.opa.client import Engine
from apc.protocol.questions import Proposed
from apc.protocol.verdicts import Allow, Verdict
from apc.sidecar import host_input, tracing
from apc.sidecar.access import replicas
from apc.sidecar.access.credentials import Credential, Issuer, read_scopes
from apc.sidecar.access.keys import Key, Keyring
from apc.sidecar.clock import Clock, system_clock
from apc.sidecar.decision import Decision, Outcome
from apc.sidecar.descriptions import Descriptions
from apc.sidecar.extract.arguments import Answer, Call, as_name
from apc.sidecar.flows import exposures, results
from apc.sidecar.flows.results import Ending
from apc.sidecar.proposals import opening
from apc.sidecar.proposals.answer import ProposedAnswer
from apc.sidecar.proposals.base import Proposal
from apc.sidecar.proposals.call import ProposedCall
from apc.sidecar.proposals.credential import ProposedCredential
from apc.sidecar.proposals.delegation import ProposedDelegation
from apc.sidecar.records import erased, journal
from apc.sidecar.retries import OtherKey, Retry
from apc.sidecar.reviewing.quorum import Quorum
from apc.sidecar.sessions import carry_over, envelopes, principals
from apc.sidecar.sessions.carry_over import Carried, Carrier
from apc.sidecar.sessions.queues import Queues
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Store, Writer
from apc.sidecar.stores.rows import JOURNAL
from apc.sidecar.verdicts import failure, read_verdict

log = logging.getLogger("apc")

_CONTENTION_SECONDS = 30
_LONGEST_BACKOFF_SECONDS = 0.2
_PRINCIPALS_KEPT = 4096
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
        key: Key | None = None,
        descriptions: Descriptions | None = None,
    ) -> None:
        self.store = store
        self.clock = clock
        self._engine = engine
        self.keys = Keyring(key) if key else Keyring.load(store.key_path)
        self._expects_digest = expects_digest
        self._descriptions = descriptions or Descriptions(engine)
        self.quorum = Quorum(lambda: engine)
        self._noted_revision = ""
        self._queues = Queues()
        self._session_of = lru_cache(_PRINCIPALS_KEPT)(self._read_session_of)
        self._key_of = lru_cache(_PRINCIPALS_KEPT)(self._read_key_of)

    @tracing.traced("apc.open")
    def open(self, agent: object, given: Json, *, host: str | None = None, request_id: object = None) -> Outcome:
        """`given` has the other arguments of `Gate.open_session`. `host` holds the token that asks, if any."""
        terms: Json = {
            "agent": host_input.read_text(agent, "the agent's name"),
            "user": host_input.read_optional_text(given.get("user"), "the user"),
            "context": host_input.read_mapping(given.get("context"), "the context"),
            "intent": host_input.read_intent(given.get("intent")),
            "request": host_input.read_optional_text(given.get("request"), "the request"),
            "host": host,
        }
        name = None if given.get("name") is None else host_input.read_name(given["name"], "the session's name")
        retry = Retry.of(self.keys, f"{'named' if name else 'opened'} by {host}", name or request_id, terms)
        earlier = None
        if given.get("continues") is not None:
            if name is None:
                raise InvalidInput("a session that continues another needs a name")
            earlier_name = host_input.read_name(given["continues"], "the name that it continues")
            earlier = Retry.of(self.keys, f"named by {host}", earlier_name, terms)
        denied = host_input.denied_resources(given.get("intent"))
        try:
            continued = earlier and opening.join(self.store, retry, earlier)
            return continued or self._open(terms | {"started_at": self.clock()}, retry, name, denied, bool(earlier))
        except InvalidInput:
            raise
        except Conflict as conflict:
            if name is None or isinstance(conflict, OtherKey):
                raise
            if isinstance(conflict, erased.Erased):
                raise erased.Erased(f"the session {name}") from None
            raise Conflict(
                f"the session {name} was opened with another agent, user, context, intent or request"
            ) from None
        except Exception as error:
            return _unrecorded(error)

    @tracing.traced("apc.decide")
    def decide(self, principal_id: str, call: Call, request_id: object = None) -> Decision:
        """Raises only for the request id: InvalidInput, or Conflict if it was used for something else."""
        retry = Retry(self.keys)
        if request_id is not None:
            content = to_json(call.to_input()) | ({"definition": call.definition} if call.definition else {})
            retry = Retry.of(self.keys, principal_id, request_id, "call", content, call.unparsed)
        return self._settle(principal_id, self._proposed(call), retry).decision

    @tracing.traced("apc.check")
    def check(self, principal_id: str, call: Call) -> Decision:
        proposal = self._proposed(call)
        try:
            return proposal.preview(self._judge(self._snapshot(principal_id), proposal, self._carrier())[0])
        except Exception as error:
            return _unrecorded(error).decision

    @tracing.traced("apc.delegate")
    def delegate(self, principal_id: str, agent: str, request_id: object = None) -> Outcome:
        retry = Retry.of(self.keys, principal_id, request_id, "delegate", agent)
        return self._settle(principal_id, ProposedDelegation(agent, self.keys, self.store), retry)

    @tracing.traced("apc.answer")
    def answer(self, principal_id: str, answer: Answer, request_id: object = None) -> Decision:
        retry = Retry.of(self.keys, principal_id, request_id, "answer", *answer)
        return self._settle(principal_id, ProposedAnswer(answer, self.keys, self._descriptions), retry).decision

    @cached_property
    def issuer(self) -> Issuer:
        return Issuer(self.keys)

    @tracing.traced("apc.credential")
    def credential(self, principal_id: str, system: object, scopes: object, request_id: object = None) -> Credential:
        proposal = ProposedCredential(host_input.read_name(system, "the system"), read_scopes(scopes), self.store)
        retry = Retry.of(self.keys, principal_id, request_id, "credential", proposal.system, proposal.scopes)
        issuer, decision = self.issuer, self._settle(principal_id, proposal, retry).decision
        with self.store.read() if decision else nullcontext() as reader:
            if reader and (record := reader.record(str(decision.id))):
                key, root = replicas.shared_key(self.keys, reader, self.clock()), reader.chain(record.session_id)[0]
                return issuer.issue(key, decision, record.fields, root.terms["user"])
        return Credential(decision)

    def introspect(self, token: object) -> Json:
        """As RFC 7662 has it. A token is active for as long as OPA would issue it again."""
        claims = self.issuer.claims(token, self.clock())
        with self.store.read() as reader:
            record = reader.record(claims["jti"]) if claims else None
            snapshot = Snapshot.take(reader, record.fields["principal"], self.clock) if record else None
        if claims and snapshot:
            proposal = ProposedCredential(claims["aud"], claims["scope"].split(), self.store)
            if self._judge(snapshot, proposal, self._carrier())[0].effect == ALLOW:
                return {"active": True, "token_type": "Bearer", **claims}
        return {"active": False}

    def charge(self, principal_id: str, tokens: object, spend_usd: object, request_id: object = None) -> None:
        amounts = {"tokens": host_input.read_tokens(tokens), "spend": host_input.read_spend(spend_usd)}
        with self._turn(principal_id), self._once(principal_id, request_id, "charge", amounts) as writer:
            if writer:
                principals.charge(writer, principal_id, **amounts, now=self.clock())

    def record_result(
        self, principal_id: str, decision_id: object, value: Any, ending: Ending, request_id: object = None
    ) -> None:
        text, key = host_input.read_result(value), self._key_of(principal_id)
        result_hash = key.sign("result", text)
        taken = results.take(text, ending, self.store, principal_id, decision_id, key)
        # The two usual endings follow from the value.
        content = as_name(decision_id), result_hash, *[ending] * (ending != results.ending_of(value))
        with self._once(principal_id, request_id, "result", *content) as writer:
            if writer:
                results.record(writer, principal_id, decision_id, result_hash, ending, taken, now=self.clock())

    def add_request(self, principal_id: str, text: object, request_id: object = None) -> None:
        said = host_input.read_text(text, "the request")
        request_hash = self._key_of(principal_id).sign("request", said)
        with self._once(principal_id, request_id, "request", request_hash) as writer:
            if writer:
                results.add_request(writer, principal_id, said, request_hash, now=self.clock())

    def loaded_revision(self) -> str:
        """Ask OPA which bundle it has, and record a change. Raises OpaUnavailable or StoreError."""
        revision = self._engine.query("revision", {})
        if not isinstance(revision, str) or not revision.isascii():
            raise OpaUnavailable("OPA has not loaded a bundle from this release of apc")
        if revision != self._noted_revision:
            with self._writing(JOURNAL, revision):
                pass
        return revision

    def has_the_stores_key(self) -> bool:
        with self.store.read() as reader:
            return envelopes.is_the_stores_key(self.keys, reader)

    def _carrier(self) -> Carrier:
        return Carrier(self._ask, self.store, self.keys, self._expects_digest)

    def _proposed(self, call: Call) -> ProposedCall:
        return ProposedCall(call, self.keys, self.store, self._descriptions)

    def _open(self, terms: Json, retry: Retry, name: str | None, denied: list[str], has_a_past: bool) -> Outcome:
        """A refused opening is kept too, as a session that is closed from the start. It does not use up its name."""
        with self.store.read() as reader:
            if first := retry.first_answer(reader):
                return Outcome.from_json(first)
            question = opening.question_for(terms, reader)
        verdict = self._ask(question)
        if isinstance(verdict, Allow):
            verdict = self._as_expected(verdict, terms["agent"], denied)
        with self._writing(JOURNAL, verdict.revision) as writer:
            journal.hold(writer)
            if first := retry.first_answer(writer):
                return Outcome.from_json(first)
            key = replicas.shared_key(self.keys, writer, terms["started_at"])
            session_id, outcome = opening.commit(writer, key, terms, name, verdict, question.decision_id)
            if outcome.started and has_a_past:
                cause = {"reason": "it continues a conversation whose history is unknown"}
                exposures.record(writer, session_id, PROPERTIES, cause, now=terms["started_at"])
            if outcome.started or not name:
                retry.keep(writer, session_id, outcome.to_json())
        return outcome

    def _as_expected(self, admission: Allow, agent: str, denied: list[str]) -> Verdict:
        """Raises InvalidInput if one of an inline intent's `deny_resources` would protect nothing."""
        if not self._expects_digest(agent, admission.digest):
            return failure("engine_unavailable", "OPA has loaded another policy for this agent than the manifests give")
        try:
            tools = self._descriptions.at_opening(agent, admission.digest).tools.values() if denied else ()
        except OpaUnavailable as error:
            return _undecided(error)
        host_input.refuse_dead_globs(denied, (template for tool in tools for template in tool.templates))
        return admission

    def _settle(self, principal_id: str, proposal: Proposal, retry: Retry) -> Outcome:
        """No lock is held while OPA thinks. If the session has moved meanwhile, OPA is asked again."""
        deadline, backoff = time.monotonic() + _CONTENTION_SECONDS, 0.002
        carrier = self._carrier()
        try:
            with self._turn(principal_id):
                while time.monotonic() < deadline:
                    if outcome := self._attempt(
                        self._snapshot(principal_id).with_decision_id(), proposal, retry, carrier
                    ):
                        return outcome
                    time.sleep(_jitter.uniform(0, backoff))
                    backoff = min(2 * backoff, _LONGEST_BACKOFF_SECONDS)
            raise StoreError("too many processes are deciding in this session at once")
        except Exception as error:
            return _unrecorded(error)

    def _turn(self, principal_id: str) -> AbstractContextManager[None]:
        return self._queues.turn(self._session_of(principal_id), self._engine.timeout)

    def _read_session_of(self, principal_id: str) -> str:
        with self.store.read() as reader:
            return principals.chain_of(reader, principal_id)[0].id

    def _read_key_of(self, principal_id: str) -> Key:
        """What is hashed under another key would never be found again, so the host must hear that it was not kept."""
        with self.store.read() as reader:
            key = envelopes.signer_of(self.keys, principals.chain_of(reader, principal_id)[0])
        if key is None:
            raise StoreError(envelopes.UNVERIFIED)
        return key

    def _attempt(self, snapshot: Snapshot, proposal: Proposal, retry: Retry, carrier: Carrier) -> Outcome | None:
        verdict, carried = self._judge(snapshot, proposal, carrier)
        with self._writing(snapshot.session_id, verdict.revision) as writer:
            is_current = snapshot.is_current(writer) and proposal.still_holds(writer, verdict)
            if first := retry.first_answer(writer):
                return Outcome.from_json(first)
            if carried and (is_current or carried.still_holds(writer)):
                carried.commit(writer)
            if not is_current:
                return None
            outcome = proposal.commit(writer, carried.snapshot if carried else snapshot, verdict)
            if retry.request_key:
                retry.keep(writer, snapshot.session_id, outcome.to_json())
        for finding in verdict.reasons:
            if outcome.decision and "would" in finding.detail:
                log.info("decision %s: %r", outcome.decision.id, finding.message)
            elif outcome.decision and finding.detail.get("mode") == "warn":
                log.warning("decision %s deviates from the session's intent: %r", outcome.decision.id, finding.message)
        return outcome

    def _writing(self, session_id: str, revision: str) -> AbstractContextManager[Writer]:
        """A transaction that also records the bundle which decided, if this sidecar has not seen it last."""
        is_noted = revision in ("", self._noted_revision)
        return self.store.write(session_id) if is_noted else self._noting(session_id, revision)

    @contextmanager
    def _noting(self, session_id: str, revision: str) -> Iterator[Writer]:
        with self.store.write(session_id) as writer:
            yield writer
            journal.note_policy(writer, revision, self.clock())
        self._noted_revision = revision

    @contextmanager
    def _once(self, principal_id: str, request_id: object, *content: Any) -> Iterator[Writer | None]:
        """A transaction in the principal's session, or None if this request has been carried out before."""
        retry = Retry.of(self.keys, principal_id, request_id, *content)
        with self.store.write(principal_id) as writer:
            session_id = principals.chain_of(writer, principal_id)[0].id
            is_new = retry.first_answer(writer) is None
            if is_new:
                retry.keep(writer, session_id, {})
            yield writer if is_new else None

    def _snapshot(self, principal_id: str) -> Snapshot:
        with self.store.read() as reader:
            return Snapshot.take(reader, principal_id, self.clock)

    def _judge(self, snapshot: Snapshot, proposal: Proposal, carrier: Carrier) -> tuple[Verdict, Carried | None]:
        """The verdict, and the carry-over that it presupposes if the policy has changed."""
        if not envelopes.verifies(snapshot.key(self.keys), snapshot.chain):
            return failure("invalid_envelope", envelopes.UNVERIFIED), None
        try:
            verdict = proposal.ask(snapshot, self._ask)
            if carry_over.is_offered(verdict) and (carried := carrier.prepare(snapshot)):
                return proposal.ask(carried.snapshot, self._ask), carried
            return verdict, None
        except OpaUnavailable as error:
            return _undecided(error), None

    def _ask(self, question: Proposed) -> Verdict:
        try:
            with tracing.span("apc.opa"):
                verdict = read_verdict(self._engine.query("decision", question), question)
        except OpaUnavailable as error:
            verdict = _undecided(error)
        tracing.note_subject(question, verdict)
        return verdict


def _undecided(error: Exception) -> Verdict:
    log.error("denying, because no decision could be had: %s", error)
    return failure("engine_unavailable", error)


def _unrecorded(error: Exception) -> Outcome:
    """The last resort. A store that someone has garbled can make anything raise, and a denial is the safe answer."""
    if isinstance(error, Conflict):
        raise error  # A reused request id is the host's mistake.
    foreseen = isinstance(error, ApcError)
    log.error("denying, because nothing could be recorded: %s", error, exc_info=not foreseen)
    message = error if foreseen else f"the session's stored state could not be used ({type(error).__name__})"
    return Outcome(Decision.failed("evidence_unavailable", message))
