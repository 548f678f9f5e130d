"""The real gate on a real OPA, behind the same methods as the model's session."""

from contextlib import closing, contextmanager
from functools import partial

from apc import Conflict, Denied, Gate
from apc.backends.local import LocalBackend
from apc.bundle.build import compile_folder
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from tests.properties.dead_entries import write_without_dead_entries
from tests.properties.model.conditions import exact
from tests.properties.model.findings import ALLOW, ASK
from tests.properties.model.policies import name_of
from tests.properties.model.session import Answer
from tests.support.opa import OPA_VERSIONS, start_opa

START_MICROSECONDS = 1_800_000_000 * 10**6


@contextmanager
def real_sessions(folder, documents, version=OPA_VERSIONS[-1]):
    """Yields a maker of sessions, which share one OPA and one store."""
    with real_engine(folder, documents, version) as engine, closing(open_store(":memory:")) as store:
        yield lambda: RealSession(engine, store)


def real_engine(folder, documents, version=OPA_VERSIONS[-1]):
    """A context that gives an OPA with these manifests, which are written to the folder."""
    files = {f"{name_of(document)}.json": [document] for document in documents}
    return closing(start_opa(compile_folder(write_without_dead_entries(folder, files)), version))


@contextmanager
def real_store(engine):
    """Yields a maker of sessions, which share one new store and one clock."""
    clock = Clock()
    with closing(open_store(":memory:")) as store:
        yield lambda: RealSession(engine, store, clock)


class Clock:
    def __init__(self):
        self.now = START_MICROSECONDS


class RealSession:
    def __init__(self, engine, store, clock=None):
        self._clock = clock or Clock()
        self._gate = Gate(LocalBackend(Sidecar(engine, store, clock=lambda: self._clock.now)))
        self._principals = []
        self._requests = []
        self._tokens = []

    def open(self, agent, context=None, intent=None, request=None, user=None):
        return self._start(lambda: self._gate.open_session(agent, user, context, intent, request))

    def delegate(self, by, agent):
        return self._start(lambda: self._principals[by].delegate(agent))

    def decide(self, by, tool, args, facts=None):
        """The product's own Decision."""
        return self._principals[by].decide(tool, args, facts)

    def call(self, by, tool, args, facts=None, result=None):
        decision = self.decide(by, tool, args, facts)
        if decision and result is not None:
            self._principals[by].record_result(decision.id, result)
        return self._answer(decision)

    def check(self, by, tool, args, facts=None):
        decision = self._principals[by].check(tool, args, facts)
        return Answer(decision.effect, _reasons(decision))

    def credential(self, by, system, scopes):
        try:
            credential = self._principals[by].credential(system, scopes)
        except Denied as denied:
            return self._answer(denied.decision)
        self._tokens.append(credential.token)
        return self._answer(credential.decision)._replace(scopes=frozenset(credential.scopes))

    def answer(self, by, value):
        return self._answer(self._principals[by].answer(value))

    def introspect(self, number):
        return self._gate.introspect(self._tokens[number])["active"]

    def raise_spend(self, agent, amount):
        self._gate.raise_spend(agent, amount)

    def reset_spend(self, agent):
        self._gate.reset_spend(agent)

    def charge(self, by, tokens, spend):
        self._principals[by].charge(tokens, spend)

    def wait(self, seconds):
        self._clock.now += int(exact(seconds) * 10**6)

    def approve(self, request):
        return self._review(self._gate.approve, request)

    def grant(self, request):
        return self._review(partial(self._gate.approve, grant=True), request)

    def narrow(self, request, resources):
        return self._review(partial(self._gate.approve, grant=list(resources)), request)

    def reject(self, request):
        return self._review(self._gate.reject, request)

    def resume(self, principal):
        self._gate.resume(self._principals[principal].id)

    def revoke(self, principal):
        self._gate.revoke(self._principals[principal].id)

    def close(self, principal):
        self._principals[principal].close()

    def _start(self, start):
        try:
            self._principals.append(start())
        except Denied as denied:
            return self._answer(denied.decision)
        return Answer(ALLOW)

    def _review(self, verdict, request):
        try:
            verdict(self._requests[request], "reviewer")
        except Conflict:
            return False
        return True

    def _answer(self, decision):
        reasons = _reasons(decision)
        if decision.effect != ASK:
            return Answer(decision.effect, reasons)
        if decision.approval_id not in self._requests:
            self._requests.append(decision.approval_id)
        return Answer(ASK, reasons, self._requests.index(decision.approval_id))


def _reasons(decision):
    return frozenset((reason.code, reason.effect) for reason in decision.reasons)
