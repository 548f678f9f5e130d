"""`apc sessions` and `apc approvals`, beside a running gate."""

import pytest

from tests.support.manifests import codes

pytestmark = pytest.mark.every_store

AGENT = """
agent: a
session: {max_spend_usd: 1}
irreversible: [pay]
tools: {t: {props: []}, pay: {props: []}, dear: {props: [], cost_usd: 2}}
delegation: {may_call: [a]}
"""


@pytest.fixture
def gate(gate_for, store, monkeypatch):
    monkeypatch.setenv("APC_STORE", str(store))
    return gate_for(AGENT)


def test_sessions_are_listed_and_shown(apc, report, gate):
    first, second = gate.open_session("a", user="ada"), gate.open_session("a")
    helper = first.delegate("a")
    helper.decide("nonesuch")
    helper.charge(tokens=5, spend_usd="0.25")
    second.close()
    assert [session["id"] for session in report("sessions", "list")["sessions"]] == [second.id, first.id]
    assert [session["user"] for session in report("sessions", "list", "--status=active")["sessions"]] == ["ada"]
    assert first.id not in apc("sessions", "list", "--limit=1").stdout
    shown = report("sessions", "show", helper.id)
    assert [(p["id"], p["steps"], p["spend_usd"]) for p in shown["principals"]] == [
        (first.id, 1, "0.25"),
        (helper.id, 0, "0.25"),
    ]
    assert [record["kind"] for record in shown["records"]] == ["open", "delegate", "call", "charge"]
    assert "deny (unknown_tool)" in apc("sessions", "show", first.id).stdout


def test_resume_lifts_a_suspension_and_revoke_is_for_good(apc, report, gate):
    root = gate.open_session("a")
    helper = root.delegate("a")
    helper.decide("dear")
    refused = apc("sessions", "resume", helper.id)
    assert (refused.exit_code, f"{root.id} is suspended" in refused.stderr) == (1, True)
    assert apc("sessions", "resume", root.id, "--operator", "olga").exit_code == 0
    assert helper.decide("t")
    assert report("sessions", "revoke", helper.id)["status"] == "revoked"
    assert apc("sessions", "resume", helper.id).exit_code == 1
    assert (codes(helper.decide("t")), codes(root.decide("t"))) == (["revoked"], [])
    actions = [(r["kind"], r["by"]) for r in report("sessions", "show", root.id)["records"] if "by" in r]
    assert (actions[0], actions[1][0], len(actions)) == (("resume", "olga"), "revoke", 2)


def test_a_reviewer_sees_the_whole_call_and_answers_once(apc, report, gate):
    session = gate.open_session("a")
    long_call = {"memo": "x" * 5000 + "\u202eEND"}
    yes, no = session.decide("pay", long_call).approval_id, session.decide("pay", {"amount": 2}).approval_id
    assert [(r["id"], r["args"]) for r in report("approvals", "list")["approvals"]] == [
        (yes, long_call),
        (no, {"amount": 2}),
    ]
    assert "x" * 5000 + "\\u202eEND" in apc("approvals", "show", yes).stdout
    assert report("approvals", "approve", yes, "--reviewer", "rita")["reviewer"] == "rita"
    assert apc("approvals", "reject", no, "--note", "No").exit_code == 0
    assert apc("approvals", "approve", no).exit_code == 1
    assert session.decide("pay", long_call)
    assert "approval_rejected" in codes(session.decide("pay", {"amount": 2}))
    assert report("approvals", "list")["approvals"] == []
    assert [report("approvals", "show", request)["status"] for request in (yes, no)] == ["used", "rejected"]
    assert "irreversible" in apc("approvals", "list", "--status=all").stdout


@pytest.mark.parametrize(
    "words", [("sessions", "show"), ("sessions", "revoke"), ("approvals", "show"), ("approvals", "approve")]
)
def test_an_unknown_id_is_exit_2_and_a_missing_store_is_exit_3(apc, gate, tmp_path, words):
    assert apc(*words, "nope").exit_code == 2
    assert apc(*words, "nope", "--store", "absent.db").exit_code == 3
    assert not (tmp_path / "absent.db").exists()
