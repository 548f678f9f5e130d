"""What the check tables hold. The scenarios and the properties show what OPA makes of them."""

import json
import re
from contextlib import closing
from typing import get_args

import pytest

from apc import Denied, Gate
from apc.backends.local import LocalBackend
from apc.ir.atoms import Atom
from apc.lowering.program import lower
from apc.manifest.diagnostics import Report
from apc.manifest.loader import load_manifests
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from tests.support.manifests import codes, compile_text, write_folder
from tests.support.opa import OPA_VERSIONS, start_opa
from tests.support.paths import REPOSITORY

IMPACT = "impact: {irreversibility: 0.5, blast: 0.5, sensitivity: 0.5}"
# Every agent has the Rule of Two.
ALWAYS = ["rule_of_two"]
ACTS = "resources: {'r:*': {props: [state_change_or_egress]}}"


def lowered(folder, text):
    return lower(load_manifests(write_folder(folder / "m", text), Report()))


@pytest.mark.parametrize(
    ("policy", "facts", "expected"),
    [
        ("", "", []),
        ("irreversible: [other*]", "", []),
        ("irreversible: [K*]", "", ["irreversible"]),
        ("approvals: {irreversible: require_approval}", "", []),
        ("session: {max_irreversible: 1, max_blast_radius: 1, max_sensitivity: confidential}", "", []),
        ("session: {max_blast_radius: 1}", "blast: 1", ["budget_blast"]),
        ("session: {max_sensitivity: internal}", "", ["budget_sensitivity"]),
        ("content: {deny: [iban]}", "", []),
        (f"content: {{deny: [iban]}}\n{ACTS}", "resource: 'r:{id}'", ["content"]),
        ("egress: {allow: [corp.example]}", "resource: 'doc:{id}'", []),
        ("egress: {allow: [corp.example]}", "resource: 'HO{id}'", ["egress"]),
        ("egress: {allow: [corp.example]}", "resource: '{id}'", ["egress"]),
        ("scope: {actions: [keep]}", "", []),
        ("scope: {actions: [other]}", "", ["action_scope"]),
        ("rules: [{classes: [other]}, {tools: [other*]}]", "", []),
        ("rules: [{classes: [keep]}, {tools: [ke*]}]", "", ["rule", "rule"]),
        ("prohibited_sequences: [[keep, other]]", "", []),
        ("prohibited_sequences: [[other, keep]]", "", ["prohibited_sequence"]),
        ("limits: [{classes: [other], max: 1}]", "", []),
        ("properties: {exempt: [{tools: [keep]}]}", "", []),
        ("approvals: {threshold: 0.5}", IMPACT, []),
        ("approvals: {threshold: 0.499999}", IMPACT, ["impact"]),
    ],
)
def test_a_table_has_only_the_checks_that_its_calls_can_fail(tmp_path, policy, facts, expected):
    tools = f"tools: {{keep: {{props: [], {facts}}}}}"
    program = lowered(tmp_path, f"agent: a\nroles: [r]\n{tools}\n---\nrole: r\nclasses: [other]\n{policy}")
    checks = program.agents["a"].tools["keep"].table.checks
    assert sorted(check.finding.code for check in checks) == sorted(ALWAYS + expected)


@pytest.mark.parametrize(("stating", "checking"), [("lead", "aide"), ("aide", "lead")])
def test_a_table_has_the_checks_that_another_hop_can_make_it_fail(tmp_path, stating, checking):
    risk = {"props": ["state_change_or_egress"], "sensitivity": "restricted", "blast": 1}
    tools = {"t": {"props": [], "resource": "r:{id}"}}
    agents = {name: {"agent": name, "tools": tools} for name in ("lead", "aide")}
    agents["lead"]["delegation"] = {"may_call": ["aide"]}
    agents[stating] |= {"irreversible": ["t"], "resources": {"r:*": risk}}
    agents[checking] |= {
        "session": {"max_irreversible": 1, "max_blast_radius": 1, "max_sensitivity": "confidential"},
        "content": {"deny": ["iban"]},
        "approvals": {"irreversible": "require_approval"},
    }
    text = "\n---\n".join(map(json.dumps, agents.values()))
    codes = {check.finding.code for check in lowered(tmp_path, text).agents[checking].tools["t"].table.checks}
    assert codes == {*ALWAYS, "budget_irreversible", "budget_blast", "budget_sensitivity", "content", "irreversible"}


def test_a_layers_check_is_kept_once_however_many_tables_have_it(tmp_path):
    agents = "".join(f"\n---\nagent: {name}\ntools: {{t: {{props: []}}, u: {{props: []}}}}" for name in "abc")
    data = json.loads(compile_text(tmp_path, "global: g\nsession: {max_tokens: 9}" + agents).files["data.json"])
    compiled = data["apc"]["compiled"]
    [key] = (key for key in compiled["checks"] if key.startswith("budget_tokens:"))
    tools = [tool for agent in compiled["agents"].values() for tool in agent["tools"].values()]
    assert [key in compiled["tables"][tool["table"]]["checks"] for tool in tools] == 6 * [True]
    assert len(compiled["profiles"]) == 2


def test_agents_whose_facts_differ_only_in_order_get_the_same_answer(tmp_path):
    vouches = ["{field: a, kind: email}", "{field: b, kind: email}"]
    agents = (
        f"agent: {name}\nprovenance: {{kinds: {{email: {{}}}}}}\n"
        f"tools: {{t: {{props: [], vouches: [{', '.join(vouches[::step])}]}}}}"
        for name, step in (("x", 1), ("y", -1))
    )
    x, y = (agent.tools["t"].vouches for agent in lowered(tmp_path, "\n---\n".join(agents)).agents.values())
    assert x == y != ()


def test_the_evaluator_has_a_clause_for_each_atom_and_for_no_other():
    rego = "".join(path.read_text() for path in (REPOSITORY / "rego_templates/apc/atoms").glob("*.rego"))
    kinds = {atom.__struct_config__.tag for atom in get_args(Atom)}
    assert set(re.findall(r'holds\(.*\n\tkind == "(\w+)"', rego)) == kinds - {"never"}


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_a_brace_or_a_percent_sign_in_a_name_is_only_that(tmp_path, version):
    tool = "{level} %v {0} }{"
    text = json.dumps({"agent": "{agent} %s", "tools": {tool: {"props": [], "recipients": ["*@corp.example"]}}})
    with closing(start_opa(compile_text(tmp_path, text), version)) as engine:
        session = Gate(LocalBackend(Sidecar(engine, open_store(":memory:")))).open_session("{agent} %s")
        decision = session.decide(tool, {"to": "a@evil.example"})
        assert codes(decision) == ["recipients"]
        assert decision.reasons[0].message.startswith(f"{tool} needs readable")
        with pytest.raises(Denied, match=r"\{agent\} %s may not delegate to \{name\}"):
            session.delegate("{name}")
