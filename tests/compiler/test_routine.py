"""Which calls are routine. That each gets the checks' own answer is asserted by the OPA that every test starts."""

from contextlib import closing
from functools import reduce
from operator import getitem

import pytest

from apc import Gate
from apc.backends.local import LocalBackend
from apc.bundle.data import lower
from apc.bundle.policies import Tables
from apc.bundle.routine import lower_routine
from apc.manifest.diagnostics import Report
from apc.manifest.loader import load_manifests
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from tests.support.manifests import compile_text, write_folder
from tests.support.opa import OPA_VERSIONS, start_opa

AGENTS = """
agent: clerk
session: {max_steps: 50, cross_domain: false, on_exceeded: deny}
scope: {resources: ["doc:*"], deny: ["doc:secret"]}
resources: {"doc:payroll": {props: [sensitive_data]}}
tools:
  read: {props: [], resource: "doc:{id}", domain: office}
  mine: {props: [], resource: "doc:{id}", scope: id == "a"}
  edit: {props: [], resource: "doc:{id}", cases: [{when: has(force), class: overwrite}]}
  wipe: {props: [], resource: "doc:{id}"}
  file: {props: [], resource: "doc:{id}", domain: archive}
irreversible: ["WIP?"]
rules: [{tools: [read], when: id == "b", effect: require_approval}]
prohibited_pairs: [[mine, edit]]
prohibited_sequences: [[read, mine, read]]
delegation: {may_call: [helper]}
---
agent: helper
tools:
  read: {props: [], resource: "doc:{id}", domain: office}
"""


@pytest.fixture(scope="module", params=OPA_VERSIONS)
def opa(request, tmp_path_factory):
    with closing(start_opa(compile_text(tmp_path_factory.mktemp("m"), AGENTS), request.param)) as engine:
        yield engine


@pytest.mark.parametrize(
    ("earlier", "tool", "args", "way"),
    [
        ([], "read", {"id": "a"}, "allow"),
        (["read"], "read", {"id": "a"}, "routine"),
        (["read"], "read", {"id": "b"}, "require_approval"),
        (["read"], "read", {"id": "secret"}, "deny"),
        (["read"], "read", {"id": "a/b"}, "deny"),
        (["read"], "read", {"id": "payroll"}, "allow"),
        ([], "mine", {"id": "a"}, "routine"),
        ([], "mine", {"id": "c"}, "deny"),
        ([], "edit", {"id": "a"}, "routine"),
        ([], "edit", {"id": "a", "force": True}, "allow"),
        ([], "wipe", {"id": "a"}, "require_approval"),
        (["mine"], "edit", {"id": "a"}, "deny"),
        (["mine", "read"], "read", {"id": "a"}, "routine"),
        (["read", "mine"], "read", {"id": "a"}, "deny"),
        (["read"], "file", {"id": "a"}, "deny"),
        (["read", "helper"], "read", {"id": "a"}, "routine"),
        (["helper"], "mine", {"id": "a"}, "deny"),
        (["read", "helper"], "read", {"id": "secret"}, "deny"),
    ],
)
def test_a_call_is_routine_unless_some_check_could_mind_it(opa, earlier, tool, args, way):
    session = Gate(LocalBackend(Sidecar(opa, open_store(":memory:")))).open_session("clerk")
    for step in earlier:
        if step == "helper":
            session = session.delegate(step)
        else:
            assert session.decide(step, {"id": "a"})
    before = opa.routine_admissions
    effect = session.decide(tool, args).effect
    assert ("routine" if opa.routine_admissions > before else effect) == way


def lowered(folder, text):
    return lower(load_manifests(write_folder(folder / "m", text), Report()), Tables())


IMPACT = "impact: {irreversibility: 0.5, blast: 0.5, sensitivity: 0.5}"


@pytest.mark.parametrize(
    ("policy", "facts", "is_routine"),
    [
        ("", "", True),
        ("", "writes: notes", False),
        ("", "delegate_only: true", False),
        ("", "recipients: team_only", False),
        ("egress: {allow: [corp.example]}", "", False),
        ("irreversible: [other*]", "", True),
        ("irreversible: [K*]", "", False),
        # Whether these match is left to RE2.
        ("irreversible: [\u00e9*]", "", False),
        ("irreversible: [a*b*c*d*e]", "", False),
        ("scope: {actions: [keep]}", "", True),
        ("scope: {actions: [other]}", "", False),
        ("scope: {data: [public]}", "", True),
        ("scope: {data: [public]}", "sensitivity: internal", False),
        ("session: {max_sensitivity: internal}", "sensitivity: internal", True),
        ("session: {max_sensitivity: internal}", "sensitivity: confidential", False),
        ("approvals: {threshold: 0.5}", IMPACT, True),
        ("approvals: {threshold: 0.499999}", IMPACT, False),
    ],
)
def test_a_tool_is_left_out_where_a_check_could_mind_any_call_of_it(tmp_path, policy, facts, is_routine):
    tools = f"tools: {{keep: {{props: [], {facts}}}}}"
    text = f"agent: a\nroles: [r]\n{tools}\n---\nrole: r\nclasses: [other]\n{policy}"
    routine = lower_routine(lowered(tmp_path, text))
    assert any("keep" in agent["tools"] for agent in routine.values()) == is_routine


def test_an_agent_is_left_out_for_what_only_its_sub_agent_has(tmp_path):
    text = f"{AGENTS}egress: {{allow: [corp.example]}}"
    assert lower_routine(lowered(tmp_path, text)) == {}


@pytest.mark.parametrize(
    "path",
    [
        "agents clerk",
        "agents clerk tools read",
        "agents clerk tools read reading",
        "policies agent:clerk",
        "policies agent:clerk scope",
        "policies agent:clerk ceilings",
    ],
)
def test_a_key_that_it_does_not_know_leaves_the_call_to_the_checks(tmp_path, path):
    compiled = lowered(tmp_path, AGENTS)
    assert "read" in lower_routine(compiled)["clerk"]["tools"]
    reduce(getitem, path.split(), compiled)["new"] = {"limit": 1}
    assert "read" not in lower_routine(compiled).get("clerk", {}).get("tools", {})


def test_agents_whose_facts_differ_only_in_order_get_the_same_answer(tmp_path):
    vouches = ["{field: a, kind: email}", "{field: b, kind: email}"]
    agents = (
        f"agent: {name}\nprovenance: {{kinds: {{email: {{}}}}}}\n"
        f"tools: {{t: {{props: [], vouches: [{', '.join(vouches[::step])}]}}}}"
        for name, step in (("x", 1), ("y", -1))
    )
    routine = lower_routine(lowered(tmp_path, "\n---\n".join(agents)))
    assert routine["x"]["tools"] == routine["y"]["tools"] != {}
