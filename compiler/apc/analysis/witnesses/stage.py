"""A session on the real sidecar and a real OPA, which writes down what it does as a scenario."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from apc.analysis.calls.arguments import START
from apc.analysis.subject import Subject
from apc.analysis.witnesses.json_values import from_units
from apc.backends.local import LocalBackend
from apc.errors import Conflict, Forbidden
from apc.gate import Gate, Session
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.language.vocabulary import ALLOW
from apc.opa.bundles import bundle_of_data
from apc.scenarios.labels import add_labels, labels_of
from apc.scenarios.repeats import Repeater
from apc.scenarios.runner import raise_if_undecided
from apc.sidecar.access.keys import Key
from apc.sidecar.clock import system_clock
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.reviewing import approvals
from apc.sidecar.reviewing.people import Person, enough_reviewers
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from apc.sidecar.stores.rows import Approval, Label

# A longer run of one call is written down as one step with `times`.
_MOST_LISTED = 200


class Admitted(NamedTuple):
    """A call, as OPA has taken it."""

    tool: str
    args: Json
    agents: Sequence[str]
    action: str
    resources: Sequence[str]
    times: int


class Stage:
    def __init__(self, subject: Subject, surroundings: Json) -> None:
        self._own_opa = subject.engine_with(bundle_of_data(surroundings["opa"])) if "opa" in surroundings else None
        self._store, self._key, self._subject = open_store(":memory:"), Key.load(None), subject
        self._now = START if "now" in surroundings else system_clock()
        # From the root down, each with its name in the scenario.
        self._principals: list[tuple[str, Session]] = []
        self._request: str | None = None
        # In the latest session.
        self.admitted: list[Admitted] = []
        self.deploy(self)

    def deploy(self, source: "Stage") -> None:
        """From here this store is under that stage's own policy, and a new scenario begins."""
        self._engine = Repeater(source._own_opa or source._subject.engine)
        described = source._subject.descriptions
        sidecar = Sidecar(self._engine, self._store, clock=lambda: self._now, key=self._key, descriptions=described)
        self._gate = Gate(LocalBackend(sidecar))
        self.opening: Json = {}
        self.steps: list[Json] = []

    def close(self) -> None:
        self._store.close()
        if self._own_opa:
            self._own_opa.close()

    def propose(self, step: Json, depth: int, result: Any = None, times: int = 1) -> Decision:
        """A run of calls ends at the first whose effect is another."""
        if "delegate" in step:
            step = step | {"as": f"{step['delegate']}-{sum('delegate' in each for each in self.steps) + 1}"}
        try:
            if "open" in step:
                decision = self._open(step["open"])
            elif "call" in step:
                return self._call(step, depth, result, times)
            else:
                decision = self._other(step, depth)
        except Denied as denied:
            decision = denied.decision
        raise_if_undecided(decision)
        if self.opening:
            self.steps.append(step | self._by(depth) | {"expect": decision.effect})
        self.opening = self.opening or step["open"]
        return decision

    def wait(self, microseconds: int) -> None:
        self._now += microseconds
        self.steps += [{"wait": from_units(microseconds, MILLION)}] if microseconds else []

    def charge(self, amounts: Json, depth: int) -> None:
        self._principals[depth][1].charge(**amounts)
        self.steps.append({"charge": amounts} | self._by(depth))

    def add_labels(self, step: Json) -> None:
        add_labels(self._store, step["add_labels"], [own for _, own in self._principals if "late" in step], self._now)
        self.steps.append(step)

    def stored_labels(self) -> list[Label]:
        """Those that the latest session was the first to store."""
        with self._store.read() as reader:
            return [each for each in reader.labels("") if each.session_id == self._principals[0][1].id]

    def labels_of(self, resource: str) -> list[str]:
        return labels_of(self._store, resource)

    def sit_out_the_countdown(self) -> None:
        self.wait(max(self._latest_request().admits_at - self._now, 0))

    def approve(self, reviewers: Sequence[Person] | None = None, *, grant: bool = False) -> None:
        """By these people as far as they count, or else by whoever it takes. A grant is chosen only if offered."""
        request = self._latest_request()
        choice = {"grant": True} if grant and request.offers else {}
        names_matter = request.reviewer_rules or reviewers is not None
        for reviewer in enough_reviewers(request.reviewer_rules) if reviewers is None else reviewers:
            with suppress(Conflict, Forbidden):
                self._gate.approve(request.id, reviewer.name, grant=bool(choice), groups=reviewer.groups)
                who = {"reviewer": reviewer.name} | reviewer.details()
                self.steps.append({"approve": "last"} | (who if names_matter else {}) | choice)

    def reject(self) -> None:
        self._gate.reject(self._request, "scenario")
        self.steps.append({"reject": "last"})

    def _open(self, opening: Json) -> Decision:
        self._principals, self.admitted = [("root", self._gate.open_session(**opening))], []
        return Decision(ALLOW)

    def _other(self, step: Json, depth: int) -> Decision:
        actor = self._principals[depth][1]
        if "answer" in step:
            return actor.answer(step["answer"])
        if "credential" in step:
            return actor.credential(step["credential"], step["scopes"]).decision
        self._principals[depth + 1 :] = [(step["as"], actor.delegate(step["delegate"]))]
        return Decision(ALLOW)

    def _call(self, step: Json, depth: int, result: Any, times: int) -> Decision:
        actor, given = (
            self._principals[depth][1],
            {key: value for key, value in step.items() if key not in ("call", "failed")},
        )
        decisions = self._engine.repeated(partial(actor.decide, step["call"], **given), times)
        raise_if_undecided(first := next(decisions))
        self._request = first.approval_id or self._request
        last = (
            next((each for each in decisions if each.effect != first.effect), first) if not first.approval_id else first
        )
        if first and "failed" in step:
            actor.record_failure(first.id)
        elif first and result is not None:
            actor.record_result(first.id, result)
            step = step | {"result": result}
        self._note(step | self._by(depth) | {"expect": first.effect}, times)
        if first:
            with self._store.read() as reader:
                fields = record.fields if (record := reader.record(str(first.id))) else {}
            agents = [hop["agent"] for hop in fields["chain"]]
            call = (step["call"], step.get("args", {}), agents, fields["call"]["class"], fields["resources"], times)
            self.admitted.append(Admitted(*call))
        return last

    def _note(self, step: Json, times: int) -> None:
        while self.steps and self.steps[-1] | {"times": 1} == step | {"times": 1}:
            times += self.steps.pop().get("times", 1)
        self.steps += [step] * times if times <= _MOST_LISTED else [step | {"times": times}]

    def _latest_request(self) -> Approval:
        with self._store.read() as reader:
            return approvals.find(reader, self._request)

    def _by(self, depth: int) -> Json:
        return {"by": self._principals[depth][0]} if depth else {}
