"""Each fault: cause it, wait until it has bitten, and end it. One that does not bite fails the soak."""

import random
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.soak import processes
from benchmarks.soak.client import Client
from benchmarks.soak.deployment import Deployment
from benchmarks.soak.lapses import Latecomer
from benchmarks.soak.ledger import Ledger
from benchmarks.soak.postgres import Postgres
from benchmarks.soak.replica import Replica
from benchmarks.soak.waiting import until

# A decision is denied and any other request is refused. Every host may be in the middle of one of those.
_STORE_FAILURES = ("evidence_unavailable", "status_503")
_LONGEST_HOLD_SECONDS = 0.5
_LONG_STEPS_SECONDS = (60, 3600, 2 * 86_400)
# Less than either write-ahead log reaches, and at no page's edge, so that a write can also be cut in two.
_MOST_BYTES = 200_000


@dataclass
class Faults:
    deployment: Deployment
    client: Client
    ledger: Ledger
    chance: random.Random

    def kill_opa(self) -> None:
        self._signal_opa(signal.SIGKILL)

    def freeze_opa(self) -> None:
        self._signal_opa(signal.SIGSTOP)

    def kill_sidecar(self) -> None:
        self._restart([self.chance.choice(self.deployment.replicas)])

    def kill_postgres(self) -> None:
        bitten = self._watch_for(*_STORE_FAILURES)
        self._postgres.kill()
        bitten()
        self._postgres.start()

    def freeze_postgres(self) -> None:
        bitten = self._watch_for(*_STORE_FAILURES)
        with self._postgres.frozen():
            bitten()

    def fill_disk(self) -> None:
        self._fill()
        self._limit_files(None)
        if self.deployment.postgres:
            self.deployment.postgres.keep_up()

    def fill_disk_and_kill(self) -> None:
        """Whoever wrote the store dies with writes that have failed, and their successors find what is left."""
        filled_at = time.monotonic()
        self._fill()
        if self.deployment.postgres:
            self.kill_postgres()
        else:
            self._restart(self.deployment.replicas, filled_at)

    def clock_back(self) -> None:
        """On some replicas or all, to when things that have lapsed were valid, and then much further."""
        replicas = self.chance.sample(self.deployment.replicas, self.chance.randint(1, len(self.deployment.replicas)))
        latecomer = Latecomer(self.client)
        self._step_back(replicas, latecomer.let_things_lapse())
        latecomer.try_again()
        self._step_back(replicas, self.chance.choice(_LONG_STEPS_SECONDS))
        latecomer.go_on()

    def clock_back_and_kill(self) -> None:
        """Every replica at once, so that only the store remembers what time it was."""
        latecomer = Latecomer(self.client)
        self._step_back(self.deployment.replicas, latecomer.let_things_lapse())
        killed_at = time.monotonic()
        self._restart(self.deployment.replicas)
        self._step_back(self.deployment.replicas, time.monotonic() - killed_at)
        latecomer.try_again()
        latecomer.go_on()

    @property
    def _postgres(self) -> Postgres:
        assert self.deployment.postgres
        return self.deployment.postgres

    def _watch_for(self, *causes: str) -> Callable[[], None]:
        """Gives a way to wait until a request has failed for one of these causes, and then a little longer."""
        before, hold = len(self.ledger.failures), self.chance.uniform(0, _LONGEST_HOLD_SECONDS)

        def wait() -> None:
            until(f"a failure with {' or '.join(causes)}", lambda: self.ledger.failures_since(before).keys() & causes)
            time.sleep(hold)

        return wait

    def _signal_opa(self, signal_number: int) -> None:
        """The sidecar has to end this one by itself."""
        replica = self.chance.choice(self.deployment.replicas)
        until("an OPA to run", replica.opa)
        victims, restarts = replica.opa(), replica.opa_restarts
        processes.send(victims, signal_number)
        until("another OPA", lambda: replica.opa_restarts > restarts and set(replica.opa()) - set(victims))

    def _restart(self, replicas: Sequence[Replica], down_since: float | None = None) -> None:
        bitten, down_since = self._watch_for("no_answer"), down_since or time.monotonic()
        for replica in replicas:
            replica.kill()
        bitten()
        for replica in replicas:
            replica.launch()
        for replica in replicas:
            replica.await_listening()
        self.ledger.restarts.append((down_since, time.monotonic()))

    def _fill(self) -> None:
        bitten = self._watch_for(*_STORE_FAILURES)
        self._limit_files(self.chance.randrange(1, _MOST_BYTES, 2))
        bitten()

    def _limit_files(self, size: int | None) -> None:
        if self.deployment.postgres:
            self.deployment.postgres.limit_files(size)
        else:
            processes.limit_files([replica.pid for replica in self.deployment.replicas], size)

    def _step_back(self, replicas: Sequence[Replica], seconds: float) -> None:
        for replica in replicas:
            replica.set_clock_back(seconds)
        until("the step to show in the logs", lambda: all(replica.logs_its_setback() for replica in replicas))


ON_EITHER_STORE = (
    "kill_opa",
    "freeze_opa",
    "kill_sidecar",
    "fill_disk",
    "fill_disk_and_kill",
    "clock_back",
    "clock_back_and_kill",
)
ON_POSTGRES = ("kill_postgres", "freeze_postgres")
