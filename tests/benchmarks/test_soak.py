"""A short soak on each store, and proof that its audit can fail."""

import json
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from benchmarks.soak import evidence, policy
from benchmarks.soak.audit import Audit
from benchmarks.soak.client import Client
from benchmarks.soak.deployment import deployed
from benchmarks.soak.lapses import Latecomer
from benchmarks.soak.ledger import Ledger
from tests.support.pages import blocks
from tests.support.paths import REPOSITORY
from tests.support.stores import sql

STORE_FAILURES = {"evidence_unavailable", "status_503"}
# To keep it short: the freezes last until a time-out, and each store takes its share of the rest.
LEFT_OUT = {
    "sqlite": ["freeze_opa", "fill_disk_and_kill", "clock_back", "kill_sidecar"],
    "postgresql": ["freeze_opa", "fill_disk_and_kill", "clock_back_and_kill", "kill_opa", "freeze_postgres"],
}


def soak(store):
    documented = shlex.split(blocks("docs/faults.md", "sh")[0], comments=True)[1:]
    words = ["--seconds=0", f"--store={store}", "--format=json", "--without", *LEFT_OUT[store]]
    done = subprocess.run([sys.executable, *documented, *words], cwd=REPOSITORY, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return json.loads(done.stdout)


def test_every_fault_bites_and_no_guarantee_is_broken():
    with ThreadPoolExecutor() as pool:
        sqlite, postgresql = pool.map(soak, LEFT_OUT)
    for report in (sqlite, postgresql):
        faults = report["faults"]
        assert faults["fill_disk"]["failed_requests"].keys() & STORE_FAILURES
        assert all(effect["times"] and effect["admissions_after"] for effect in faults.values())
        assert all(report["met"].values())
        assert not any(report["violations"].values())
    assert sqlite["faults"]["kill_opa"]["opa_restarts"]
    assert sqlite["faults"]["clock_back_and_kill"]["failed_requests"]["no_answer"]
    assert postgresql["faults"]["kill_sidecar"]["failed_requests"]["no_answer"]
    assert postgresql["faults"]["kill_postgres"]["failed_requests"].keys() & STORE_FAILURES


class Bench:
    def __init__(self, deployment):
        self.deployment, self.store, self.ledger = deployment, deployment.store, Ledger()
        self.client = Client(deployment, self.ledger)

    def violations(self):
        found = Audit(self.ledger, evidence.read(self.store)).violations()
        return {check: violations for check, violations in found.items() if violations}


@pytest.fixture
def bench_for():
    with ExitStack() as stack:
        yield lambda manifests: Bench(stack.enter_context(deployed("sqlite", manifests, replicas=1)))


def test_the_audit_catches_a_lost_record_and_one_that_no_host_was_told_of(bench_for):
    bench = bench_for(policy.manifests())
    session = bench.client.open("clerk")
    bench.client.charge(session, 5)
    untold, lost = bench.client.call(session, "look"), bench.client.call(session, "look")
    assert bench.violations() == {}

    # As a commit that was never made durable would leave it: the chain is whole, and one record shorter.
    sql(
        bench.store,
        f"DELETE FROM records WHERE id = '{lost.record_id}'",
        "UPDATE sessions SET (length, head) = (SELECT max(position), hash FROM records WHERE session_id = sessions.id)",
    )
    assert bench.violations() == {
        "evidence": [f"{lost.record_id} was acknowledged as allow, and has no record of its own"]
    }
    bench.ledger.answers.remove(untold)
    assert f"{untold.record_id} is on record, and no host was told" in str(bench.violations())
    sql(bench.store, "DELETE FROM records WHERE kind = 'charge'")
    assert "charged 1 times, and 0 are on record" in str(bench.violations()["evidence"])
    assert "does not follow" in str(bench.violations()["chains"])


def test_the_audit_catches_each_ceiling_that_is_passed_by_one(bench_for):
    lax = policy.manifests()
    for limit in lax[0]["limits"]:
        limit["max"] += 1
    for document in lax:
        ceilings = document.get("session", {})
        ceilings |= {key: ceilings[key] + 1 for key in ("max_steps", "max_spend_usd") if key in ceilings}
    bench = bench_for(lax)
    client = bench.client

    def calls(principal, tool, count, **args):
        assert all(client.call(principal, tool, client.new_job() | args).is_admission for _ in range(count))

    root = client.open("clerk")
    calls(client.delegate(root), "look", policy.MAX_STEPS["helper"] + 1)
    calls(root, "look", policy.MAX_STEPS["clerk"] - policy.MAX_STEPS["helper"] - 1)
    spender = client.open("clerk")
    client.charge(spender, policy.MAX_SPEND_CENTS - policy.BUY_CENTS + 1)
    calls(spender, "buy", 1)
    calls(client.open("clerk"), "mail", policy.MAILS_PER_SESSION + 1)
    for amount in (policy.TRANSFERRED_PER_USER, 1):
        calls(client.open("clerk", "u"), "transfer", 1, amount=amount)
    found = bench.violations()
    assert list(found) == ["ceilings"]
    assert [text.partition(":")[0] for text in found["ceilings"]] == [
        *("max_steps", "max_steps", "max_spend_usd", "mails", "sums")
    ]

    # On a slow machine, it may take several tries to get that many into one window.
    for user in range(50):
        calls(client.open("clerk", f"u-{user}"), "ping", policy.PINGS_PER_WINDOW + 1)
        if "pings" in str(bench.violations()):
            break
    assert f"is number {policy.PINGS_PER_WINDOW + 1} of its window" in bench.violations()["ceilings"][-1]


def test_the_audit_catches_an_approval_that_is_used_twice_and_a_grant_that_is_overdrawn(bench_for):
    bench = bench_for(policy.manifests())
    client, session, job = bench.client, bench.client.open("clerk"), bench.client.new_job()
    approval, grant = (client.call(session, tool, job).told["approval_id"] for tool in ("pay", "refund"))
    client.review(approval, "approve")
    client.review(grant, "approve", grant=True)
    assert all(client.call(session, tool, job).is_admission for tool in ("pay", *["refund"] * policy.GRANT_USES))
    assert bench.violations() == {}

    sql(bench.store, f"UPDATE approvals SET status = iif(id = '{grant}', 'granted', 'approved'), uses = 0")
    paid, refunded = (client.call(session, tool, job).record_id for tool in ("pay", "refund"))
    assert bench.violations() == {
        "approvals": [f"{paid} is use 2 of {approval}", f"{refunded} is use {policy.GRANT_USES + 1} of {grant}"]
    }


def test_the_audit_catches_what_comes_back_to_life_under_the_systems_clock(bench_for, monkeypatch):
    monkeypatch.setenv("APC_CLOCK", "system")
    bench = bench_for(policy.manifests())
    latecomer, start = Latecomer(bench.client), time.monotonic()
    latecomer.let_things_lapse()
    # To before it all, where a time budget has room however slow this machine is.
    bench.deployment.replicas[0].set_clock_back(time.monotonic() - start + 3600)
    latecomer.try_again()
    assert [text.partition(":")[0] for text in bench.violations()["lapses"]] == ["look"]
