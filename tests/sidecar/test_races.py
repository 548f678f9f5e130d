"""Guarantees that hold however calls interleave, across threads and processes."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apc import Gate
from apc.sidecar.extract.addresses import links
from tests.support.serving import KEY
from tests.support.stores import audited

pytestmark = [pytest.mark.every_store, pytest.mark.slow]

MANIFEST = """
agent: counted
session: {max_steps: 5}
tools: {t: {props: []}}
---
agent: open
irreversible: [pay]
approvals: {grants: [{classes: [pay], max_uses: 3, ttl_seconds: 600}]}
tools:
  pay: {props: []}
  t: {props: []}
  a: {props: [untrusted_input]}
  b: {props: [sensitive_data]}
  c: {props: [state_change_or_egress]}
delegation: {may_call: [open]}
---
agent: browsing
provenance: {kinds: {url: {}}}
tools:
  search: {props: [], vouches: [{kind: url, field: ., links: true}]}
  fetch: {props: [], trusted_args: {url: url}}
---
agent: remembering
tools:
  look: {props: [], remembers: {order: {keep: [total]}}}
  cancel: {props: [], scope: has(seen.order), forgets: [order]}
  wire: {props: []}
  ship: {props: []}
requires: [{tools: [wire], after: [look], once: true}]
limits: [{tools: [ship], max: seen.order.total}]
"""


@pytest.fixture
def gate(gate_for):
    return gate_for(MANIFEST)


@pytest.fixture(autouse=True)
def _one_key(_own_folder_and_environment, monkeypatch):
    monkeypatch.setenv("APC_KEY", KEY)


@pytest.fixture(params=["threads", "processes", "two sidecars"])
def race(request, gate, store, serve):
    """Makes each (session, tool) call at the same moment, and gives their effects."""

    def in_threads(calls):
        start = threading.Barrier(len(calls))

        def decide(call):
            start.wait()
            return call[0].decide(call[1]).effect

        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(decide, calls))

    def in_processes(calls):
        plan = json.dumps([(session.id, tool) for session, tool in calls])
        script = Path(__file__).with_name("racers.py")
        return json.loads(subprocess.check_output([sys.executable, script, "manifests", store, plan], timeout=120))

    def in_two_sidecars(calls):
        return in_threads([(replicas[n % 2].session(session.id), tool) for n, (session, tool) in enumerate(calls)])

    if request.param == "two sidecars":
        servers = [serve(MANIFEST), serve(MANIFEST)]
        token = servers[0].token("host")
        replicas = [Gate.connect(server.url, token, timeout=120) for server in servers]
        # A host reaches only the sessions that it opened itself.
        gate.open_session = replicas[0].open_session
    yield {"threads": in_threads, "processes": in_processes, "two sidecars": in_two_sidecars}[request.param]
    assert audited(store).broken == {}


def test_fifty_racers_get_exactly_five_steps(gate, race):
    effects = race([(gate.open_session("counted"), "t")] * 50)
    assert (effects.count("allow"), effects.count("deny")) == (5, 45)


def test_racing_costs_honest_work_nothing(gate, race):
    assert race([(gate.open_session("open"), "t")] * 30) == ["allow"] * 30


def test_one_approval_admits_one_call_and_a_grant_its_number(gate, race):
    approved, granted = gate.open_session("open"), gate.open_session("open")
    gate.approve(approved.decide("pay").approval_id, reviewer="r")
    gate.approve(granted.decide("pay").approval_id, reviewer="r", grant=True)
    effects = race([(approved, "pay")] * 20 + [(granted, "pay")] * 10)
    assert sorted(effects[:20]) == ["allow"] + ["require_approval"] * 19
    assert sorted(effects[20:]) == ["allow"] * 3 + ["require_approval"] * 7
    with gate._backend.sidecar.store.read() as reader:
        assert [request.status for request in reader.approvals()] == ["used", "used", "pending", "pending"]


def test_one_record_serves_only_as_often_as_it_may(gate, race):
    session = gate.open_session("remembering")
    for tool, most in (("wire", 1), ("ship", 3), ("cancel", 1)):
        session.record_result(session.decide("look").id, {"total": 3})
        assert sorted(race([(session, tool)] * 12)) == ["allow"] * most + ["deny"] * (12 - most)


def test_three_siblings_never_bring_all_three_properties_together(gate, race):
    roots = [gate.open_session("open") for _ in range(10)]
    effects = race([(root.delegate("open"), tool) for root in roots for tool in "abc"])
    assert [sorted(effects[n : n + 3]) for n in range(0, 30, 3)] == [["allow", "allow", "require_approval"]] * 10


def test_while_opa_thinks_other_sessions_go_on_and_a_revocation_still_counts(gate, monkeypatch):
    slow, other = gate.open_session("open"), gate.open_session("open")
    engine, meanwhile = gate._backend.sidecar._engine, []
    query = engine.query

    def interrupted(rule, document):
        result = query(rule, document)
        if rule == "decision":
            monkeypatch.setattr(engine, "query", query)
            with ThreadPoolExecutor(1) as pool:
                meanwhile.extend(
                    [result["effect"], pool.submit(other.decide, "t").result().effect, gate.revoke(slow.id)]
                )
        return result

    monkeypatch.setattr(engine, "query", interrupted)
    assert [reason.code for reason in slow.decide("t").reasons] == ["revoked"]
    assert meanwhile == ["allow", "allow", True]


def test_sub_agents_take_turns_and_ask_once_each_though_their_queue_outlasts_the_timeout(gate, monkeypatch):
    root = gate.open_session("open")
    siblings = [root.delegate("open") for _ in range(24)]
    engine, asked = gate._backend.sidecar._engine, []
    query = engine.query

    def slowly(rule, document):
        asked.append(rule)
        time.sleep(0.1)
        return query(rule, document)

    monkeypatch.setattr(engine, "query", slowly)
    monkeypatch.setattr(engine, "timeout", 1.5)
    with ThreadPoolExecutor(len(siblings)) as pool:
        assert all(pool.map(lambda sibling: sibling.decide("t"), siblings))
    assert asked.count("decision") == len(siblings)


def test_the_session_goes_on_while_a_result_is_searched_for_links(gate, monkeypatch):
    session, find, meanwhile = gate.open_session("browsing"), links.find, []

    def interrupted(text):
        monkeypatch.setattr(links, "find", find)
        with ThreadPoolExecutor(1) as pool:
            meanwhile.append(pool.submit(session.decide, "search").result().effect)
        return find(text)

    search = session.decide("search")
    monkeypatch.setattr(links, "find", interrupted)
    session.record_result(search.id, "See https://a.example/b")
    assert meanwhile == ["allow"]
    assert session.decide("fetch", {"url": "https://a.example/b"})
