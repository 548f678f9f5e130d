"""`apc explain`"""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from apc import Gate
from tests.support.opa import PATIENT
from tests.support.paths import CASES, EXAMPLES

CONTEXT = {"customer": "c-9", "thread": ["kim@client.example"]}


@pytest.fixture
def gate(store):
    with Gate.local(EXAMPLES, store, opa_timeout=PATIENT) as opened:
        yield opened


def line_of(file, text):
    return next(n for n, line in enumerate((EXAMPLES / file).read_text().splitlines(), 1) if text in line)


def test_the_latest_refusal_is_explained_from_the_store_alone(apc, gate, store, tmp_path, monkeypatch):
    session = gate.open_session("support-mail", user="u-17", context=CONTEXT)
    session.decide("find_orders", {"customer_id": "c-9"})
    session.decide("nonesuch")
    session.decide("open_ticket", {"id": 1})
    session.decide("open_ticket", {"id": 2})
    asked = session.decide("send_reply", {"to": "kim@client.example", "body": "Hi"})
    session.decide("search_help")
    gate.close()
    shutil.copy(store, tmp_path / "copy.db")
    monkeypatch.setenv("APC_OPA", "none")

    text = apc("explain", "--store", "copy.db").stdout

    assert text.startswith("NEEDS APPROVAL  send_reply, by support-mail\n")
    assert (
        f"at support/support-mail.yaml:{line_of('support/support-mail.yaml', 'properties:')}, in agent support-mail"
        in text
    )
    assert (
        "step 1, find_orders, brought in sensitive_data\n      step 2, open_ticket, brought in untrusted_input\n"
        in text
    )
    assert re.search(r"max_steps +17 of 20", text)
    assert f"apc approvals approve {asked.approval_id}" in text
    assert not (tmp_path / "copy.db.key").exists()


def test_a_condition_shows_the_values_that_it_compared(apc, gate, store):
    session = gate.open_session("notes-editor", context={"user": "ada"})
    decision = session.decide("replace_note", {"id": "n", "revision": 7, "text": ""}, facts={"owner": "grace"})
    text = apc("explain", decision.id, "--store", store).stdout
    for shown in ('facts.owner = "grace"', 'session.user = "ada"', "revision = 7", "facts.revision is missing"):
        assert f"      {shown}\n" in text
    assert "An approval never lifts a denial" in text
    report = json.loads(apc("explain", decision.id, "--store", store, "--format", "json").stdout)
    assert (report["effect"], [reason["code"] for reason in report["reasons"]]) == (
        "deny",
        ["condition", "irreversible"],
    )
    assert {"name": "facts.owner", "value": "grace", "missing": False} in report["reasons"][0]["values"]


def test_layers_sub_agents_and_inherited_budgets_are_named(gate):
    root = gate.open_session("orchestrator")
    root.decide("delete_report", {"path": "a"})
    assert 'in global layer company\n      "Deleting is for people."' in str(gate.explain())
    writer = root.delegate("report-writer")
    decisions = [writer.decide("publish_report", {"path": "reports/a", "text": ""}) for _ in range(3)]
    text = str(gate.explain())
    assert "by orchestrator > report-writer" in text
    assert "step 3, publish_report, added 0.3 blast (by report-writer)\n      this call would add 0.3 blast" in text
    assert re.search(r"0\.1 of 0\.7 +inherited by report-writer", text)
    assert re.search(r"(?s)^ALLOWED.*0\.4 of 0\.7", str(gate.explain(decisions[0].id)))


def test_a_stop_points_at_who_or_what_caused_it(gate):
    session = gate.open_session("support-mail", context=CONTEXT)
    session.charge(spend_usd="0.5")
    cause = session.decide("search_help")
    session.decide("save_draft")
    assert f"decision {cause.id}, on search_help, suspended it" in str(gate.explain())
    assert f"apc sessions resume {session.id}" in str(gate.explain())
    gate.revoke(session.id, "olga")
    session.decide("save_draft")
    assert "olga revoked it" in str(gate.explain())

    notes = gate.open_session("notes-editor", context={"user": "ada"})
    call = ("replace_note", {"id": "n", "revision": 1, "text": ""}, {"owner": "ada", "revision": 1})
    gate.reject(notes.decide(*call).approval_id, "rita", note="Too drastic")
    notes.decide(*call)
    assert re.search(r'rita rejected it at \S+: "Too drastic"', str(gate.explain()))


DETAILS = """
agent: a
catalogs: [c]
session: {max_spend_usd: 1, max_tokens: 5, on_exceeded: deny}
approvals: {threshold: 0.5}
properties: {on_third: deny}
resources: {"f:*.env": {props: [sensitive_data]}}
rules: [{tools: [upload], when: "n > 5"}]
tools: {upload: , everything: , risky: }
---
catalog: c
x-low: &low {irreversibility: 0, blast: 0, sensitivity: 0}
tools:
  upload:
    props: [untrusted_input]
    impact: *low
    resource: "f:{name=a}"
    cases: [{when: 'has(files) and any(f.size > 9 for f in files)', class: big}]
  everything: {props: [untrusted_input, sensitive_data, state_change_or_egress], impact: *low}
  risky: {props: [], impact: {irreversibility: 1, blast: 0.5, sensitivity: 0}}
"""


def test_what_decided_is_shown_and_the_remedy_can_work(gate_for):
    gate = gate_for(DETAILS)
    session = gate.open_session("a")

    def explained(tool, args=None):
        return str(gate.explain(session.decide(tool, args).id))

    assert "out of bounds by itself" in explained("everything")
    assert "`N`, which differs from `n` only in letter case" in explained("upload", {"n": 1, "N": 2})
    assert re.search(
        r'in catalog c\n.*\n.*files\[\].size = \[1, "x"\]', explained("upload", {"files": [{"size": 1}, {"size": "x"}]})
    )
    session.decide("upload", {"n": 1, "name": "x.env"})
    assert "brought in sensitive_data, as it matches f:*.env at agent.yaml:6" in explained("everything")
    asked = session.decide("risky")
    assert "weighted impact = 0.575" in str(gate.explain(asked.id))
    session.charge(tokens=6, spend_usd="1.5")
    assert re.search(
        r"(?s)the host charged 1.5 USD.*the host charged 6 tokens.*needs a new session", explained("risky")
    )
    gate.revoke(session.id)
    assert gate.explain(asked.id).remedies == ["Open a new session. This one is revoked."]


def test_hostile_text_cannot_steer_the_terminal(apc, gate, store):
    session = gate.open_session("support-mail", user="\x1b]0;title\x07")
    session.decide("x\x1b[2J\nALLOWED\u202e", {"\x9b": "\u202e\u200b"})
    for words in (["explain"], ["sessions", "list"], ["sessions", "show", session.id]):
        lines = apc(*words, "--store", store).stdout.split("\n")
        assert all(line.isprintable() and not line.startswith("ALLOWED") for line in lines)
        assert any("\\x1b" in line for line in lines)


def test_erased_arguments_leave_the_rest_explainable(gate, store):
    gate.open_session("support-mail", context=CONTEXT).decide("find_orders", {"customer_id": "c-1"})
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("DELETE FROM payloads")
    assert [value.name for value in gate.explain().reasons[0].values] == ["session.customer"]


def what_if(apc, *words, folder=EXAMPLES, agent="office"):
    return apc("explain", "--manifests", folder, "--agent", agent, *words)


def test_a_call_that_never_happened(apc, tmp_path):
    before = ['read_document:{"path": "hr/pay"}', "ghost", 'write_document:{"path": "tmp"}']
    result = what_if(apc, *(f"--after={call}" for call in before), 'send_mail:{"to": "team@corp.example", "body": ""}')
    assert result.exit_code == 0
    assert "step 1, read_document, filled place 1 of the sequence (doc:hr/pay)" in result.stdout
    assert "step 2, write_document, filled place 2" in result.stdout
    assert "--after ghost got deny (unknown_tool)" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "options", "shown"),
    [
        (
            ['--after=read_document:{"path": "a"}', 'send_mail:{"to": "a@b.example", "body": ""}'],
            {},
            "had the class read",
        ),
        (["--intent=press-release", 'read_document:{"path": "a"}'], {}, 'resources refused = ["doc:a"]'),
        (['--intent={"actions": []}', 'read_document:{"path": "a"}'], {}, "not among the intent's actions"),
        (['read_document:{"path": "a", "path": "b"}'], {}, "a repeated key"),
        (["t"], {"agent": "report-writer"}, "opening a session for report-writer"),
        (
            ['--context={"user": 1}', '--facts={"owner": 1}', 'read_note:{"id": "n"}'],
            {"agent": "notes-editor"},
            "ALLOWED",
        ),
        (['--after=get:{"key": "a"}', "ledger"], {"folder": CASES / "layers", "agent": "seller"}, "the domain sales"),
        (
            ["--approve", "--after=list_tickets", "--after=send_reply", "--after=browse", "send_reply"],
            {"folder": CASES / "rule-of-two", "agent": "any-two"},
            "step 3, browse, brought in untrusted_input",
        ),
    ],
)
def test_what_if(apc, words, options, shown):
    assert shown in what_if(apc, *words, **options).stdout


def test_mistakes_get_their_exit_status(apc, gate, store):
    failures = [
        (apc("explain", "--store", "absent.db"), 3, "no store at absent.db"),
        (apc("explain", "--store", store), 2, "no refusal"),
        (apc("explain", "d_nope", "--store", store), 2, "no decision 'd_nope'"),
        (apc("explain", "--after", "x"), 2, "goes with --manifests"),
        (apc("explain", "--manifests", EXAMPLES, "x"), 2, "needs --agent"),
        (what_if(apc, "x:{broken"), 2, "not valid JSON"),
        (what_if(apc, "--context=[]", "x"), 2, "--context"),
        (what_if(apc, "x", agent="ofice"), 2, "did you mean `office`"),
    ]
    assert [(result.exit_code, text in result.stderr) for result, _, text in failures] == [
        (code, True) for _, code, _ in failures
    ]
