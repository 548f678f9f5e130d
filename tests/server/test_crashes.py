"""A sidecar or its database dies in mid-traffic, or cannot write."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import requests

from apc import Denied, StoreError
from benchmarks.soak.postgres import Postgres
from benchmarks.soak.processes import limit_files
from tests.support.manifests import codes, write_folder
from tests.support.serving import KEY, Client, Served
from tests.support.stores import audited, records
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

AGENT = "agent: a\ntools: {t: {props: []}}"
HOSTS = 6
MOST_CALLS = 2000


def admissions(store, session):
    return [r["id"] for r in records(store, session.rpartition("/")[2], "call") if r["effect"] == "allow"]


def until_it_fails(host, sessions, crash):
    """Calls from several threads, with a crash among them. Gives what each was told, and the call that failed."""
    told, enough = [[] for _ in sessions], threading.Event()

    def work(number):
        for step in range(MOST_CALLS):
            call = {"tool": "t", "request_id": f"{number}-{step}"}
            answer = {"effect": "lost"}
            with suppress(requests.RequestException):
                answer = host.post(f"{sessions[number]}/decide", **call).json()
            if answer["effect"] != "allow":
                return call
            told[number].append(answer["id"])
            if min(map(len, told)) >= 5:
                enough.set()
        return None

    with ThreadPoolExecutor(len(sessions)) as pool:
        failed = pool.map(work, range(len(sessions)))
        enough.wait(60)
        crash()
        return told, list(failed)


def assert_nothing_lost_or_doubled(store, host, sessions, told, failed):
    """A call that was cut off may or may not have been recorded. Its retry settles that, either way."""
    for session, ids, call in zip(sessions, told, failed, strict=True):
        assert set(ids) <= set(admissions(store, session))
        ids.append(host.post(f"{session}/decide", **call).json()["id"])
    for session in set(sessions):
        acknowledged = [found for other, ids in zip(sessions, told, strict=True) if other == session for found in ids]
        assert sorted(admissions(store, session)) == sorted(acknowledged)
        assert host.get(session).json()["steps"] == len(acknowledged) >= 12
    assert audited(store).broken == {}


@pytest.mark.every_store
def test_kill_9_loses_no_admission_that_was_acknowledged(serve, store):
    doomed, survivor = serve(AGENT), serve(AGENT)
    host = doomed.client("host")
    sessions = [host.open("a") for _ in range(HOSTS // 2)] * 2
    told, failed = until_it_fails(host, sessions, doomed.process.kill)
    assert_nothing_lost_or_doubled(store, Client(survivor.url, host.token), sessions, told, failed)


def test_a_sidecar_that_cannot_write_is_not_ready_and_admits_nothing_until_it_can(serve, store):
    server = serve(AGENT)
    host = server.client("host")
    session = host.open("a")
    limit_files([server.process.pid], 0)
    assert host.get("/readyz").json()["store"] is False
    assert [reason["code"] for reason in host.post(f"{session}/decide", tool="t").json()["reasons"]] == [
        "evidence_unavailable"
    ]
    limit_files([server.process.pid], None)
    assert host.get("/readyz").ok
    assert [host.post(f"{session}/decide", tool="t").json()["id"]] == admissions(store, session)


def test_a_database_restart_gives_denials_and_then_recovery(tmp_path, monkeypatch):
    monkeypatch.setenv("APC_KEY", KEY)
    folder = write_folder(tmp_path / "manifests", AGENT)
    with closing(Postgres()) as database, closing(Served(folder, store=database.url())) as server:
        host, gate = server.client("host"), server.gate("host")
        session, sessions = gate.open_session("a"), [host.open("a") for _ in range(HOSTS // 2)] * 2
        told, failed = until_it_fails(host, sessions, database.crash)

        assert codes(session.decide("t")) == ["evidence_unavailable"]
        with pytest.raises(Denied, match="evidence_unavailable"):
            gate.open_session("a")
        assert host.post(f"{sessions[0]}/charge", tokens=1).status_code == 503
        assert (host.get("/readyz").json()["store"], host.get("/healthz").ok) == (False, True)
        with pytest.raises(StoreError, match="refused"):
            records(database.url(), "journal")

        database.start()
        assert eventually(lambda: host.get("/readyz").ok)
        assert_nothing_lost_or_doubled(database.url(), host, sessions, told, failed)

        # With no traffic in between, the pool is left full of dead connections, and those must cost no call.
        database.crash()
        database.start()
        assert all(session.decide("t") for _ in range(3))
