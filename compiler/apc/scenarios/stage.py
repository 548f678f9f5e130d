"""Acting a scenario's steps on the real sidecar, with a store in memory and a clock that moves only on `wait`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from apc.backends.local import LocalBackend
from apc.errors import InvalidInput, OpaUnavailable
from apc.gate import Gate, Session
from apc.language.units import to_millionths
from apc.language.vocabulary import ALLOW, REQUIRE_APPROVAL, LabelName
from apc.opa.client import Engine
from apc.scenarios.grammar import ROOT
from apc.scenarios.repeats import Repeater
from apc.sidecar.access.keys import Key
from apc.sidecar.clock import system_clock
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.descriptions import Descriptions
from apc.sidecar.flows import labels
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store

# A busy CI machine should not turn into a failed scenario.
OPA_TIMEOUT = 30.0
# The operator, the reviewer and the other sessions of a scenario.
_SOMEONE = "scenario"


class Stage:
    def __init__(self, engine: Engine, now: int | None = None, descriptions: Descriptions | None = None) -> None:
        self.now = now or system_clock()
        self.store, self._key = open_store(":memory:"), Key.load(None)
        self.deploy(engine, descriptions)

    def deploy(self, engine: Engine, descriptions: Descriptions | None = None) -> None:
        """Begins a new scenario on the same store, under this engine's policy."""
        self._repeater = Repeater(engine)
        sidecar = Sidecar(self._repeater, self.store, clock=lambda: self.now, key=self._key, descriptions=descriptions)
        self.gate = Gate(LocalBackend(sidecar))
        self.last_request: str | None = None
        self._principals: dict[str, Session] = {}

    def close(self) -> None:
        self.store.close()

    def decisions(self, step: Mapping[str, Any]) -> Iterator[Decision]:
        """Makes a proposal, and a call again each time that one more of its `times` is asked for."""
        try:
            for decision in self._call(step) if "call" in step else [self._propose(step)]:
                raise_if_undecided(decision)
                yield decision
        except Denied as denied:
            raise_if_undecided(denied.decision)
            yield denied.decision

    def act(self, step: Mapping[str, Any]) -> None:
        """A step of the host, a reviewer or an operator, which gets no decision."""
        match step:
            case {"charge": amounts}:
                self.principal(step.get("by", ROOT)).charge(**amounts)
            case {"wait": seconds}:
                self.now += to_millionths(seconds)
            case {"request": text}:
                self.principal(ROOT).add_request(text)
            case {"close": name}:
                self.principal(name).close()
            case {"approve": _} | {"reject": _}:
                self._review(step)
            case {"add_labels": given}:
                self._add_labels(given, is_late=step.get("late", False))
            case {"revoke": name}:
                self.gate.revoke(self.principal(name).id, _SOMEONE)
            case {"resume": name}:
                self.gate.resume(self.principal(name).id, _SOMEONE)
            case {"reset_spend": agent}:
                self.gate.reset_spend(agent, _SOMEONE)
            case {"clear_labels": resource} if not self.gate.clear_labels(resource, _SOMEONE):
                raise InvalidInput(f"`{resource}` has no labels")

    def principal(self, name: str) -> Session:
        if name not in self._principals:
            raise InvalidInput(f"`{name}` never started")
        return self._principals[name]

    def labels_of(self, resource: str) -> list[str]:
        with self.store.read() as reader:
            return sorted(each.label for each in labels.stored_with(reader, [resource]))

    def _call(self, step: Mapping[str, Any]) -> Iterator[Decision]:
        actor = self.principal(step.get("by", ROOT))
        decide = partial(actor.decide, step["call"], **{key: step.get(key) for key in ("args", "facts", "definition")})
        for decision in self._repeater.repeated(decide, step.get("times", 1)):
            if decision.effect == REQUIRE_APPROVAL:
                self.last_request = decision.approval_id
            elif decision and step.get("failed"):
                actor.record_failure(decision.id)
            elif decision and "result" in step:
                actor.record_result(decision.id, step["result"])
            yield decision

    def _propose(self, step: Mapping[str, Any]) -> Decision:
        if "open" in step:
            return self._admission_of(self.gate.open_session(**step["open"]), ROOT)
        actor = self.principal(step.get("by", ROOT))
        if "delegate" in step:
            return self._admission_of(actor.delegate(step["delegate"]), step.get("as", ""))
        if "credential" in step:
            return actor.credential(step["credential"], step.get("scopes")).decision
        return actor.answer(step["answer"])

    def _admission_of(self, started: Session, name: str) -> Decision:
        self._principals |= {name: started} if name else {}
        with self.store.read() as reader:
            *_, admission = reader.records(reader.chain(started.id)[0].id)
        return Decision(ALLOW, id=admission.id)

    def _review(self, step: Mapping[str, Any]) -> None:
        if self.last_request is None:
            raise InvalidInput("no call has asked for approval yet")
        reviewer = step.get("reviewer", _SOMEONE)
        if "approve" in step:
            self.gate.approve(
                self.last_request, reviewer, grant=step.get("grant", False), groups=step.get("groups", ())
            )
        else:
            self.gate.reject(self.last_request, reviewer)

    def _add_labels(self, given: Mapping[str, Sequence[LabelName]], *, is_late: bool) -> None:
        """As a session under other manifests would. If late, the calls that have no result yet take them on."""
        with self.store.write() as writer:
            for resource, own in given.items():
                labels.store(writer, [resource], own, session_id=_SOMEONE, call_id=_SOMEONE, now=self.now)
        for reader in self._principals.values() if is_late else ():
            reader.refresh_labels()


def raise_if_undecided(decision: Decision) -> None:
    """Otherwise a broken OPA would pass every step that expects a denial."""
    for reason in decision.reasons:
        if reason.code == "engine_unavailable":
            raise OpaUnavailable(reason.message)
