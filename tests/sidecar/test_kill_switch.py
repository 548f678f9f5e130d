"""One switch stops an agent in every session, and releasing it loses nothing."""

import pytest

from apc import Denied
from apc.ir.node import to_json
from tests.support.manifests import codes
from tests.support.stores import records

pytestmark = pytest.mark.every_store

AGENTS = """
agent: lead
tools: {t: {props: []}}
delegation: {may_call: [helper]}
---
agent: helper
tools: {t: {props: []}}
"""


@pytest.fixture
def gate(gate_for, store, monkeypatch):
    monkeypatch.setenv("APC_STORE", str(store))
    return gate_for(AGENTS)


@pytest.mark.parametrize(
    ("switch", "stopped"),
    [("helper", [False, True, True]), ("lead", [True, True, False]), ("--all", [True, True, True])],
)
def test_it_stops_every_chain_that_has_the_agent(apc, gate, switch, stopped):
    lead = gate.open_session("lead")
    sessions = [lead, lead.delegate("helper"), gate.open_session("helper")]
    assert apc("kill-switch", "on", switch).stderr == ""
    assert [codes(session.decide("t")) == ["halted"] for session in sessions] == stopped
    with pytest.raises(Denied, match="halted"):
        lead.delegate("helper")
    with pytest.raises(Denied, match="halted"):
        gate.open_session("lead" if switch == "--all" else switch)
    apc("kill-switch", "off", switch)
    assert all(session.decide("t") for session in sessions)


def test_it_is_on_the_record_and_says_when_it_may_not_do_what_was_meant(apc, report, gate, store):
    gate.open_session("lead")
    assert "no agent called lea has run" in apc("kill-switch", "on", "lea", "--reason=Incident", "--by=olga").stderr
    assert [gate.halt(None, "otto"), gate.halt(None, "otto")] == [True, False]
    assert "still on for all agents" in apc("kill-switch", "off", "lead").stderr
    assert "still on for lea" in apc("kill-switch", "off", "--all", "--by=olga").stderr
    [halt] = report("kill-switch", "list")["halted"]
    assert (halt["agent"], halt["by"], halt["reason"]) == ("lea", "olga", "Incident")
    thrown = [(r["kind"], r["agent"], r["by"]) for r in records(store, "journal", "halt", "release")]
    assert thrown == [("halt", "lea", "olga"), ("halt", None, "otto"), ("release", None, "olga")]
    assert [apc("kill-switch", "on", *words).exit_code for words in ([], [""], ["lead", "--all"])] == [2, 2, 2]


def test_it_catches_a_call_that_opa_is_already_thinking_about(gate, monkeypatch):
    session, engine = gate.open_session("lead"), gate._backend.sidecar._engine
    query = engine.query

    def interrupted(rule, document):
        result = query(rule, document)
        if rule == "decision":
            gate.halt("lead")
        return result

    monkeypatch.setattr(engine, "query", interrupted)
    assert codes(session.decide("t")) == ["halted"]


def test_an_answer_that_ignores_it_admits_nothing(gate, monkeypatch):
    session, engine = gate.open_session("lead"), gate._backend.sidecar._engine
    query = engine.query
    gate.halt("lead")
    monkeypatch.setattr(engine, "query", lambda rule, document: query(rule, to_json(document) | {"halted": False}))
    assert codes(session.decide("t")) == ["engine_unavailable"]
