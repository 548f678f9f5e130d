"""One soak: rounds of every fault in a seeded order, under load, and then the audit."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from benchmarks.soak import coverage, evidence, load, policy
from benchmarks.soak.audit import Audit
from benchmarks.soak.client import Client
from benchmarks.soak.deployment import Deployment, deployed
from benchmarks.soak.faults import Faults
from benchmarks.soak.ledger import Ledger
from benchmarks.soak.waiting import Stalled, until

# From each replica, before the next fault.
_ADMISSIONS_TO_RECOVER = 3
_LONGEST_CALM_SECONDS = 0.5


@dataclass
class Effect:
    """Of all the faults of one kind."""

    times: int = 0
    failed_requests: Counter[str] = field(default_factory=Counter)
    opa_restarts: int = 0
    admissions_after: int = 0
    slowest_recovery_seconds: float = 0.0


@dataclass
class Report:
    faults: dict[str, Effect]
    seconds: float = 0.0
    admissions: int = 0
    records: int = 0
    met: dict[str, int] = field(default_factory=dict)
    violations: dict[str, list[str]] = field(default_factory=dict)


def soak(store: str, seed: int, seconds: float, kinds: Sequence[str]) -> Report:
    report, ledger, stalls = Report({kind: Effect() for kind in kinds}), Ledger(), []
    with deployed(store, policy.manifests()) as deployment:
        faults, start = Faults(deployment, Client(deployment, ledger), ledger, random.Random(seed)), time.monotonic()
        try:
            with load.running(faults.client, seed) as check_load:
                _rounds(faults, report.faults, start + seconds, check_load)
                until("the load to meet every rule", lambda: all(coverage.met(ledger.answers[:]).values()))
        except Stalled as error:
            stalls.append(str(error))
        report.seconds = round(time.monotonic() - start, 1)
        stalls += _stop(deployment)
        found = evidence.read(deployment.store)
        report.violations = Audit(ledger, found).violations() | {"service": stalls}
        if (verified := deployment.apc("audit", "verify")).returncode:
            report.violations["chains"].append(f"apc audit verify: {verified.stdout}{verified.stderr}")
    report.admissions, report.records = sum(answer.is_admission for answer in ledger.answers), len(found.records)
    report.met = coverage.met(ledger.answers)
    return report


def _rounds(faults: Faults, effects: dict[str, Effect], deadline: float, check_load: Callable[[], None]) -> None:
    """The first round is always played to its end."""
    _recover(faults, len(faults.ledger.answers))
    while True:
        for kind in faults.chance.sample(list(effects), len(effects)):
            if time.monotonic() > deadline and all(effect.times for effect in effects.values()):
                return
            try:
                _play(faults, kind, effects[kind])
            except Stalled as error:
                raise Stalled(f"{kind}: {error}; the last failures were {faults.ledger.failures[-3:]}") from None
            check_load()


def _play(faults: Faults, kind: str, effect: Effect) -> None:
    ledger, replicas = faults.ledger, faults.deployment.replicas
    failures, restarts = len(ledger.failures), sum(replica.opa_restarts for replica in replicas)
    getattr(faults, kind)()
    ended, answers = time.monotonic(), len(ledger.answers)
    _recover(faults, answers)
    effect.slowest_recovery_seconds = max(effect.slowest_recovery_seconds, round(time.monotonic() - ended, 1))
    time.sleep(faults.chance.uniform(0, _LONGEST_CALM_SECONDS))
    effect.times += 1
    effect.failed_requests += ledger.failures_since(failures)
    effect.opa_restarts += sum(replica.opa_restarts for replica in replicas) - restarts
    effect.admissions_after += sum(answer.is_admission for answer in ledger.answers[answers:])


def _recover(faults: Faults, answers_before: int) -> None:
    """Only a request that is first sent from now on counts, since a retry may get an old answer."""
    now = time.monotonic()

    def all_admit() -> bool:
        fresh = (answer for answer in faults.ledger.answers[answers_before:] if answer.sent > now)
        admitted = Counter(answer.replica for answer in fresh if answer.is_admission)
        return all(admitted[number] >= _ADMISSIONS_TO_RECOVER for number in range(len(faults.deployment.replicas)))

    until("every replica to admit calls", all_admit)


def _stop(deployment: Deployment) -> list[str]:
    problems = [f"a sidecar ended with status {status}" for each in deployment.replicas if (status := each.stop())]
    if deployment.postgres:
        deployment.postgres.limit_files(None)
        deployment.postgres.keep_up()
    return problems + [f"a sidecar logged {text}" for each in deployment.replicas for text in each.tracebacks]
