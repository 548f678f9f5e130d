"""Prometheus metrics. Their route is open, so no label names a tool or a person, and none has a model's text."""

import threading
from collections.abc import Iterable
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from apc.language.vocabulary import EFFECTS
from apc.lowering.advice import CODES
from apc.sidecar.decision import FAULTS, Decision

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
MOST_AGENTS = 1000
# No agent can have this name.
_OTHER = "(other)"


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._decisions = Counter(
            "apc_decisions", "Decisions answered.", ["kind", "effect", "agent"], registry=registry
        )
        self._findings = Counter(
            "apc_findings", "Decisions that had this reason.", ["code", "agent"], registry=registry
        )
        self.requests = Counter("apc_http_requests", "Requests answered.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "apc_http_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        # Of several workers, the lowest counts for the first, and the latest for those that describe the store.
        self.up = Gauge(
            "apc_up", "1 if it worked when last tried.", ["component"], registry=registry, multiprocess_mode="livemin"
        )
        of_the_store = partial(Gauge, registry=registry, multiprocess_mode="livemostrecent")
        self.waiting = of_the_store("apc_pending_approvals", "Requests that wait for a reviewer.")
        self.halts = of_the_store("apc_kill_switches", "Kill switches that are on.")
        self.other_keys = of_the_store("apc_replicas_with_another_key", "Those with another APC_KEY.")
        self.webhooks = Counter(
            "apc_webhook_deliveries", "Tries to announce a request.", ["outcome"], registry=registry
        )
        self._agents = {""}
        self._adding = threading.Lock()
        self._start_series("", CODES)

    def count(self, kind: str, decision: Decision, agent: str = "") -> None:
        """`agent` is empty, or a name that the policy knows."""
        label = agent if self.knows(agent) else self._added(agent)
        self._decisions.labels(kind, decision.effect, label).inc()
        for code in {reason.code for reason in decision.reasons} if kind != "check" else ():
            self._findings.labels(code, label).inc()

    def knows(self, agent: str) -> bool:
        return agent in self._agents

    def _added(self, agent: str) -> str:
        with self._adding:
            if len(self._agents) > MOST_AGENTS:
                return _OTHER
            self._agents.add(agent)
        self._start_series(agent, FAULTS)
        return agent

    def _start_series(self, agent: str, codes: Iterable[str]) -> None:
        """A series that starts at its first event hides that event from rate()."""
        for effect in EFFECTS:
            self._decisions.labels("call", effect, agent)
        for code in codes:
            self._findings.labels(code, agent)
