"""The Python API, on a real OPA."""

import logging
import pickle
import stat
from decimal import Decimal

import pytest

from apc import Conflict, Denied, InvalidInput, NotFound
from apc.sidecar.clock import system_clock
from tests.support.manifests import WITH_A_HELPER, codes
from tests.support.stores import dump, sql, tables_with

pytestmark = pytest.mark.every_store

DESK = """
agent: desk
session: {max_steps: 5, max_spend_usd: 0.3, max_tokens: 10, on_exceeded: deny}
irreversible: [refund]
rules: [{id: rush, when: has(facts.rush), effect: require_approval, reason: Haste makes waste.}]
tools:
  refund: {props: []}
  look: {props: [], scope: "facts.owner == session.customer"}
  read: {props: [], resource: "file:{path|path}"}
  think: {props: []}
scope: {deny: ["file:**/.env"]}
"""
DESK += WITH_A_HELPER + "---\nagent: unrelated\nsession: {max_steps: 1}\n"


@pytest.fixture
def gate(gate_for):
    return gate_for(DESK)


@pytest.fixture
def session(gate):
    return gate.open_session("desk", user="u-17", context={"customer": "SECRET-CUSTOMER", "cwd": "/SECRET-FOLDER"})


def test_a_reason_has_its_code_effect_policy_and_position(session):
    decision = session.decide("think", facts={"rush": True})
    [reason] = decision.reasons
    assert (bool(decision), decision.effect) == (False, "require_approval")
    assert (reason.code, reason.effect, reason.policy, reason.id) == ("rule", "require_approval", "agent:desk", "rush")
    assert (str(reason.source), reason.source.line) == ("agent.yaml:4:10", 4)
    assert reason.message.endswith("Haste makes waste.")
    assert decision.approval_id in decision.message


def test_a_decision_reveals_neither_facts_nor_context(session):
    for decision in (session.decide("look", facts={"owner": "SECRET-OWNER"}), session.decide("read", {"path": ".env"})):
        assert decision.effect == "deny"
        assert "SECRET" not in f"{decision!r} {decision.to_json()} {decision.message}"


def test_check_gives_the_same_answer_and_changes_nothing(gate, session, store):
    before = dump(store)
    assert [session.check(tool).effect for tool in ("think", "refund", "look")] == ["allow", "require_approval", "deny"]
    assert dump(store) == before
    gate.approve(session.decide("refund", {"amount": 20}).approval_id, reviewer="r-2")
    answers = [
        bool(ask("refund", {"amount": 20.0})) for ask in (session.check, session.check, session.decide, session.check)
    ]
    assert answers == [True, True, True, False]


def test_a_pending_request_is_returned_until_a_new_finding_supersedes_it(gate, session):
    first = session.decide("refund").approval_id
    assert session.decide("refund").approval_id == first
    second = session.decide("refund", facts={"rush": True}).approval_id
    assert second != first
    assert session.decide("refund").approval_id == second
    with pytest.raises(Conflict, match="superseded"):
        gate.approve(first, reviewer="r")
    gate.approve(second, reviewer="r")
    with pytest.raises(Conflict, match="is approved"):
        gate.reject(second, reviewer="r")
    assert session.decide("refund").approval_id == second


def test_a_request_lapses_after_24_hours_and_an_approval_is_not_valid_before_it_is_given(gate, session):
    now = system_clock()
    gate._backend.sidecar.clock = lambda: now
    first = session.decide("refund").approval_id
    now += 24 * 3600 * 10**6 - 1
    assert session.decide("refund").approval_id == first
    now += 1
    with pytest.raises(Conflict, match="lapsed"):
        gate.approve(first, reviewer="r")
    gate.approve(session.decide("refund").approval_id, reviewer="r")
    now -= 1
    assert session.decide("refund").effect == "require_approval"


@pytest.mark.parametrize("unknown", ["a_nope", None, 7, "\ud800"], ids=ascii)
def test_an_unknown_id_is_not_found(gate, unknown):
    with pytest.raises(NotFound):
        gate.approve(unknown, reviewer="r")
    with pytest.raises(NotFound):
        gate.session(unknown)


def test_a_review_needs_a_reviewer(gate, session):
    with pytest.raises(InvalidInput, match="reviewer"):
        gate.approve(session.decide("refund").approval_id, reviewer=" ")


def test_a_bad_charge_is_refused_whole(session, store):
    before = dump(store)
    for bad in (-1, "-0.01", float("nan"), float("inf"), "NaN", Decimal("Infinity"), "1e400", True, None, "ten"):
        with pytest.raises(InvalidInput, match="spend_usd"):
            session.charge(tokens=1, spend_usd=bad)
        with pytest.raises(InvalidInput, match="tokens"):
            session.charge(tokens=bad, spend_usd=1)
    with pytest.raises(InvalidInput, match="whole"):
        session.charge(tokens=0.5)
    assert dump(store) == before


def test_charges_are_exact_and_never_rounded_away(session):
    session.charge(spend_usd=0.1 + 0.2)
    assert session.check("think")
    session.charge(spend_usd="0.0000001")
    assert codes(session.check("think")) == ["budget_spend"]


def test_counters_stop_short_of_overflow(session):
    for _ in range(12):
        session.charge(tokens=10**15, spend_usd=10**9)
    assert codes(session.decide("think")) == ["budget_spend", "budget_tokens"]


def test_a_sub_agent_is_a_session_that_any_gate_on_the_store_can_find(gate_for, session):
    helper = session.delegate("helper")
    found = gate_for(DESK).session(helper.id)
    assert (found, found.agent) == (helper, "helper")
    assert session.id[2:10] not in helper.id
    assert [bool(found.decide("think")) for _ in range(5)] == [True] * 4 + [False]


def test_a_refused_start_raises_denied_with_a_recorded_decision(gate, session):
    for start, code in (
        (lambda: session.delegate("unrelated"), "may_call"),
        (lambda: gate.open_session("helper"), "entry"),
    ):
        with pytest.raises(Denied, match=code) as raised:
            start()
        decision = pickle.loads(pickle.dumps(raised.value)).decision
        assert [reason.code for reason in gate.explain(decision.id).reasons] == codes(decision) == [code]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": {"a": float("nan")}}, "context holds a number"),
        ({"context": ["a"]}, "context holds something other"),
        ({"user": 7}, "user must be text"),
        ({"intent": {}}, "`actions` must be a list"),
        ({"intent": {"actions": "think"}}, "`actions` must be a list"),
        ({"intent": {"actions": [], "resources": None}}, "`resources` must be a list"),
        ({"intent": {"actions": [], "resource": []}}, "did you mean `resources`"),
        ({"intent": {"actions": [], "mode": "lax"}}, "`mode` must be"),
        ({"intent": {"actions": [], "overrides": []}}, "only an intent that a manifest names"),
        ({"intent": {"actions": ["read"], "action_resources": {"raed": []}}}, "classes from its `actions`"),
    ],
)
def test_the_hosts_mistakes_are_raised(gate, options, message):
    with pytest.raises(InvalidInput, match=message):
        gate.open_session("desk", **options)


def test_warn_logs_and_audit_does_not(gate, caplog):
    for mode in ("audit", "warn"):
        decision = gate.open_session("desk", intent={"actions": [], "mode": mode}).decide("think")
        assert (decision.effect, codes(decision)) == ("allow", ["intent"])
    [record] = caplog.records
    assert (record.levelno, decision.id in record.getMessage()) == (logging.WARNING, True)


def test_only_a_change_of_reachable_meaning_stops_a_session(gate_for, session):
    harmless = gate_for("# moved down\n" + DESK.replace("max_steps: 1", "max_steps: 2")).session(session.id)
    assert harmless.decide("refund").reasons[0].source.line == 5
    for changed in (DESK.replace("entry: false", "entry: true"), "agent: other"):
        stale = gate_for(changed).session(session.id)
        assert codes(stale.decide("think")) == ["policy_changed"]
        with pytest.raises(Denied, match="policy_changed"):
            stale.delegate("helper")
    assert session.decide("think")


def test_only_refused_arguments_are_kept_and_beside_the_chain(session, store):
    allowed = session.decide("think", {"note": "KEPT-NOWHERE"})
    session.record_result(allowed.id, {"text": "KEPT-NOWHERE"})
    refused = session.decide("look", {"note": "KEPT-ASIDE"})
    assert tables_with(store, "KEPT-NOWHERE") == []
    assert tables_with(store, "KEPT-ASIDE") == ["payloads"]
    with pytest.raises(Conflict):
        session.record_result(refused.id, 1)
    with pytest.raises(NotFound):
        session.delegate("helper").record_result(allowed.id, 1)


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE principals SET envelope = replace(envelope, 'SECRET-CUSTOMER', 'other')",
        "UPDATE principals SET envelope = replace(envelope, '\"helper\"', '\"desk\"')",
        "UPDATE principals SET envelope = 'not JSON'",
        "UPDATE principals SET parent_id = NULL",
        "UPDATE principals SET signature = 'é'",
        "UPDATE principals SET renewal = '{\"blast_ceiling\":9}'",
    ],
)
def test_an_altered_envelope_is_denied(session, store, tampering):
    helper = session.delegate("helper")
    sql(store, tampering)
    assert codes(helper.decide("think")) == ["invalid_envelope"]


def test_the_key_is_private_and_outside_the_database_unless_the_environment_gives_one(
    gate_for, gate, session, store, monkeypatch
):
    key = gate._backend.sidecar.store.key_path
    assert {stat.S_IMODE(path.stat().st_mode) for path in key.parent.iterdir()} == {0o600}
    assert tables_with(store, key.read_text().strip()) == []
    monkeypatch.setenv("APC_KEY", key.read_text())
    key.unlink()
    assert gate_for(DESK).session(session.id).decide("think")
    assert not key.exists()
    monkeypatch.setenv("APC_KEY", "another key of thirty-two letters")
    assert codes(gate_for(DESK).session(session.id).decide("think")) == ["invalid_envelope"]
    monkeypatch.setenv("APC_KEY", "short")
    with pytest.raises(InvalidInput, match="APC_KEY"):
        gate_for(DESK)
