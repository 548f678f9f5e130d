"""OPA is told of a grant that has run out, and is the one to say so."""

import pytest

from apc.language.units import MILLION
from apc.sidecar.clock import system_clock
from apc.sidecar.stores.queries import approvals
from tests.support.opa import Recording

pytestmark = pytest.mark.every_store

MANIFESTS = """
role: wary-of-wires
irreversible: [wire]
approvals: {grants: [{classes: [move], max_uses: 9, ttl_seconds: 10}]}
---
agent: a
roles: [wary-of-wires]
irreversible: [pay, wire, wipe]
approvals: {grants: [{classes: [move, erase], max_uses: 9, ttl_seconds: 600}]}
tools: {pay: {class: move, props: []}, wire: {class: move, props: []}, wipe: {class: erase, props: []}}
"""


@pytest.fixture
def gate(gate_for, store):
    return gate_for(MANIFESTS)


@pytest.fixture
def wait(gate):
    moves = [system_clock()]
    gate._backend.sidecar.clock = lambda: sum(moves)
    return moves.append


def grant(gate, session, tool):
    request = session.decide(tool).approval_id
    gate.approve(request, "ann", grant=True)
    return request


def test_a_grant_ends_when_its_reviewer_was_told_though_this_call_would_be_offered_longer(gate, wait):
    sidecar, session = gate._backend.sidecar, gate.open_session("a")
    granted = grant(gate, session, "wire")
    wait(10 * MILLION - 1)
    assert session.decide("pay").approval_id == granted
    wait(1)
    sidecar._engine = recording = Recording(sidecar._engine)
    assert session.decide("pay").effect == "require_approval"
    [(question, _)] = recording.exchanges
    assert [each["ends_at"] for each in question["grants"]] == [question["now"]]


def test_newer_grants_that_have_run_out_do_not_crowd_out_a_live_one(gate, wait, monkeypatch):
    monkeypatch.setattr(approvals, "_MOST_GRANTS", 2)
    session = gate.open_session("a")
    live = grant(gate, session, "wipe")
    for _ in range(3):
        wait(1)
        grant(gate, session, "wire")
        wait(10 * MILLION)
    decision = session.decide("wipe")
    assert (decision.effect, decision.approval_id) == ("allow", live)
