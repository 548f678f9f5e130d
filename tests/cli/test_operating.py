"""`apc sessions`, `apc approvals` and `apc audit verify`, beside a running gate."""

import json
import sqlite3
from contextlib import closing

import pytest

from apc.language.canonical import sha256_hex
from tests.support.manifests import codes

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


@pytest.fixture
def report(apc):
    return lambda *words: json.loads(apc(*words, "--format", "json").stdout)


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


REWRITE = "UPDATE records SET body = replace(body, 'deny', 'allow'), effect = 'allow' WHERE position = 3;"
TAMPERING = {
    "was edited": REWRITE,
    "record 4 does not follow": REWRITE + "UPDATE records SET hash = sha256(body)",
    "record 3 does not follow": "UPDATE records SET effect = 'allow' WHERE position = 3",
    "record 2 was removed": "DELETE FROM records WHERE position = 2",
    "record 2 does not follow": (
        "UPDATE records SET position = -position WHERE position IN (2, 3);"
        "UPDATE records SET position = 5 + position WHERE position < 0"
    ),
    "records after 3 were removed": "DELETE FROM records WHERE position = 4",
    "records after 0 were removed": "DELETE FROM records",
    "not the one that the session notes": (
        "UPDATE records SET body = replace(body, '\"t\"', '\"u\"') WHERE position = 4;"
        "UPDATE records SET hash = sha256(body)"
    ),
    "the session was removed": "DELETE FROM sessions",
}


def tampered(gate, store, script):
    session = gate.open_session("a")
    for tool in ("t", "nonesuch", "t"):
        session.decide(tool)
    with closing(sqlite3.connect(store)) as database:
        database.create_function("sha256", 1, sha256_hex)
        database.executescript(script)
    return session


@pytest.mark.parametrize("problem", TAMPERING)
def test_audit_finds_tampering(apc, gate, store, problem):
    session = tampered(gate, store, TAMPERING[problem])
    result = apc("audit", "verify")
    assert (result.exit_code, session.id in result.stdout, problem in result.stdout) == (1, True, True)


def test_audit_does_not_take_an_emptied_file_for_a_store(apc, tmp_path):
    (tmp_path / "empty.db").touch()
    assert apc("audit", "verify", "--store", "empty.db").exit_code == 3
    assert (tmp_path / "empty.db").read_bytes() == b""


def test_audit_passes_once_stored_arguments_are_erased(report, gate, store):
    tampered(gate, store, "DELETE FROM payloads")
    assert report("audit", "verify") == {"ok": True, "sessions": 1, "records": 4, "problems": []}


def test_garbled_evidence_is_reported_without_a_traceback(apc, gate, store):
    session = tampered(gate, store, "UPDATE records SET body = 'garbled' WHERE position = 2")
    assert [
        apc(*words).exit_code for words in (["audit", "verify"], ["explain"], ["sessions", "show", session.id])
    ] == [1, 3, 3]
