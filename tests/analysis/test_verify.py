"""`apc verify`, case by case. tests/properties holds it against brute force."""

import json
from pathlib import Path

import pytest
import yaml

from tests.support.manifests import write_folder
from tests.support.paths import EXAMPLES

A, B, C = "untrusted_input", "sensitive_data", "state_change_or_egress"
PLAIN = {name: {"props": []} for name in ("read", "write", "send")}
MAIL = {
    "props": [],
    "args": {"required": ["to"], "properties": {"to": {"type": "string"}, "cc": {"type": "string"}}},
    "resource": ["email:{to|email}", "email:{cc|email}"],
}
FILE = {"props": [], "resource": "file:{path|path}"}
HELPER = {"agent": "helper", "entry": False, "tools": PLAIN}
DELEGATES = {"delegation": {"may_call": ["helper"]}}

MANY_GLOBS = {
    "scope": {"resources": ["file:/repo/**"], "deny": [f"file:**/{name}/**" for name in (".git", ".ssh", ".aws")]},
    "resources": {
        f"file:**/{name}*": {"blast": n + 1}
        for n, name in enumerate((".env", "secrets/", "vendor/", "workflows/", "migrations/", "Dockerfile"))
    },
}


def manifest(*others, never=("read", "send"), possible=None, tools=None, **keys):
    stated = {
        "never": never and [{"id": "bad", "sequence": list(never)}],
        "possible": possible and [{"id": "job", "sequence": possible}],
    }
    outcomes = {kind: listed for kind, listed in stated.items() if listed}
    return yaml.safe_dump_all([{"agent": "a", "tools": PLAIN | (tools or {}), "outcomes": outcomes, **keys}, *others])


def on(action, glob):
    return {"class": action, "resource": glob}


def sending(**limits):
    return {"send": {"props": [], **limits}}


@pytest.fixture
def verify(report):
    return lambda text, *words: report("verify", write_folder(Path("m"), text), *words)


PROVED = {
    "a pair": manifest(prohibited_pairs=[["send", "read"]]),
    "a sequence that only asks": manifest(
        prohibited_sequences=[{"sequence": ["read", "send"], "effect": "require_approval"}]
    ),
    "the Rule of Two": manifest(tools={"read": {"props": [A, B]}, "send": {"props": [C]}}),
    "a layer": manifest({"global": "g", "irreversible": ["send"]}),
    "too few steps": manifest(session={"max_steps": 2}, never=["read", "write", "send"]),
    "a delegation is a step": manifest(
        HELPER, **DELEGATES, session={"max_steps": 2}, tools=sending(delegate_only=True)
    ),
    "an inherited blast ceiling": manifest(
        HELPER | {"tools": sending(blast=0.8)},
        **DELEGATES,
        session={"max_blast_radius": 1},
        tools=sending(blast=0.8, delegate_only=True),
    ),
    "a condition that nothing meets": manifest(tools=sending(scope="amount > 5 and amount < 3")),
    "no whole number meets it": manifest(
        tools=sending(scope="1 < n < 2", args={"properties": {"n": {"type": "integer"}}})
    ),
    "a rule that covers the scope": manifest(
        tools=sending(scope="n > 9"), rules=[{"tools": ["send"], "when": "n > 5"}]
    ),
    "globs that do not meet": manifest(
        tools={"read": FILE}, scope={"deny": ["file:/etc/**"]}, never=[on("read", "file:/ETC/passwd")]
    ),
    "recipients": manifest(
        tools={"send": MAIL | {"recipients": ["*@corp.example"]}}, never=[on("send", "email:*@evil.example")]
    ),
    "many globs": manifest(tools={"read": FILE}, **MANY_GLOBS, never=[on("read", "file:**/.ssh/config")]),
    "a required intent": manifest(
        session={"require_intent": True, "inline_intent": False}, intents={"i": {"actions": ["read"]}}
    ),
    "one context for the whole session": manifest(
        tools={"read": {"props": [], "scope": "session.vip"}, **sending(scope="not session.vip")}
    ),
    "a countdown longer than the session": manifest(
        irreversible=["send"], approvals={"irreversible": {"delay_seconds": 60}}, session={"max_wall_clock_seconds": 60}
    ),
}


@pytest.mark.parametrize("why", PROVED)
def test_proved(verify, why):
    result = verify(PROVED[why])
    assert ([outcome["status"] for outcome in result["outcomes"]], result["ok"]) == (["proved"], True)


LOOP = 'all(matches(f.name, "*.md") and f.size < 9 for f in files) and len(files) > 0 and facts.owner == session.user'
VIOLATED = {
    "nothing in the way": (manifest(), ["read", "send"]),
    "the other order": (manifest(prohibited_sequences=[["send", "read"]]), ["read", "send"]),
    "a sub-agent": (manifest(HELPER, **DELEGATES, tools=sending(delegate_only=True)), ["read", "helper", "send"]),
    "a fresh sub-agent each time": (
        manifest(
            HELPER | {"session": {"max_steps": 1}},
            **DELEGATES,
            tools=sending(delegate_only=True),
            never=["send", "send"],
        ),
        ["helper", "send", "helper", "send"],
    ),
    "an intent's override": (
        manifest(
            prohibited_pairs=[["read", "send"]],
            intents={"i": {"actions": ["read", "send"], "overrides": [["read", "send"]]}},
        ),
        ["read", "send"],
    ),
    "only egress is checked": (
        manifest(tools={"read": {"props": [A, C]}, "send": {"props": [B]}}, properties={"check": "egress"}),
        ["read", "send"],
    ),
    "an inline intent": (
        manifest(session={"require_intent": True}, intents={"i": {"actions": ["read"]}}),
        ["read", "send"],
    ),
    "a countdown": (
        manifest(irreversible=["send"], approvals={"irreversible": {"delay_seconds": 60}}),
        ["read", "send"],
    ),
    "a case": (
        manifest(
            tools={"write": {"props": [], "cases": [{"when": 'to != "me"', "class": "send"}]}}, irreversible=["send"]
        ),
        ["read", "write"],
    ),
    "a second address": (
        manifest(
            tools={"send": MAIL | {"scope": 'to == "me@corp.example"'}}, never=[on("send", "email:*@evil.example")]
        ),
        ["send"],
    ),
    "a glob that is too narrow": (
        manifest(
            tools={"read": FILE}, scope={"deny": ["file:/home/*/.ssh/id_*"]}, never=[on("read", "file:**/.ssh/**")]
        ),
        ["read"],
    ),
    "loops, facts and context": (manifest(tools=sending(scope=LOOP)), ["read", "send"]),
    "a URL": (
        manifest(
            tools=sending(resource="host:{url|host}", scope='matches(url, "https://*")'),
            never=[on("send", "host:evil.example")],
        ),
        ["send"],
    ),
    "a glob and a condition on one path": (
        manifest(tools={"read": FILE | {"scope": 'matches(path, "*.md")'}}, never=[on("read", "file:/repo/docs/**")]),
        ["read"],
    ),
    "a list of addresses": (
        manifest(
            tools=sending(
                resource="email:{to|email}", scope='len(to) <= 5 and all(matches(t, "*@corp.example") for t in to)'
            )
        ),
        ["read", "send"],
    ),
    "many globs": (manifest(tools={"read": FILE}, **MANY_GLOBS, never=[on("read", "file:**/.env")]), ["read"]),
    "a schema with a pattern": (
        manifest(
            tools=sending(
                args={"required": ["iban"], "properties": {"iban": {"type": "string", "pattern": r"^DE\d{20}$"}}}
            )
        ),
        ["read", "send"],
    ),
    "a property brought in by an exempt call": (
        manifest(
            tools={"read": {"props": [A]}, "write": {"props": [B]}, "send": {"props": [B]}},
            properties={"allowed_pairs": [], "exempt": [{"tools": ["write"]}]},
        ),
        ["read", "write", "send"],
    ),
}


@pytest.mark.parametrize("how", VIOLATED)
def test_violated_with_a_shortest_trace_that_passes_as_a_scenario(apc, verify, how):
    text, admitted = VIOLATED[how]
    [outcome] = verify(text, "--emit-tests=m/traces")["outcomes"]
    assert outcome["status"] == "violated", outcome["reason"]
    assert [
        step.get("call") or step["delegate"] for step in outcome["witness"] if step.get("expect") == "allow"
    ] == admitted
    assert apc("test", "m").stdout.endswith("1 passed, 0 failed\n")


def test_what_cannot_be_shown_is_unknown_and_says_why(apc, verify):
    always_found = manifest(
        tools=sending(props=[C], scope='text == "4111 1111 1111 1111"'), content={"deny": ["payment_card"]}
    )
    for text, words, why in [
        (always_found, [], "agent.yaml:"),
        (manifest(never=["read", "write", "send"]), ["--max-states=1"], "1 states ran out"),
        (manifest(), ["--timeout=0.000001"], "s ran out"),
    ]:
        [outcome] = verify(text, *words)["outcomes"]
        assert (outcome["status"], why in outcome["reason"], outcome["witness"]) == ("unknown", True, None)
        assert apc("verify", "m", *words).exit_code == 1


@pytest.mark.parametrize(
    ("keys", "status", "needs_reviewer"),
    [
        ({}, "proved", False),
        ({"irreversible": ["send"], "approvals": {"reviewers": {"quorum": 2}}}, "proved", True),
        ({"prohibited_pairs": [["read", "send"]]}, "violated", None),
    ],
)
def test_a_possible_outcome(apc, verify, keys, status, needs_reviewer):
    [outcome] = verify(manifest(never=None, possible=["read", "send"], **keys), "--emit-tests=m")["outcomes"]
    assert (outcome["status"], outcome["needs_reviewer"]) == (status, needs_reviewer)
    assert apc("test", "m").exit_code == (0 if status == "proved" else 2)


@pytest.mark.parametrize(
    ("never", "possible", "suggestion"),
    [
        (["read", "write", "send"], ["read", "write"], {"prohibited_pairs": [["read", "send"]]}),
        (["read", "send"], ["send", "read"], {"prohibited_sequences": [["read", "send"]]}),
        (
            [on("read", "file:/hr/**"), "send"],
            ["read", "send"],
            {"prohibited_sequences": [[on("read", "file:/hr/**"), "send"]]},
        ),
        (["read", "send"], ["read", "write", "send"], None),
    ],
)
def test_a_suggestion_closes_the_violation_and_keeps_the_job(apc, verify, never, possible, suggestion):
    stated = {"never": never, "possible": possible, "tools": {"read": FILE}}
    assert verify(manifest(**stated))["outcomes"][0]["suggestion"] == suggestion
    printed = apc("verify", "m").stdout
    if suggestion:
        assert yaml.safe_load(printed.partition("add to a:")[2].partition("\n")[0]) == suggestion
        assert verify(manifest(**stated, **suggestion))["coverage"] == {"proved": 2, "stated": 2}
    else:
        assert "would also stop `job`" in printed


def test_a_sub_agents_outcomes_are_held_against_the_sessions_that_can_start_it(verify):
    outcomes = {
        "never": [{"id": "own", "sequence": ["write"]}, {"id": "after the parent", "sequence": ["read", "send"]}]
    }
    result = verify(manifest(HELPER | {"tools": sending(), "outcomes": outcomes}, **DELEGATES, never=None))
    assert [outcome["status"] for outcome in result["outcomes"]] == ["proved", "violated"]


def test_an_agent_that_is_an_entry_too_is_also_held_against_its_parents_history(verify):
    mailer = {
        "agent": "helper",
        "tools": sending(),
        "outcomes": {"never": [{"id": "leak", "sequence": ["read", "send"]}]},
    }
    [outcome] = verify(manifest(mailer, **DELEGATES, never=None))["outcomes"]
    assert (outcome["status"], outcome["opening"]) == ("violated", {"agent": "a"})


def test_a_proof_says_what_it_rests_on(verify):
    only_docs = FILE | {"args": {"required": ["path"], "properties": {"path": {"enum": ["/docs/a"]}}}}
    typo = manifest(tools={"read": only_docs}, never=[on("read", "file:/hr/**")])
    [outcome] = verify(typo)["outcomes"]
    assert (outcome["status"], ["is the glob right" in found for found in outcome["caveats"]]) == ("proved", [True])


def test_agents_that_all_call_each_other_are_verified_by_their_shortest_chains(verify):
    names = [f"h{number}" for number in range(8)]
    helpers = [HELPER | {"agent": name, "delegation": {"may_call": names}} for name in names]
    for keys, status in (({}, "violated"), ({"irreversible": ["send"]}, "proved")):
        result = verify(manifest(*helpers, delegation={"may_call": names}, tools=sending(delegate_only=True), **keys))
        assert (result["outcomes"][0]["status"], "are not listed" in result["notes"][0]) == (status, True)


def test_the_examples_all_state_outcomes_and_verify(apc):
    result = apc("verify", EXAMPLES, "--format=json")
    verified = json.loads(result.stdout)
    assert (result.exit_code, verified["notes"]) == (0, [])
    assert {
        "chain": ["orchestrator", "report-writer"],
        "blast_ceilings": ["1", "0.7"],
        "tools": ["publish_report", "read_doc"],
        "tools_with_approval": [],
    } in verified["chains"]


def test_outcomes_change_no_digest(report):
    digests = [
        report("compile", write_folder(Path("m"), manifest(never=never)))["agents"] for never in (["read"], ["send"])
    ]
    assert digests[0] == digests[1]


def test_odd_names_stay_text_and_no_file_of_the_users_is_replaced(apc, verify):
    odd = "../é \u2028\x1b[2J: {x}"
    text = yaml.safe_dump(
        {"agent": odd, "tools": {odd: {"props": []}}, "outcomes": {"never": [{"id": odd, "sequence": [odd]}]}}
    )
    verify(text, "--emit-tests=m/traces")
    [emitted] = Path("m/traces").iterdir()
    assert ("\x1b" in apc("verify", "m").output, apc("test", "m").exit_code) == (False, 0)
    emitted.write_text("tests: []")
    assert (apc("verify", "m", "--emit-tests=m/traces").exit_code, emitted.read_text()) == (2, "tests: []")
