"""The system's clock steps back, under a gate that runs and under one that starts afterwards."""

import time
from types import SimpleNamespace

import pytest

from apc import Conflict, InvalidInput
from apc.server.health import Health
from apc.server.service import Service
from apc.sidecar import clock
from tests.support.manifests import codes
from tests.support.stores import records, sql

AGENTS = """
agent: a
irreversible: [pay]
approvals: {ttl_seconds: 60, grants: [{classes: [pay], max_uses: 5, ttl_seconds: 60}]}
limits: [{tools: [ping], max: 1, window_seconds: 60}]
credentials: {crm: [read]}
tools: {t: {props: []}, pay: {props: []}, ping: {props: []}}
---
agent: delayed
irreversible: [pay]
approvals: {ttl_seconds: 60, irreversible: {delay_seconds: 10}}
tools: {pay: {props: []}}
---
agent: brief
session: {max_wall_clock_seconds: 60}
tools: {t: {props: []}}
"""
DAY = 86_400


class Machine:
    """Both of the system's clocks, as apc reads them."""

    def __init__(self):
        self.wall, self.running = time.time_ns(), 0

    def wait(self, seconds):
        self.running += seconds * 10**9
        self.step(seconds)

    def step(self, seconds):
        self.wall += seconds * 10**9


@pytest.fixture
def machine(monkeypatch):
    it = Machine()
    read = {"time_ns": lambda: it.wall, "monotonic_ns": lambda: it.running, "monotonic": lambda: it.running / 10**9}
    monkeypatch.setattr(clock, "time", SimpleNamespace(**read))
    return it


@pytest.mark.every_store
@pytest.mark.parametrize("restarts", [False, True])
def test_what_has_lapsed_stays_so(gate_for, store, machine, restarts):
    gate = gate_for(AGENTS)
    approved, granted, unanswered, delayed, brief = map(gate.open_session, ("a", "a", "a", "delayed", "brief"))
    gate.approve(approved.decide("pay").approval_id, "rita")
    gate.approve(granted.decide("pay").approval_id, "rita", grant=True)
    request, token = unanswered.decide("pay").approval_id, unanswered.credential("crm", ["read"]).token
    delayed.decide("pay")
    machine.wait(2 * DAY)
    assert unanswered.decide("t")
    machine.step(20 - 2 * DAY)

    gate = gate_for(AGENTS) if restarts else gate
    effects = [gate.session(session.id).decide("pay").effect for session in (approved, granted, delayed)]
    assert effects == ["require_approval"] * 3
    assert codes(gate.session(brief.id).decide("t")) == ["budget_time"]
    assert gate.introspect(token) == {"active": False}
    with pytest.raises(Conflict, match="lapsed"):
        gate.approve(request, "rita")


def test_work_goes_on_and_time_still_passes(gate_for, machine, caplog):
    gate = gate_for(AGENTS)
    session, delayed, brief = map(gate.open_session, ("a", "delayed", "brief"))
    gate.approve(session.decide("pay").approval_id, "rita")
    assert [bool(session.decide("ping")), bool(delayed.decide("pay"))] == [True, False]
    machine.step(-365 * DAY)
    assert [bool(session.decide(tool)) for tool in ("pay", "ping")] == [True, False]
    machine.wait(61)
    assert [bool(session.decide("ping")), bool(delayed.decide("pay")), bool(brief.decide("t"))] == [True, True, False]
    assert caplog.text.count("behind the store's time") == 1


def test_the_lead_wears_off(machine):
    steady = clock.SteadyClock()
    machine.step(-10)
    leads = []
    for _ in range(4):
        leads.append((steady() - clock.system_clock()) / 10**6)
        machine.wait(500)
    assert leads == [10, 5, 0, 0]


@pytest.mark.every_store
def test_a_gate_and_a_command_that_are_behind_keep_up_with_one_that_is_ahead(gate_for, store, machine, apc):
    behind, ahead = gate_for(AGENTS), gate_for(AGENTS)
    ahead._backend.sidecar.clock = lambda: clock.system_clock() + 3600 * 10**6
    session = ahead.open_session("a")
    assert apc("approvals", "approve", session.decide("pay").approval_id, "--store", store).exit_code == 0
    machine.wait(1)
    assert behind.session(session.id).decide("pay")
    times = [record["at"] for record in records(store, session.id)]
    assert times == sorted(times)


def test_a_service_notes_the_time_while_nothing_is_decided(gate_for, machine):
    gate = gate_for(AGENTS)
    session = gate.open_session("brief")
    machine.wait(100)
    assert Health(Service(gate._backend)).probe() == {"opa": True, "store": True}
    machine.step(-90)
    assert codes(gate_for(AGENTS).session(session.id).decide("t")) == ["budget_time"]


def test_a_store_that_was_taken_into_the_future_can_be_brought_back(gate_for, store, machine, monkeypatch):
    def opened_at():
        gate = gate_for(AGENTS)
        Health(Service(gate._backend)).probe()
        return records(store, gate.open_session("a").id)[0]["at"]

    machine.step(3650 * DAY)
    future = opened_at()
    machine.step(-3650 * DAY)
    assert opened_at() == future
    monkeypatch.setenv("APC_CLOCK", "system")
    opened_at()
    monkeypatch.delenv("APC_CLOCK")
    assert opened_at() == clock.system_clock()
    monkeypatch.setenv("APC_CLOCK", "sundial")
    with pytest.raises(InvalidInput, match="steady or system"):
        gate_for(AGENTS)


@pytest.mark.parametrize("body", ["{", "[]", '{"at": "noon"}'])
def test_a_damaged_record_stops_no_other_session(gate_for, store, body):
    gate_for(AGENTS).open_session("a")
    sql(store, f"UPDATE records SET body = '{body}' WHERE kind = 'open'")
    assert gate_for(AGENTS).open_session("a").decide("t")
