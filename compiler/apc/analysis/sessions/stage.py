"""A session on the real sidecar and a real OPA, which writes down what it does as a scenario."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from apc.analysis.calls.concrete import Example
from apc.analysis.sessions.setting import Setting
from apc.backends.local import LocalBackend
from apc.errors import Conflict, Forbidden
from apc.gate import Gate, Session
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.language.vocabulary import ALLOW
from apc.scenarios.runner import raise_if_undecided
from apc.sidecar.clock import system_clock
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.reviewing import approvals
from apc.sidecar.reviewing.reviews import enough_reviewers
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from apc.sidecar.stores.base import Store

Agents = tuple[str, ...]

_SOME_USER = "someone"


class Stage:
    def __init__(self, setting: Setting, store: Store) -> None:
        self._setting, self._store = setting, store
        self.now = system_clock()
        self._gate = Gate(LocalBackend(Sidecar(setting.subject.engine, store, clock=lambda: self.now)))
        self._principals: dict[Agents, tuple[str, Session]] = {}
        self._request: str | None = None
        self.opening: Json = {}
        self.steps: list[Json] = []

    def open(
        self, context: Json, user: str | None = None, request: str | None = None, of: Setting | None = None
    ) -> Decision:
        """A session of this stage's setting, or `of` another. It takes the place of any before it."""
        setting = of or self._setting
        user = user or (_SOME_USER if setting.needs_a_user else None)
        given = {"user": user, "intent": setting.intent_argument, "context": context, "request": request}
        opening: Json = {"agent": setting.root} | {key: value for key, value in given.items() if value}
        try:
            self._principals = {(setting.root,): ("root", self._gate.open_session(**opening))}
            decision = Decision(ALLOW)
        except Denied as denied:
            raise_if_undecided(denied.decision)
            decision = denied.decision
        if self.opening:
            self.steps.append({"open": opening, "expect": decision.effect})
        self.opening = self.opening or opening
        return decision

    def missing_hops(self, agents: Agents, afresh_from: int | None = None) -> list[Agents]:
        if afresh_from is not None:
            replaced = agents[: afresh_from + 1]
            self._principals = {chain: p for chain, p in self._principals.items() if chain[: len(replaced)] != replaced}
        return [agents[:end] for end in range(2, len(agents) + 1) if agents[:end] not in self._principals]

    def delegate(self, agents: Agents) -> Decision:
        name = f"{agents[-1]}-{sum('delegate' in step for step in self.steps) + 1}"
        try:
            self._principals[agents] = name, self._principals[agents[:-1]][1].delegate(agents[-1])
            decision = Decision(ALLOW)
        except Denied as denied:
            decision = denied.decision
        return self._noted({"delegate": agents[-1], "as": name}, agents[:-1], decision)

    def call(self, agents: Agents, tool: str, example: Example) -> Decision:
        given = {key: example.roots[key] for key in ("args", "facts") if example.roots[key]}
        decision = self._principals[agents][1].decide(tool, **given)
        self._request = decision.approval_id or self._request
        if decision and example.result is not None:
            self._principals[agents][1].record_result(decision.id, example.result)
            given["result"] = example.result
        return self._noted({"call": tool, **given}, agents, decision)

    def answer(self, agents: Agents, value: Any) -> Decision:
        return self._noted({"answer": value}, agents, self._principals[agents][1].answer(value))

    def credential(self, agents: Agents, system: str, scope: str) -> Decision:
        try:
            decision = self._principals[agents][1].credential(system, [scope]).decision
        except Denied as denied:
            decision = denied.decision
        return self._noted({"credential": system, "scopes": [scope]}, agents, decision)

    def record(self, decision: Decision) -> Json:
        with self._store.read() as reader:
            found = reader.record(decision.id or "")
        return found.fields if found else {}

    def wait(self, microseconds: int) -> None:
        self.now += microseconds
        self.steps.append({"wait": from_millionths(microseconds)})

    def charge(self, agents: Agents, **amounts: Any) -> None:
        self._principals[agents][1].charge(**amounts)
        self.steps.append({"charge": amounts} | self._by(agents))

    def sit_out_countdown(self) -> bool:
        """False if the latest request needs a reviewer."""
        with self._store.read() as reader:
            admits_at = approvals.find(reader, self._request).admits_at
        if admits_at:
            self.wait(max(admits_at - self.now, 0))
        return bool(admits_at)

    def approve(self, reviewers: Sequence[str] | None = None, *, grant: bool = False) -> None:
        """By these people as far as they count, or else by whoever it takes. A grant is chosen only if offered."""
        with self._store.read() as reader:
            request = approvals.find(reader, self._request)
        choice = {"grant": True} if grant and request.offers else {}
        names_matter = request.reviewer_rules or reviewers is not None
        for reviewer in enough_reviewers(request.reviewer_rules) if reviewers is None else reviewers:
            with suppress(Conflict, Forbidden):
                self._gate.approve(request.id, reviewer, grant=bool(choice))
                self.steps.append({"approve": "last"} | ({"reviewer": reviewer} if names_matter else {}) | choice)

    def _noted(self, step: Json, actor: Agents, decision: Decision) -> Decision:
        raise_if_undecided(decision)
        self.steps.append(step | self._by(actor) | {"expect": decision.effect})
        return decision

    def _by(self, agents: Agents) -> Json:
        return {"by": self._principals[agents][0]} if len(agents) > 1 else {}


def from_millionths(millionths: int) -> int | float:
    return millionths / MILLION if millionths % MILLION else millionths // MILLION


@contextmanager
def staged(setting: Setting) -> Iterator[Stage]:
    with closing(open_store(":memory:")) as store:
        yield Stage(setting, store)
