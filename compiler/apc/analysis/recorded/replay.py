"""Playing a recorded session through the real sidecar again, in a store that is then thrown away."""

import itertools
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Protocol

from msgspec.structs import replace

from apc.analysis.recorded import carried_over, inputs
from apc.analysis.recorded.counts import Counts
from apc.analysis.recorded.engine import ReplayEngine
from apc.analysis.recorded.gaps import Gaps
from apc.analysis.recorded.judging import Doubt, Judgement, judge, judge_answer, judge_doubts
from apc.analysis.recorded.lookups import Memory
from apc.analysis.recorded.recording import KillSwitches, Recording, reasons_of
from apc.analysis.recorded.results import Replayed
from apc.analysis.recorded.tools import ToolInChain, is_masked
from apc.errors import Conflict, Forbidden, StoreError
from apc.ir.checks import conditions_of
from apc.ir.node import to_json
from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL, UNTRUSTED_INPUT
from apc.scenarios.stage import raise_if_undecided
from apc.sidecar.access.keys import Key
from apc.sidecar.decision import Decision, Outcome
from apc.sidecar.extract.arguments import Answer, Call
from apc.sidecar.flows import exposures
from apc.sidecar.reviewing import approvals, reviews, withdrawals
from apc.sidecar.reviewing.people import Person
from apc.sidecar.service import Sidecar
from apc.sidecar.sessions import principals
from apc.sidecar.stores import open_store
from apc.sidecar.stores.base import Store, Writer

# Denials that no manifest could have prevented, and that changed nothing in their session.
_NOT_BY_POLICY = (
    *("halted", "policy_changed"),
    *("engine_unavailable", "evidence_unavailable", "invalid_envelope", "too_many_requests"),
)
# How the sidecar's complaints begin where the fault is in something that it does not store.
_UNKEPT_PROBLEMS = ("the host's facts hold", "the tool's name is not")
_LOST = "hash of the lost arguments"


class Watcher(Protocol):
    def note(self, record: Json, question: Json, judgement: Judgement) -> None:
        """A call, what OPA was asked about it, and how it came out."""

    def recall(self, record: Json, question: Json) -> Judgement | None:
        """How it is known to come out, which spares asking OPA."""


def replay(
    recording: Recording, engine: ReplayEngine, kill_switches: KillSwitches, watcher: Watcher | None = None
) -> Replayed:
    """A watcher sees every call, even one from before the session was carried over to this policy."""
    with closing(open_store(":memory:")) as scratch:
        return _Rerun(recording, engine, kill_switches, scratch, watcher).run()


class _Rerun:
    def __init__(
        self,
        recording: Recording,
        engine: ReplayEngine,
        kill_switches: KillSwitches,
        scratch: Store,
        watcher: Watcher | None,
    ) -> None:
        self._recording = recording
        self._watcher = watcher
        self._engine = engine
        root = engine.program.agents.get(recording.root.agent)
        self._digest, self._is_guarded = (root.digest, root.guarded) if root else ("", False)
        self._kill_switches = kill_switches
        self._scratch = scratch
        self._key = Key(secrets.token_bytes(32))
        self._now = 0
        self._sidecar = Sidecar(engine, scratch, clock=lambda: self._now, key=self._key)
        self._result = Replayed()
        self._question: Json = {}
        self._judgement = Judgement({}, ())
        self._held: frozenset[str] = frozenset()
        self._memory = Memory()
        self._counts = Counts()
        # Tools with a request that a reviewer or a countdown may have answered.
        self._answered_tools: set[str] = set()
        # The rest is keyed by the ids of the recorded store.
        self._principals: dict[str, str] = {}
        self._held_by: dict[str, set[str]] = defaultdict(set)
        self._requests: dict[str, str] = {}
        self._admitted: dict[str, str | None] = {}
        self._asked: dict[str, Call] = {}
        self._asked_without_facts: set[str] = set()
        self._ran_without_asking: dict[str, str] = {}
        self._earlier_rejections: dict[str, str] = {}

    def run(self) -> Replayed:
        records = self._recording.records()
        # This very policy took the session over with its past as it was, so that past is not in question.
        if not self._watcher and (place := self._recording.carried_over.get(self._digest)):
            *earlier, carrying = itertools.islice(records, place)
            self._restore(earlier, carrying)
        for record in records:
            self._now = record["at"]
            if "effect" in record:
                self._decide(record)
            elif record["kind"] == "review" and (request_id := self._requests.get(record["approval"])):
                self._review(record, request_id)
            elif record["principal"] in self._principals:
                self._repeat(record, self._principals[record["principal"]])
            self._follow(record)
        return self._result

    def _follow(self, record: Json) -> None:
        """What the recorded session held."""
        if record["kind"] == "replay":
            self._held = frozenset(record["state"]["properties"])
            self._memory.note_a_carry_over()
        elif record["kind"] == "exposure":
            self._held |= {*record["properties"]}
        elif record["kind"] == "result":
            self._held_by[self._recording.root.id].update(label["label"] for label in record.get("labels", ()))
        elif (record["kind"], record.get("effect")) == ("call", ALLOW):
            confined = {UNTRUSTED_INPUT} if "confined_to" in record else set()
            self._held |= {*record["call"]["properties"]} - confined
            self._held_by[record.get("confined_to", "")] |= confined

    def _restore(self, earlier: list[Json], carrying: Json) -> None:
        terms = self._recording.root.terms | {"guarded": self._is_guarded}
        with self._scratch.write() as writer:
            past = carried_over.restore(writer, self._key, terms, earlier, carrying)
        self._principals = {name: principal.id for name, principal in past.principals.items()}
        self._earlier_rejections, self._held = past.rejections, past.held
        self._held_by.update({name: {*principal.properties} for name, principal in past.principals.items()})
        self._counts.is_carried_over = True
        self._memory.note_unknown_vouchers()
        self._result.counts["before_carry_over"] = past.decisions

    def _decide(self, record: Json) -> None:
        self._expect(record, self._ask_plainly)
        if record["effect"] == DENY and reasons_of(record, *_NOT_BY_POLICY):
            self._result.counts["not_by_policy"] += 1
        elif record["kind"] == "open":
            given = {key: self._recording.root.terms.get(key) for key in ("user", "context", "request")}
            self._start(record, self._sidecar.open(record["agent"], given))
        elif (principal := self._principals.get(record["principal"])) is None or self._has_run(record):
            self._result.counts["not_reached"] += 1
            if record["kind"] == "call":
                self._skip(record)
        elif record["kind"] == "call":
            self._call(record, principal)
        elif record["kind"] == "answer":
            self._answer(record, principal)
        elif record["kind"] == "credential":
            token = self._sidecar.credential(principal, record["system"], record["scopes"] or None)
            self._compare(record, token.decision)
        else:
            self._start(record, self._sidecar.delegate(principal, record["agent"]))

    def _compare(self, record: Json, decision: Decision, lost: frozenset[str] = frozenset()) -> None:
        """A fault in the replay must not pass for a flip."""
        raise_if_undecided(decision)
        if decision.id is None:
            raise StoreError(f"the replay failed: {decision.reasons[0].message}")
        self._result.compare(record, self._judgement, lost)
        if self._watcher and record["kind"] == "call":
            self._watcher.note(record, self._question, self._judgement)

    def _skip(self, call: Json) -> None:
        self._memory.note_a_skipped_call(call)
        self._counts.note_a_skipped_call(call)

    def _has_run(self, record: Json) -> bool:
        """A host would not have come back for an approval if the call had been allowed in the first place."""
        request = record.get("approval")
        if request not in self._ran_without_asking:
            return False
        is_repeat = request not in self._recording.grants or self._ran_without_asking[request] == record["args_hash"]
        if is_repeat and record["effect"] == ALLOW:
            del self._ran_without_asking[request]
        return is_repeat

    def _start(self, record: Json, outcome: Outcome) -> None:
        self._compare(record, outcome.decision)
        if outcome.started and "started" in record:
            self._principals[record["started"]] = outcome.started

    def _answer(self, record: Json, principal: str) -> None:
        if kept := self._recording.answer(record):
            self._compare(record, self._sidecar.answer(principal, kept))
            return

        def refuse(question: Json) -> Json:
            """The sidecar admits no answer that it has not seen. The next record closes the principal anyway."""
            question = self._completed(question, record)
            programs = self._engine.program, self._engine.program_of(record)
            self._judgement = judge_answer(question, record, programs, self._engine.ask)
            return self._engine.ask(question)

        self._engine.decide = refuse
        self._compare(record, self._sidecar.answer(principal, Answer(None, is_readable=False)), frozenset(["args"]))

    def _call(self, record: Json, principal: str) -> None:
        chain = [hop["agent"] for hop in record["chain"]]
        if (new := ToolInChain.find(self._engine.program, chain, record["tool"])) is None:
            self._compare(record, self._sidecar.decide(principal, Call(record["tool"])))
            self._skip(record)
            return
        old = ToolInChain.find(self._engine.program_of(record), chain, record["tool"])
        kept = self._recording.given(record).items()
        given = {key: value for key, value in kept if isinstance(value, str) or not is_masked(value, old)}
        call = replace(self._as_proposed(record, given, new), definition=self._recording.definition(record))
        lost = frozenset() if call.problem else frozenset({"args", "facts"} - given.keys()) | self._beyond(new)
        held = self._held.union(*(self._held_by[hop["id"]] for hop in record["chain"]))
        is_vouched_alike = self._memory.vouches_alike(record, new, old)
        has_same_records = self._memory.keeps_alike(new, old) and not self._counts.has_diverged
        gaps = Gaps(
            record, lost, held, new, old, is_vouched_alike, has_same_records, has_definition=call.definition is not None
        )
        may_repeat = call.tool in self._answered_tools
        if record["effect"] == REQUIRE_APPROVAL and lost & {"facts", "records"}:
            self._asked_without_facts.add(record["approval"])

        def within_bounds(question: Json) -> Judgement:
            lookups = self._memory.values(gaps, question["call"]["values"]), self._memory.labels(gaps)
            return judge(question, gaps, lookups, self._engine.ask, may_repeat_an_answered_call=may_repeat)

        has_gaps = lost or new.checks_values or new.reading.reads or gaps.fails_its_pin is not False
        self._counts.note_a_tool(gaps)
        self._expect(record, within_bounds if has_gaps and not call.problem else self._ask_plainly, gaps)
        decision = self._sidecar.decide(principal, _with_its_resources(call, gaps))
        self._compare(record, decision, lost | {"definition"} if gaps.fails_its_pin is None else lost)
        self._memory.note_a_call(gaps, self._judgement.answer)
        self._counts.note_a_call(gaps, self._judgement.answer, is_used=record["approval"] in self._recording.used)
        if decision:
            self._admitted[record["id"]] = decision.id
        if self._judgement.answer.get("approval", {}).get("admits_at"):
            self._answered_tools.add(call.tool)
        if record["effect"] == REQUIRE_APPROVAL:
            self._asked[record["approval"]] = call
            if decision:
                self._ran_without_asking[record["approval"]] = record["args_hash"]
            elif decision.approval_id:
                self._requests[record["approval"]] = decision.approval_id

    def _beyond(self, tool: ToolInChain) -> set[str]:
        """What its conditions read besides the call. No result is kept, so a replay has no records."""
        named = [*tool.case_conditions, *(name for check in tool.checks() for name in conditions_of(check))]
        read = {each for name in named for each in inputs.of_condition(name, tool.program)}
        return {*read & ({"records"} if self._engine.has_company_data else {"records", "opa"})}

    def _as_proposed(self, record: Json, given: Json, new: ToolInChain) -> Call:
        """Where the arguments are gone, the sidecar still has to tell which calls are one call to an approval."""
        tool, args = record["tool"], given.get("args")
        messages = (reason["message"] for reason in reasons_of(record, "invalid_arguments"))
        if isinstance(args, str) or any(message.startswith(_UNKEPT_PROBLEMS) for message in messages):
            return Call(tool, problem="the call could not be read")
        request = record.get("rejection") or record["approval"]
        # An approval is bound to facts. These serve only to match it, and no condition reads them once they are lost.
        facts = given.get("facts", self._asked[request].facts if request in self._asked else {})
        if args is not None:
            return Call(tool, args, facts)
        if new.reading.ignore_args and request in self._asked and request not in self._recording.grants:
            return replace(self._asked[request], facts=facts)
        return Call(tool, {_LOST: record["args_hash"]}, facts)

    def _expect(self, record: Json, judging: Callable[[Json], Judgement], gaps: Gaps | None = None) -> None:
        def decide(question: Json) -> Json:
            question, doubts = self._completed(question, record), list[Doubt]()
            if self._is_guarded:
                old = self._engine.program_of(record)
                question, doubts = self._counts.of_spend(question, record, self._engine.program, old)
                question, on_the_call = self._counts.of_call(question, gaps) if gaps else (question, [])
                doubts += on_the_call
            self._question = question
            known = self._watcher.recall(record, question) if self._watcher else None
            self._judgement = known or judge_doubts(question, doubts, record["effect"], judging)
            return self._judgement.answer

        self._engine.decide = decide

    def _completed(self, question: Json, record: Json) -> Json:
        """With what the throwaway store cannot know."""
        question = question | {"intent": self._recording.root.terms["intent"]}
        # It differs in every replay, and would keep equal questions from being told as such.
        question.pop("decision_id", None)
        # A suspension is reported ahead of a kill switch. Any other record shows by itself that none was on.
        if reasons_of(record, "suspended"):
            starting = [record["agent"]] if record["kind"] == "delegate" else []
            agents = [hop["agent"] for hop in record["chain"]]
            question["halted"] = self._kill_switches.cover(agents + starting, self._now)
        if record.get("approval") in self._asked_without_facts:
            # Its facts and records are taken to be those of no other request.
            question["call"] = question["call"] | {"salt": record["approval"]}
        if record.get("rejection") in self._earlier_rejections:
            tool_rejected = question["approval"]["tool_rejected"]
            question["approval"] = to_json(approvals.REJECTED) | {"tool_rejected": tool_rejected}
        if record.get("tool") in self._earlier_rejections.values():
            question["approval"] = question["approval"] | {"tool_rejected": True}
        return question

    def _ask_plainly(self, question: Json) -> Judgement:
        answer = self._engine.ask(question)
        return Judgement(answer, [answer["effect"]])

    def _repeat(self, record: Json, principal_id: str) -> None:
        """What hosts and operators did, as far as it still has something to act on."""
        if record.get("failed") and record["decision"] in self._admitted:
            self._sidecar.record_result(principal_id, self._admitted[record["decision"]], None, "failed")
        with self._scratch.write() as writer:
            match record["kind"]:
                case "charge":
                    principals.charge(
                        writer, principal_id, tokens=record["tokens"], spend=record["spend"], now=self._now
                    )
                case "close" | "revoke" | "resume":
                    principals.change_status(writer, principal_id, record["kind"], by=record["by"], now=self._now)
                case "result":
                    if late := self._memory.note_a_result(record):
                        root = writer.chain(principal_id)[0]
                        writer.save_principal(carried_over.holding(root, late))
                case "exposure":
                    exposures.record(writer, principal_id, record["properties"], {}, now=self._now)
                case "request":
                    self._memory.note_unknown_vouchers()
                case "replay":
                    kept = set(map(self._requests.get, record.get("kept", ())))
                    for request in (each for each in writer.open_approvals(principal_id) if each.id not in kept):
                        writer.save_approval(replace(request, status="lapsed"))

    def _review(self, record: Json, request_id: str) -> None:
        self._answered_tools.add(self._asked[record["approval"]].tool)
        reviewer = Person(record["by"], tuple(record.get("groups", ())))
        answer: Json = {"reviewer": reviewer, "note": None, "now": self._now}
        self._engine.decide = self._engine.ask
        # The new policy may not count this reviewer, or may have had enough of them already.
        with suppress(Conflict, Forbidden):
            with self._scratch.write() as writer:
                is_offered = bool(approvals.find(writer, request_id).offers)
                grant = is_offered and record.get("resources", bool(record.get("grant")))
                if record["status"] == "rejected":
                    reviews.reject(writer, request_id, **answer)
                    return
                if record["status"] == "withdrawn":
                    _withdraw(writer, request_id, answer, ends_request=record["ends_request"])
                    return
            reviews.approve(self._scratch, self._sidecar.quorum, request_id, grant=grant, **answer)


def _withdraw(writer: Writer, request_id: str, answer: Json, *, ends_request: bool) -> None:
    """The new policy may need more reviewers than the old. The approvals that were taken back still do not count."""
    request = approvals.find(writer, request_id)
    if ends_request and request.status == "pending":
        writer.save_approval(replace(request, status="withdrawn"))
    else:
        withdrawals.withdraw(writer, request_id, **answer)


def _with_its_resources(call: Call, gaps: Gaps) -> Call:
    """So that limits count them. The sidecar leaves a call with a problem unread, and OPA is not told of this one."""
    if _LOST not in call.args or "args" not in gaps.lost or not gaps.new.reading.templates:
        return call
    return replace(call, resources=gaps.record["resources"], problem="the arguments are not kept")
