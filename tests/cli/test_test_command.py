"""`apc test`"""

import json
from pathlib import Path

import pytest

from tests.support.manifests import write_folder
from tests.support.paths import EXAMPLES

AGENT = "agent: a\nirreversible: [pay]\ntools: {t: {props: []}, pay: {props: []}}\ndelegation: {may_call: [a]}"


def scenario(*steps, agent="a"):
    return f"tests:\n  - name: it\n    agent: {agent}\n    steps:\n" + "".join(f"      - {step}\n" for step in steps)


def run(apc, text, *words):
    return apc("test", write_folder(Path("m"), {"a.yaml": AGENT, "a.test.yaml": text}), *words)


def test_the_examples_pass_and_leave_no_store(apc, tmp_path):
    result = apc("test", EXAMPLES, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["failed"], report["passed"]) == (0, 0, len(report["tests"]))
    assert len({test["file"] for test in report["tests"]}) == 8
    assert list(tmp_path.iterdir()) == []


def test_a_failing_step_prints_its_place_and_the_explanation(apc):
    result = run(apc, scenario("{call: t, expect: allow, result: {a: 1}}", "{call: pay, expect: allow}"))
    assert result.exit_code == 1
    assert "m/a.test.yaml:6:10: expected allow, got require_approval (irreversible)" in result.stdout
    assert "pay cannot be undone" in result.stdout
    assert result.stdout.endswith("0 passed, 1 failed\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (scenario("{call: x, expect: deny, because: [rule]}"), "because of rule, got deny (unknown_tool)"),
        (scenario("{delegate: b}"), "expected allow, got deny (may_call)"),
        (scenario("{delegate: a, expect: deny}"), "expected deny, got allow"),
        (scenario("{delegate: b, as: b, expect: deny}", "{call: t, by: b, expect: deny}"), "`b` never started"),
        (scenario("approve: last"), "no call has asked"),
        (scenario("{call: pay, expect: require_approval}", "wait: 86400", "approve: last"), "lapsed"),
        (scenario("charge: {tokens: -1}"), "tokens must be"),
        (scenario("{call: t, expect: deny}", agent="ghost"), "unknown_agent"),
    ],
)
def test_what_fails_a_scenario(apc, text, message):
    result = run(apc, text, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["failed"]) == (1, 1)
    failure = report["tests"][0]["failure"]
    assert message in failure["message"]
    assert bool(failure["explanation"]) == failure["message"].startswith("expected")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tests: []", "no scenario"),
        ("", "no scenario"),
        (scenario("{call: t}"), "`expect` is missing"),
        (scenario("{call: t, expect: alow}"), "did you mean `allow`"),
        (scenario("{call: t, expect: deny, becuase: [rule]}"), "did you mean `because`"),
        (scenario("{call: t, expect: deny, because: [rule_of_2]}"), "did you mean `rule_of_two`"),
        (scenario("{call: t, expect: deny, by: nobody}"), "unknown principal"),
        (scenario("{call: t, expect: deny, wait: 1}"), "only one of"),
        (scenario("wait: -1"), "negative"),
        (scenario("expect_labels: {}"), "names no resource"),
        (scenario("add_labels: {a: []}"), "adds no label"),
        (scenario('add_labels: {"a*": [untrusted_input]}'), "takes no wildcard"),
        (scenario(r'expect_labels: {"a\0": []}'), "a control character"),
    ],
)
def test_a_bad_scenario_file_is_exit_2(apc, text, message):
    result = run(apc, text)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_labels_are_added_under_the_name_that_a_call_would_give(apc):
    assert run(apc, scenario(r'add_labels: {"e\u0301": [untrusted_input]}', r'clear_labels: "\u00e9"')).exit_code == 0


def test_given_files_replace_the_folders_own(apc):
    Path("other.yaml").write_text(scenario("{call: t, args: {a: .nan}, expect: deny}"))
    assert run(apc, scenario("{call: t, expect: deny}"), "other.yaml").exit_code == 0
    assert run(apc, "", "absent.yaml").exit_code == 2


def test_without_opa_it_is_exit_3(apc, monkeypatch):
    monkeypatch.setenv("APC_OPA", "none")
    result = run(apc, scenario("{call: t, expect: deny}"))
    assert (result.exit_code, "APC_OPA" in result.stderr) == (3, True)
