"""Playing a recorded session through the real sidecar again, in a store that is then thrown away."""

import itertools
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress

from msgspec.structs import replace

from apc.analysis.recorded import carried_over
from apc.analysis.recorded.engine import ReplayEngine
from apc.analysis.recorded.gaps import Gaps
from apc.analysis.recorded.guard_rails import Counts, Doubt
from apc.analysis.recorded.judging import Judgement, judge, judge_answer, judge_doubts
from apc.analysis.recorded.lookups import Memory
from apc.analysis.recorded.masks import is_masked
from apc.analysis.recorded.recording import KillSwitches, Recording
from apc.analysis.recorded.results import Replayed
from apc.errors import Conflict, Forbidden, StoreError
from apc.ir.node import to_json
from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL, UNTRUSTED_INPUT
from apc.scenarios.runner import raise_if_undecided
from apc.sidecar.access.keys import Key
from apc.sidecar.decision import Decision
from apc.sidecar.extract.arguments import Answer, Call
from apc.sidecar.reviewing import approvals, reviews
from apc.sidecar.service import Sidecar
from apc.sidecar.sessions import principals
from apc.sidecar.stores import open_store
from apc.sidecar.stores.base import Store

# Denials that no manifest could have prevented, and that changed nothing in their session.
_NOT_BY_POLICY = frozenset(
    {"halted", "policy_changed", "engine_unavailable", "evidence_unavailable", "invalid_envelope"}
)
# How the sidecar's complaints begin where the fault is in something that it does not store.
_UNKEPT_PROBLEMS = ("the host's facts hold", "the tool's name is not")
_LOST = "hash of the lost arguments"


def replay(recording: Recording, engine: ReplayEngine, kill_switches: KillSwitches) -> Replayed:
    with closing(open_store(":memory:")) as scratch:
        return _Rerun(recording, engine, kill_switches, scratch).run()


class _Rerun:
    def __init__(self, recording: Recording, engine: ReplayEngine, kill_switches: KillSwitches, scratch: Store) -> None:
        self._recording = recording
        self._engine = engine
        self._kill_switches = kill_switches
        self._scratch = scratch
        self._key = Key(secrets.token_bytes(32))
        self._now = 0
        self._sidecar = Sidecar(engine, scratch, clock=lambda: self._now, key=self._key)
        self._result = Replayed()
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
        self._asked: dict[str, Call] = {}
        self._asked_without_facts: set[str] = set()
        self._ran_without_asking: dict[str, str] = {}
        self._earlier_rejections: dict[str, str] = {}

    def run(self) -> Replayed:
        records = self._recording.records()
        # This very policy took the session over with its past as it was, so that past is not in question.
        if place := self._recording.carried_over.get(self._engine.digests.get(self._recording.root.agent, "")):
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
        elif record["kind"] == "result":
            self._held_by[self._recording.root.id].update(label["label"] for label in record.get("labels", ()))
        elif (record["kind"], record.get("effect")) == ("call", ALLOW):
            confined = {UNTRUSTED_INPUT} if "confined_to" in record else set()
            self._held |= {*record["call"]["properties"]} - confined
            self._held_by[record.get("confined_to", "")] |= confined

    def _restore(self, earlier: list[Json], carrying: Json) -> None:
        terms = self._recording.root.terms | {"guarded": self._engine.is_guarded(self._recording.root.agent)}
        with self._scratch.write() as writer:
            past = carried_over.restore(writer, self._key, terms, earlier, carrying)
        self._principals = {name: principal.id for name, principal in past.principals.items()}
        self._earlier_rejections, self._held = past.rejections, past.held
        self._held_by.update({name: {*principal.properties} for name, principal in past.principals.items()})
        self._counts.is_carried_over = True
        self._result.counts["before_carry_over"] = past.decisions

    def _decide(self, record: Json) -> None:
        if record["effect"] == DENY and any(reason["code"] in _NOT_BY_POLICY for reason in record["reasons"]):
            self._result.counts["not_by_policy"] += 1
        elif record["kind"] != "open" and (record["principal"] not in self._principals or self._has_run(record)):
            self._result.counts["not_reached"] += 1
            if record["kind"] == "call":
                self._memory.note_a_skipped_call(record)
                self._counts.note_a_skipped_call(record)
        elif record["kind"] == "call":
            self._call(record)
        elif record["kind"] == "answer":
            self._answer(record)
        elif record["kind"] == "credential":
            self._credential(record)
        else:
            self._start(record)

    def _has_run(self, record: Json) -> bool:
        """A host would not have come back for an approval if the call had been allowed in the first place."""
        request = record.get("approval")
        if request not in self._ran_without_asking:
            return False
        is_repeat = request not in self._recording.grants or self._ran_without_asking[request] == record["args_hash"]
        if is_repeat and record["effect"] == ALLOW:
            del self._ran_without_asking[request]
        return is_repeat

    def _start(self, record: Json) -> None:
        self._expect(record, self._ask_plainly)
        if record["kind"] == "open":
            given = {key: self._recording.root.terms.get(key) for key in ("user", "context", "request")}
            outcome = self._sidecar.open(record["agent"], given)
        else:
            outcome = self._sidecar.delegate(self._principals[record["principal"]], record["agent"])
        _raise_if_failed(outcome.decision)
        self._result.compare(record, self._judgement)
        if outcome.started and "started" in record:
            self._principals[record["started"]] = outcome.started

    def _credential(self, record: Json) -> None:
        self._expect(record, self._ask_plainly)
        principal = self._principals[record["principal"]]
        _raise_if_failed(self._sidecar.credential(principal, record["system"], record["scopes"] or None).decision)
        self._result.compare(record, self._judgement)

    def _answer(self, record: Json) -> None:
        principal = self._principals[record["principal"]]
        if kept := self._recording.answer(record):
            self._expect(record, self._ask_plainly)
            _raise_if_failed(self._sidecar.answer(principal, kept))
            self._result.compare(record, self._judgement)
            return

        def refuse(question: Json) -> Json:
            """The sidecar admits no answer that it has not seen. The next record closes the principal anyway."""
            question = self._completed(question, record)
            self._judgement = judge_answer(question, record, *self._engine.returns_of(record), self._engine.ask)
            return self._engine.ask(question)

        self._engine.decide = refuse
        _raise_if_failed(self._sidecar.answer(principal, Answer(None, is_readable=False)))
        self._result.compare(record, self._judgement, frozenset(["args"]))

    def _call(self, record: Json) -> None:
        new, old = self._engine.tool_of(record)
        kept = self._recording.given(record).items()
        given = {key: value for key, value in kept if isinstance(value, str) or not is_masked(value, old)}
        call = replace(self._as_proposed(record, given), definition=self._recording.definition(record))
        lost = frozenset() if call.problem else frozenset({"args", "facts"} - given.keys())
        held = self._held.union(*(self._held_by[hop["id"]] for hop in record["chain"]))
        gaps = Gaps(
            record, lost, held, new, old, self._memory.vouches_alike(record, new, old), call.definition is not None
        )
        may_repeat = call.tool in self._answered_tools
        if record["effect"] == REQUIRE_APPROVAL and "facts" in lost:
            self._asked_without_facts.add(record["approval"])

        def within_bounds(question: Json) -> Judgement:
            lookups = self._memory.lookups(gaps, question["call"])
            return judge(question, gaps, lookups, self._engine.ask, may_repeat_an_answered_call=may_repeat)

        is_read = new.exists and not call.problem
        has_gaps = is_read and (lost or new.checks_values or new.reading("reads") or gaps.fails_its_pin is not False)
        self._counts.note_a_tool(gaps)
        self._expect(record, within_bounds if has_gaps else self._ask_plainly, gaps)
        decision = self._sidecar.decide(self._principals[record["principal"]], _with_its_resources(call, gaps))
        _raise_if_failed(decision)
        lacks = lost | {"definition"} if is_read and gaps.fails_its_pin is None else lost
        self._result.compare(record, self._judgement, lacks)
        self._memory.note_a_call(gaps, self._judgement.answer)
        self._counts.note_a_call(gaps, self._judgement.answer)
        if self._judgement.answer.get("approval", {}).get("admits_at"):
            self._answered_tools.add(call.tool)
        if record["effect"] == REQUIRE_APPROVAL:
            self._asked[record["approval"]] = call
            if decision:
                self._ran_without_asking[record["approval"]] = record["args_hash"]
            elif decision.approval_id:
                self._requests[record["approval"]] = decision.approval_id

    def _as_proposed(self, record: Json, given: Json) -> Call:
        """Where the arguments are gone, the sidecar still has to tell which calls are one call to an approval."""
        tool, args = record["tool"], given.get("args")
        messages = (reason["message"] for reason in record["reasons"] if reason["code"] == "invalid_arguments")
        if isinstance(args, str) or any(message.startswith(_UNKEPT_PROBLEMS) for message in messages):
            return Call(tool, problem="the call could not be read")
        request = record.get("rejection") or record["approval"]
        # An approval is bound to facts. These serve only to match it, and no condition reads them once they are lost.
        facts = given.get("facts", self._asked[request].facts if request in self._asked else {})
        if args is not None:
            return Call(tool, args, facts)
        ignores_some = (new := self._engine.tool_of(record)[0]).exists and new.reading("ignore_args")
        if ignores_some and request in self._asked and request not in self._recording.grants:
            return replace(self._asked[request], facts=facts)
        return Call(tool, {_LOST: record["args_hash"]}, facts)

    def _expect(self, record: Json, judging: Callable[[Json], Judgement], gaps: Gaps | None = None) -> None:
        def decide(question: Json) -> Json:
            question, doubts = self._completed(question, record), list[Doubt]()
            if self._engine.is_guarded(self._recording.root.agent):
                question, doubts = self._counts.of_spend(question, record, *self._engine.data_for(record))
                question, on_the_call = self._counts.of_call(question, gaps) if gaps else (question, [])
                doubts += on_the_call
            self._judgement = judge_doubts(question, doubts, record["effect"], judging)
            return self._judgement.answer

        self._engine.decide = decide

    def _completed(self, question: Json, record: Json) -> Json:
        """With what the throwaway store cannot know."""
        question = question | {"intent": self._recording.root.terms["intent"]}
        # A suspension is reported ahead of a kill switch. Any other record shows by itself that none was on.
        if any(reason["code"] == "suspended" for reason in record["reasons"]):
            starting = [record["agent"]] if record["kind"] == "delegate" else []
            question["halted"] = self._kill_switches.cover(
                [*(h["agent"] for h in record["chain"]), *starting], self._now
            )
        if record.get("approval") in self._asked_without_facts:
            # Its facts are taken to be those of no other request.
            question["call"] = question["call"] | {"salt": record["approval"]}
        if record.get("rejection") in self._earlier_rejections:
            question["approval"] = to_json(approvals.REJECTED) | {
                "tool_rejected": question["approval"]["tool_rejected"]
            }
        if record.get("tool") in self._earlier_rejections.values():
            question["approval"] = question["approval"] | {"tool_rejected": True}
        return question

    def _ask_plainly(self, question: Json) -> Judgement:
        answer = self._engine.ask(question)
        return Judgement(answer, [answer["effect"]])

    def _repeat(self, record: Json, principal_id: str) -> None:
        """What hosts and operators did, as far as it still has something to act on."""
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
                case "replay":
                    for request in writer.open_approvals(principal_id):
                        writer.save_approval(replace(request, status="lapsed"))

    def _review(self, record: Json, request_id: str) -> None:
        self._answered_tools.add(self._asked[record["approval"]].tool)
        answer: Json = {"reviewer": record["by"], "note": None, "now": self._now}
        self._engine.decide = self._engine.ask
        # The new policy may not count this reviewer, or may have had enough of them already.
        with suppress(Conflict, Forbidden):
            with self._scratch.write() as writer:
                grant = bool(record.get("grant") and approvals.find(writer, request_id).offers)
                if record["status"] == "rejected":
                    reviews.reject(writer, request_id, **answer)
                    return
            reviews.approve(self._scratch, self._sidecar.quorum, request_id, grant=grant, **answer)


def _with_its_resources(call: Call, gaps: Gaps) -> Call:
    """So that limits count them. The sidecar leaves a call with a problem unread, and OPA is not told of this one."""
    if _LOST not in call.args or "args" not in gaps.lost or not (gaps.new.exists and gaps.new.reading("templates")):
        return call
    return replace(call, resources=gaps.record["resources"], problem="the arguments are not kept")


def _raise_if_failed(decision: Decision) -> None:
    """A fault in the replay must not pass for a flip."""
    raise_if_undecided(decision)
    if decision.id is None:
        raise StoreError(f"the replay failed: {decision.reasons[0].message}")
