"""Playing scenarios through the real sidecar and a real OPA."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from apc.backends.local import LocalBackend
from apc.bundle.build import Bundle
from apc.errors import Conflict, Forbidden, InvalidInput, NotFound, OpaUnavailable
from apc.gate import Gate, Session
from apc.language.units import to_millionths
from apc.language.vocabulary import ALLOW, REQUIRE_APPROVAL
from apc.opa.bundles import bundle_of_data
from apc.opa.client import Engine
from apc.opa.process import ManagedOpa
from apc.scenarios.grammar import ROOT, Scenario, Step
from apc.scenarios.labels import add_labels, labels_of
from apc.scenarios.repeats import Repeater
from apc.sidecar.clock import system_clock
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from apc.sidecar.stores.base import Store

# A busy CI machine should not turn into a failed scenario.
OPA_TIMEOUT = 30.0


@dataclass(frozen=True)
class Failure:
    step: Step
    message: str
    explanation: str | None = None


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    failure: Failure | None


class _Unmet(Exception):
    def __init__(self, message: str, decision_id: str | None = None) -> None:
        super().__init__(message)
        self.decision_id = decision_id


def run(bundle: Bundle, scenarios: Sequence[Scenario], others: Sequence[bytes] = ()) -> Iterator[Outcome]:
    """`others` are the archives of a company's bundles. Scenarios in a row that give the same data share an OPA."""
    for data, alike in itertools.groupby(scenarios, lambda scenario: json.dumps(scenario.opa or {})):
        first, *rest = alike
        try:
            given = [bundle_of_data(json.loads(data))] if first.opa else []
        except ValueError as error:
            raise InvalidInput(f"{first.span}: cannot use this `opa`: {error}") from None
        with closing(ManagedOpa(bundle.archive(), [*others, *given], timeout=OPA_TIMEOUT)) as engine:
            yield from (Outcome(scenario, play(scenario, engine)) for scenario in (first, *rest))


def play(scenario: Scenario, engine: Engine) -> Failure | None:
    """Each scenario has a fresh store, and a clock that moves only on `wait`."""
    with closing(open_store(":memory:")) as store:
        stage = _Stage(store, repeater := Repeater(engine), scenario.now or system_clock())
        gate = Gate(LocalBackend(Sidecar(repeater, store, clock=lambda: stage.now)))
        for step in scenario.steps:
            try:
                stage.act(gate, step)
            except _Unmet as unmet:
                return Failure(step, str(unmet), str(gate.explain(unmet.decision_id)) if unmet.decision_id else None)
            except (Conflict, Forbidden, InvalidInput, NotFound) as error:
                return Failure(step, str(error))
    return None


class _Stage:
    def __init__(self, store: Store, repeater: Repeater, now: int) -> None:
        self.now = now
        self._store, self._repeater = store, repeater
        self._principals: dict[str, Session] = {}
        self._last_request: str | None = None

    def act(self, gate: Gate, step: Step) -> None:
        subject = step.values[step.action]
        match step.action:
            case "call":
                self._call(step)
            case "open" | "delegate":
                self._start(gate, step)
            case "answer":
                _expect(step.values, self._actor(step).answer(subject))
            case "credential":
                _expect(step.values, _issuing(self._actor(step), subject, step.values.get("scopes")))
            case "charge":
                self._actor(step).charge(**subject)
            case "wait":
                self.now += to_millionths(subject)
            case "approve" | "reject":
                self._review(gate, step)
            case "add_labels":
                add_labels(self._store, subject, self._principals.values() if step.values.get("late") else (), self.now)
            case _:
                self._operate(gate, step.action, subject)

    def _operate(self, gate: Gate, action: str, subject: Any) -> None:
        match action:
            case "revoke" | "resume":
                (gate.revoke if action == "revoke" else gate.resume)(self._named(subject).id, "scenario")
            case "close":
                self._named(subject).close()
            case "request":
                self._named(ROOT).add_request(subject)
            case "reset_spend":
                gate.reset_spend(subject, "scenario")
            case "clear_labels" if not gate.clear_labels(subject, "scenario"):
                raise _Unmet(f"`{subject}` has no labels")
            case "expect_labels":
                self._expect_labels(subject)

    def _expect_labels(self, expected: Mapping[str, Sequence[str]]) -> None:
        for resource, own in expected.items():
            if set(found := labels_of(self._store, resource)) != set(own):
                raise _Unmet(f"expected `{resource}` to have [{', '.join(own)}], got [{', '.join(found)}]")

    def _review(self, gate: Gate, step: Step) -> None:
        if self._last_request is None:
            raise _Unmet("no call has asked for approval yet")
        reviewer = step.values.get("reviewer", "scenario")
        if step.action == "approve":
            grant, groups = step.values.get("grant", False), step.values.get("groups", ())
            gate.approve(self._last_request, reviewer, grant=grant, groups=groups)
        else:
            gate.reject(self._last_request, reviewer)

    def _call(self, step: Step) -> None:
        actor = self._actor(step)
        given = {key: step.values.get(key) for key in ("args", "facts", "definition")}
        decide = partial(actor.decide, step.values["call"], **given)
        for decision in self._repeater.repeated(decide, step.values.get("times", 1)):
            if decision.effect == REQUIRE_APPROVAL:
                self._last_request = decision.approval_id
            _expect(step.values, decision)
            if decision and step.values.get("failed"):
                actor.record_failure(decision.id)
            elif decision and "result" in step.values:
                actor.record_result(decision.id, step.values["result"])

    def _start(self, gate: Gate, step: Step) -> None:
        try:
            if step.action == "open":
                name, started = ROOT, gate.open_session(**step.values["open"])
            else:
                name, started = step.values.get("as", ""), self._actor(step).delegate(step.values["delegate"])
        except Denied as denied:
            _expect(step.values, denied.decision)
            return
        with self._store.read() as reader:
            *_, admission = reader.records(reader.chain(started.id)[0].id)
        _expect(step.values, Decision(ALLOW, id=admission.id))
        if name:
            self._principals[name] = started

    def _actor(self, step: Step) -> Session:
        return self._named(step.values.get("by", ROOT))

    def _named(self, name: str) -> Session:
        if name not in self._principals:
            raise _Unmet(f"`{name}` never started")
        return self._principals[name]


def _issuing(session: Session, system: str, scopes: Sequence[str] | None) -> Decision:
    try:
        return session.credential(system, scopes).decision
    except Denied as denied:
        return denied.decision


def raise_if_undecided(decision: Decision) -> None:
    """Otherwise a broken OPA would pass every step that expects a denial."""
    for reason in decision.reasons:
        if reason.code == "engine_unavailable":
            raise OpaUnavailable(reason.message)


def _expect(values: Mapping[str, Any], decision: Decision) -> None:
    raise_if_undecided(decision)
    codes = [reason.code for reason in decision.reasons]
    expected = values.get("expect", ALLOW)
    got = f"{decision.effect} ({', '.join(codes)})" if codes else decision.effect
    if decision.effect != expected:
        raise _Unmet(f"expected {expected}, got {got}", decision.id)
    if absent := [code for code in values.get("because", ()) if code not in codes]:
        raise _Unmet(f"expected {expected} because of {', '.join(absent)}, got {got}", decision.id)
