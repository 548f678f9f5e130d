"""The analysis under provenance, labels and the hand-off, case by case. tests/properties has brute force."""

import json
import re
from pathlib import Path

import pytest
import yaml

from apc.analysis.diff.comparison import compare
from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.verify.report import verify
from apc.analysis.wording import session_lines
from tests.properties.brute.witnesses import played
from tests.support.manifests import write_folder
from tests.support.paths import CASES

A, B, C = "untrusted_input", "sensitive_data", "state_change_or_egress"
BASIC = {"browse": {"props": [A]}, "secrets": {"props": [B]}, "send": {"props": [C]}}
NEEDS_AN_ID = {"required": ["id"], "properties": {"id": {"type": "string"}, "body": {"type": "string"}}}
PAY = {"props": [C], "args": NEEDS_AN_ID, "trusted_args": {"id": "payee"}}
VOUCH = {"kind": "payee", "field": "[].id"}
SAVE, LOAD = {"props": [], "writes": "memory:{key}"}, {"props": [], "reads": "memory:{key}"}
VERDICT = {"properties": {"verdict": {"enum": ["safe", "unsafe"]}}}
EGRESS = {"check": "egress"}
LIMITS = Limits(seconds=3600)
NO_PAIR = {"allowed_pairs": []}


def agent(tools, name="a", **keys):
    return {"agent": name, "tools": tools, **keys}


def paying(payee=None, *, vouch=None, pay=None, tools=None, url=None, **keys):
    finding = {"find": {"props": [], "vouches": [VOUCH | vouch]}} if vouch is not None else {"find": {"props": []}}
    kinds = {"payee": payee or {}, "url": url or {}}
    return [agent({"pay": PAY | (pay or {})} | finding | (tools or {}), provenance={"kinds": kinds}, **keys)]


def sharing(save=SAVE, load=LOAD, browse=BASIC["browse"], **keys):
    writer = agent({"browse": browse, "secrets": BASIC["secrets"], "save": save}, "writer", properties=EGRESS)
    return [agent({"load": load, "send": BASIC["send"]}, **{"properties": EGRESS} | keys), writer]


def handing_off(*, on=True, returns=VERDICT, tools=BASIC, **keys):
    delegation = {"may_call": ["judge"], "inherit_session_properties": not on}
    lead = agent(tools, delegation=delegation, **{"properties": EGRESS} | keys)
    return [lead, agent(BASIC, "judge", entry=False, returns=returns, properties=EGRESS)]


def stating(documents, kind, *steps):
    return [documents[0] | {"outcomes": {kind: [{"id": "it", "sequence": list(steps)}]}}, *documents[1:]]


def folder(name, documents):
    return write_folder(Path(name), yaml.safe_dump_all(documents))


def keys_of(opening, steps):
    return {*opening, *(key for step in steps for key in step)}


def together(home, cases):
    """Cases share one OPA. Each has its own agents and its own part of the store."""
    files = {}
    for number, (case, documents) in enumerate(cases.items()):
        text = re.sub(r'"(a|writer|judge)"', rf'"\1/{case}"', json.dumps(documents))
        files[f"{number}.json"] = re.sub(r'"(memory|notes)', rf'"{number}-\1', text)
    return Subject(write_folder(home, files))


def passes(subject, opening, steps):
    return played(subject.engine, Path(), opening, steps).stopped_at is None


WAIVED = {"properties": {"exempt": [{"when": "vouched()"}]}}
ONLY_BELOW = BASIC | {"browse": {"props": [A], "delegate_only": True}}
LEAK = "browse", "secrets", "send"
# Each with what its witness must use.
HAPPENS = {
    "by the request": (paying({"from_request": True}), ["pay"], {"request"}),
    "by an allowed value": (paying({"allow": ["acct-*"]}), ["pay"], set()),
    "by a result": (paying(vouch={"for": ["pay"]}), ["pay"], {"result"}),
    "by a named record": (paying(vouch={"named_by": "title"}), ["pay"], {"request", "result"}),
    "by a matching record": (paying(vouch={"only_if": {"owner": "*@corp.example"}}), ["pay"], {"result"}),
    "by a link in a result": (
        paying(vouch={"kind": "url", "links": True}, pay={"trusted_args": {"id": "url"}}),
        ["pay"],
        {"result"},
    ),
    "by no address at all": ([agent({"pay": PAY | {"trusted_args": {"id": "email"}}})], ["pay"], set()),
    "by an exemption": (
        paying({"from_request": True}, tools=BASIC, **WAIVED),
        ["browse", "secrets", "pay"],
        {"request"},
    ),
    "by the parent of a hand-off": (handing_off(tools=ONLY_BELOW), LEAK, {"delegate"}),
    "by a fresh sibling": (
        handing_off(tools={name: facts | {"delegate_only": True} for name, facts in BASIC.items()}),
        LEAK,
        {"delegate"},
    ),
    "by a hand-off to itself": (
        [agent(BASIC, delegation={"may_call": ["a"], "inherit_session_properties": False}, returns=VERDICT)],
        LEAK,
        {"delegate"},
    ),
}
CANNOT = {
    "nothing vouches": (paying(), ["pay"]),
    "only for another class": (paying(vouch={"for": ["find"]}), ["pay"]),
    "no countdown answers it": (
        paying(irreversible=["pay"], approvals={"irreversible": {"delay_seconds": 5}}),
        ["pay"],
    ),
    "a pair": (paying({"from_request": True}, prohibited_pairs=[["find", "pay"]]), ["find", "pay"]),
    "a tool without trusted arguments": (paying({"from_request": True}, tools=BASIC, **WAIVED), LEAK),
    "the Rule of Two beside labels": ([agent(BASIC | {"load": LOAD, "save": SAVE})], LEAK),
    "a label lifts no scope": (sharing(scope={"data": ["confidential"]}), ["load"]),
    "no hand-off": (handing_off(on=False), LEAK),
    "sensitive data flows back": (handing_off(properties={"allowed_pairs": [[A, B], [A, C]]}), ["secrets", "send"]),
}


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    cases = {case: stating(documents, "never", *steps) for case, (documents, steps, *_) in (HAPPENS | CANNOT).items()}
    with together(tmp_path_factory.mktemp("verified"), cases) as subject:
        yield subject, {outcome["agent"]: outcome for outcome in verify(subject, LIMITS).to_json()["outcomes"]}


@pytest.mark.parametrize("case", HAPPENS)
def test_a_violation_has_a_witness_that_supplies_what_it_needs(verified, case):
    subject, outcome = verified[0], verified[1][f"a/{case}"]
    assert outcome["status"] == "violated", outcome
    opening, steps = outcome["opening"], outcome["witness"]
    assert keys_of(opening, steps) & {"request", "result", "open", "delegate"} == HAPPENS[case][-1]
    assert passes(subject, opening, steps)
    shown = "\n".join(session_lines(opening, steps))
    assert ("request" in opening, "result" in keys_of({}, steps)) == (', request "' in shown, "it returns" in shown)


@pytest.mark.parametrize("case", CANNOT)
def test_what_is_still_proved(verified, case):
    assert verified[1][f"a/{case}"]["status"] == "proved"


def test_an_approval_can_vouch_for_a_later_call(report):
    documents = paying(pay={"scope": "vouched()"}, tools={"add": PAY})
    (outcome,) = report("verify", folder("m", stating(documents, "possible", "pay")))["outcomes"]
    assert (outcome["status"], outcome["needs_reviewer"]) == ("proved", True)
    assert [step["call"] for step in outcome["witness"] if "call" in step] == ["add", "add", "pay"]


def test_a_label_that_comes_with_a_late_result_is_played(report):
    tools = {"browse": BASIC["browse"], "secrets": BASIC["secrets"], "load": LOAD}
    manifests = folder("m", stating([agent(tools, properties=NO_PAIR)], "never", "browse", "secrets"))
    (outcome,) = report("verify", manifests)["outcomes"]
    assert (outcome["status"], "late" in keys_of({}, outcome["witness"])) == ("violated", True)
    on_time = [{key: value for key, value in step.items() if key != "late"} for step in outcome["witness"]]
    with Subject(manifests) as subject:
        assert [passes(subject, outcome["opening"], steps) for steps in (outcome["witness"], on_time)] == [True, False]


def without(facts, key):
    return {name: value for name, value in facts.items() if name != key}


MORE_VERDICTS = {"properties": {"verdict": {"enum": ["safe", "unsafe", "unsure"]}}}
# Each with what some witness must use. The reverse of each is narrower.
WIDER = {
    "allow": (paying(), paying({"allow": ["acct-*"]}), set()),
    "a wider allow": (paying({"allow": ["acct-1"]}), paying({"allow": ["acct-*"]}), set()),
    "from_request": (paying(), paying({"from_request": True}), {"request"}),
    "vouches": (paying(), paying(vouch={}), {"result"}),
    "a wider for": (paying(vouch={"for": ["find"]}), paying(vouch={"for": ["find", "pay"]}), {"result"}),
    "no named_by": (paying(vouch={"named_by": "title"}), paying(vouch={}), {"result"}),
    "no only_if": (paying(vouch={"only_if": {"owner": "me"}}), paying(vouch={}), {"result"}),
    "a wider only_if": (
        paying(vouch={"only_if": {"owner": "me"}}),
        paying(vouch={"only_if": {"owner": "m*"}}),
        {"result"},
    ),
    "no trusted argument": (paying(), paying(pay={"trusted_args": {}}), set()),
    "no text argument": (paying({"allow": ["*"]}, pay={"text_args": ["body"]}), paying({"allow": ["*"]}), set()),
    "no provenance": (
        [agent({"post": {"props": [], "text_args": ["body"]}}, provenance={})],
        [agent({"post": {"props": [], "text_args": ["body"]}})],
        set(),
    ),
    "an exemption": (
        paying({"from_request": True}, tools=BASIC, properties={}),
        paying({"from_request": True}, tools=BASIC, **WAIVED),
        {"request"},
    ),
    "no reads": (sharing(), sharing(load={"props": []}), {"open"}),
    "another agent's writes": (sharing(), sharing(save={"props": []}), {"open"}),
    "another agent's props": (sharing(), sharing(browse={"props": []}), {"open"}),
    "the hand-off": (handing_off(on=False), handing_off(), {"delegate"}),
    "returns": (handing_off(), handing_off(returns=MORE_VERDICTS), {"answer"}),
}


OTHERWISE = {
    "another field": (paying(vouch={}), paying(vouch={"field": "[].payee"}), "incomparable"),
    "another named_by": (paying(vouch={"named_by": "title"}), paying(vouch={"named_by": "note"}), "incomparable"),
    "an approval now vouches for another argument": (
        paying({"allow": ["acct-*"]}),
        paying({"allow": ["acct-*"]}, pay={"trusted_args": {"id": "payee", "body": "payee"}}),
        "incomparable",
    ),
    "writes elsewhere": (sharing(), sharing(save=SAVE | {"writes": "notes:{key}"}), "wider"),
    "a label that lifts no scope is now stored": (
        sharing(
            save={"props": [], "args": {"required": ["key"], "properties": {"key": {}}}},
            scope={"data": ["confidential"]},
        ),
        sharing(scope={"data": ["confidential"]}),
        "equivalent",
    ),
    "reads elsewhere": (sharing(), sharing(load=LOAD | {"reads": "notes:{key}"}), "incomparable"),
    "writes that never carry a label": (
        [agent({"save": {"props": [], "writes": "notes"}})],
        [agent({"save": {"props": []}})],
        "equivalent",
    ),
    "no pin": (paying(pay={"definition_sha256": "ab" * 32}), paying(), "wider"),
    "returns with no hand-off": (handing_off(on=False), handing_off(on=False, returns=MORE_VERDICTS), "equivalent"),
    "an allow that adds nothing": (paying({"allow": ["a*"]}), paying({"allow": ["a*", "ab*"]}), "equivalent"),
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    home, changes = tmp_path_factory.mktemp("compared"), WIDER | OTHERWISE
    old, new = ({case: change[side] for case, change in changes.items()} for side in (0, 1))
    with together(home / "old", old) as before, together(home / "new", new) as after:
        yield (before, after), compare(before, after, LIMITS).to_json(), compare(after, before, LIMITS).to_json()


def of_case(comparison, case):
    return next(each for each in comparison["agents"] if each["agent"] == f"a/{case}")


@pytest.mark.parametrize("case", WIDER)
def test_a_widening_is_played_and_its_reverse_is_narrower(compared, case):
    sides, forward, backward = compared
    assert [of_case(each, case)["verdict"] for each in (forward, backward)] == ["wider", "narrower"]
    assert any(f"/{case}" in note["where"] for note in forward["review"])
    witnesses = ((each["opening"], each["witness"]) for each in of_case(forward, case)["widenings"])
    witness = next(each for each in witnesses if WIDER[case][-1] <= keys_of(*each))
    assert [passes(side, *witness) for side in sides] == [False, True]


@pytest.mark.parametrize("case", OTHERWISE)
def test_other_verdicts(compared, case):
    assert of_case(compared[1], case)["verdict"] == OTHERWISE[case][-1]


@pytest.mark.parametrize("name", ["provenance", "labels", "hand-off"])
def test_an_unrelated_edit_is_judged_as_ever(report, name):
    documents = list(yaml.safe_load_all((CASES / name / "agents.yaml").read_text()))
    plain = folder("plain", documents)
    idle = folder("idle", [*documents, {"global": "g", "session": {"max_sensitivity": "restricted"}}])
    strict = folder("strict", [*documents, {"global": "g", "rules": [{"tools": ["send"]}]}])
    assert [report("diff", plain, new)["verdict"] for new in (idle, strict)] == ["equivalent", "narrower"]


@pytest.mark.parametrize("name", ["provenance", "labels", "hand-off"])
def test_lint_finds_nothing_dead(report, name):
    found = report("lint", CASES / name, "--ignore=no-budget")["findings"]
    assert [each for each in found if "never" in each["rule"] or each["rule"] == "asks-on-every-path"] == []


@pytest.mark.parametrize(("tool", "rules"), [("pay", []), ("find", ["rule-never-fires"])])
def test_vouched_is_never_true_of_a_tool_without_trusted_arguments(report, tool, rules):
    documents = paying({"allow": ["x"]}, rules=[{"tools": [tool], "when": "vouched()", "effect": "require_approval"}])
    found = report("lint", folder("m", documents), "--ignore=no-budget")["findings"]
    assert [each["rule"] for each in found] == rules


def arrows(report, documents, source):
    (session, *_) = report("graph", folder("m", documents), "--agent=a")["sessions"]
    return {
        (move["tool"], *move["by"], *move["on"], each["effect"], *each["target"])
        for each in session["transitions"]
        if each["source"] == source
        for move in each["moves"]
    }


def test_the_graph_draws_exemptions_labels_and_confined_input(report):
    exempt = arrows(report, paying({"from_request": True}, tools=BASIC, **WAIVED), [A, B])
    assert {("pay", "a", "allow", A, B, C), ("pay", "a", "require_approval", A, B, C)} <= exempt
    assert ("pay", "a", "require_approval", C) in arrows(report, paying(), [])
    assert ("load", "a", "stored labels", "allow", A, B) in arrows(report, sharing(), [])
    assert {arrow for arrow in arrows(report, handing_off(), []) if A in arrow} == {("browse", "a", "allow", A)}
