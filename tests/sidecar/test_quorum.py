"""OPA counts a request's reviewers, and never while the store is held."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from apc import OpaUnavailable
from apc.server.problems import status_and_detail

TWO_REVIEWERS = "{agent: a, tools: {pay: {props: []}}, irreversible: [pay], approvals: {reviewers: {quorum: 2}}}"


@pytest.mark.every_store
def test_the_store_is_free_while_opa_counts(gate_for, monkeypatch):
    gate = gate_for(TWO_REVIEWERS)
    session, engine = gate.open_session("a"), gate._backend.sidecar._engine
    request, query, charges = session.decide("pay").approval_id, engine.query, []

    def after_a_charge(rule, document):
        with ThreadPoolExecutor(1) as other:
            charges.append(other.submit(session.charge, tokens=1).result())
        return query(rule, document)

    monkeypatch.setattr(engine, "query", after_a_charge)
    assert [gate.approve(request, reviewer) for reviewer in ("ann", "bob")] == ["pending", "approved"]
    assert len(charges) == 2


def test_an_outage_is_blamed_on_opa_and_loses_no_request(gate_for, monkeypatch):
    gate = gate_for(TWO_REVIEWERS)
    request = gate.open_session("a").decide("pay").approval_id

    def down(_rule, _document):
        raise OpaUnavailable("OPA cannot be reached")

    with monkeypatch.context() as patch:
        patch.setattr(gate._backend.sidecar._engine, "query", down)
        with pytest.raises(OpaUnavailable) as raised:
            gate.approve(request, "ann")
    assert status_and_detail(raised.value) == (503, "the sidecar cannot use OPA just now; its log has the cause")
    assert gate.approve(request, "ann") == "pending"
