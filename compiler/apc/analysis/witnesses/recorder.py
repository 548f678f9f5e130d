"""A session that is written down as a scenario while it is acted, so `apc test` will play it just so."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from apc.analysis.calls.arguments import START
from apc.analysis.subject import Subject
from apc.analysis.witnesses.json_values import from_units
from apc.errors import Conflict, Forbidden
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.opa.bundles import bundle_of_data
from apc.scenarios.grammar import ROOT
from apc.scenarios.stage import Stage
from apc.sidecar.decision import Decision
from apc.sidecar.reviewing import approvals
from apc.sidecar.reviewing.people import Person, enough_reviewers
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


class Recorder:
    def __init__(self, subject: Subject, surroundings: Json) -> None:
        self._own_opa = subject.engine_with(bundle_of_data(surroundings["opa"])) if "opa" in surroundings else None
        self._engine, self._descriptions = self._own_opa or subject.engine, subject.descriptions
        self.stage = Stage(self._engine, START if "now" in surroundings else None, self._descriptions)
        self.opening: Json = {}
        self.steps: list[Json] = []
        # Of the latest session: its admitted calls, and the names of its principals from the root down.
        self.admitted: list[Admitted] = []
        self._chain: list[str] = []

    def deploy(self, source: "Recorder") -> None:
        """From here this store is under that one's own policy, and a new scenario begins."""
        self.stage.deploy(source._engine, source._descriptions)
        self.opening, self.steps = {}, []

    def close(self) -> None:
        self.stage.close()
        if self._own_opa:
            self._own_opa.close()

    def propose(self, step: Json, depth: int, result: Any = None, times: int = 1) -> Decision:
        """A run of calls ends at the first whose effect is another."""
        if "delegate" in step:
            step = step | {"as": f"{step['delegate']}-{sum('delegate' in each for each in self.steps) + 1}"}
        outcome = {"result": result} if "call" in step and result is not None and "failed" not in step else {}
        decisions = self.stage.decisions(step | outcome | self._by(depth) | {"times": times})
        first = next(decisions)
        last = first if first.approval_id else next((each for each in decisions if each.effect != first.effect), first)
        if self.opening:
            self._note(step | (outcome if first else {}) | self._by(depth) | {"expect": first.effect}, times)
        self.opening = self.opening or step["open"]
        if first:
            self._admit(step, depth, first, times)
        return last

    def act(self, step: Json, depth: int = 0) -> None:
        self.stage.act(step := step | self._by(depth))
        self.steps.append(step)

    def wait(self, microseconds: int) -> None:
        self.stage.now += microseconds
        self.steps += [{"wait": from_units(microseconds, MILLION)}] if microseconds else []

    def sit_out_the_countdown(self) -> None:
        self.wait(max(self._latest_request().admits_at - self.stage.now, 0))

    def approve(self, reviewers: Sequence[Person] | None = None, *, grant: bool = False) -> None:
        """By these people as far as they count, or else by whoever it takes. A grant is chosen only if offered."""
        request = self._latest_request()
        choice = {"grant": True} if grant and request.offers else {}
        names_matter = request.reviewer_rules or reviewers is not None
        for reviewer in enough_reviewers(request.reviewer_rules) if reviewers is None else reviewers:
            who = {"reviewer": reviewer.name} | reviewer.details() if names_matter else {}
            with suppress(Conflict, Forbidden):
                self.act({"approve": "last"} | who | choice)

    def stored_labels(self) -> list[Label]:
        """Those that the latest session was the first to store."""
        with self.stage.store.read() as reader:
            return [each for each in reader.labels("") if each.session_id == self.stage.principal(ROOT).id]

    def _admit(self, step: Json, depth: int, decision: Decision, times: int) -> None:
        if "open" in step:
            self._chain, self.admitted = [ROOT], []
        elif "delegate" in step:
            self._chain[depth + 1 :] = [step["as"]]
        elif "call" in step:
            with self.stage.store.read() as reader:
                fields = record.fields if (record := reader.record(str(decision.id))) else {}
            agents = [hop["agent"] for hop in fields["chain"]]
            call = (step["call"], step.get("args", {}), agents, fields["call"]["class"], fields["resources"], times)
            self.admitted.append(Admitted(*call))

    def _note(self, step: Json, times: int) -> None:
        while "call" in step and self.steps and self.steps[-1] | {"times": 1} == step | {"times": 1}:
            times += self.steps.pop().get("times", 1)
        self.steps += [step] * times if times <= _MOST_LISTED else [step | {"times": times}]

    def _latest_request(self) -> Approval:
        with self.stage.store.read() as reader:
            return approvals.find(reader, self.stage.last_request)

    def _by(self, depth: int) -> Json:
        return {"by": self._chain[depth]} if depth else {}
