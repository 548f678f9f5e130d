"""Conditions that read a company's own bundle, on each supported OPA."""

import json
import subprocess
from pathlib import Path

import pytest

from apc import InvalidInput
from apc.opa.binary import cached_program
from tests.support.manifests import codes, write_folder
from tests.support.opa import OPA_VERSIONS

DESK = """
agent: desk
delegation: {may_call: [aide]}
tools:
  pay:
    props: []
    resource: "payee:{to}"
    cases: [{when: amount > 100, class: large}]
  echo: {props: [], scope: opa.corp.keys == keys}
  clash: {props: [], scope: opa.corp.clash}
  team: {props: [], scope: "session.user in opa.corp.teams[name].members"}
  stock: {props: [], remembers: {shelf: {key: .}}}
  take: {props: [], cases: [{when: "true", class: top}], scope: "has(seen.shelf[opa.corp.shelf])"}
  wipe: {props: [], scope: opa.corp.anything}
rules:
  - {id: member, tools: [pay], unless: session.user in opa.idp.payers}
  - {id: company, tools: [pay], unless: opa.corp.allow}
  - {id: own, tools: [wipe]}
---
agent: aide
entry: false
tools:
  pay:
    props: []
    resource: "payee:{to}"
    cases: [{when: amount > 100, class: large}]
"""
RULES = """package corp
import rego.v1

allow if input == {
    "user": "ann", "agent": "aide", "chain": ["desk", "aide"], "tool": "pay", "class": "large",
    "args": {"to": "kim", "amount": 500}, "resources": ["payee:kim"], "context": input.context,
}
keys := concat(" ", sort(object.keys(input)))
clash := 1 if input.tool
clash := 2 if input.tool
anything := true
teams := {"red": {"members": {"ann"}}}
shelf := input.class
"""
CALL = "pay", {"to": "kim", "amount": 500}


@pytest.fixture
def bundle():
    return write_folder(Path("company"), {"corp/corp.rego": RULES, "idp/data.json": json.dumps({"payers": ["ann"]})})


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_a_companys_rule_gets_its_input_and_lifts_nothing(gate_for, bundle, version, monkeypatch):
    monkeypatch.setenv("APC_OPA", str(cached_program("opa", version)))
    gate = gate_for(DESK, opa_bundles=[bundle])
    desk = gate.open_session("desk", user="ann")
    assert desk.delegate("aide").decide(*CALL)
    assert [reason.id for reason in desk.decide(*CALL).reasons] == ["company"]
    assert {reason.id for reason in gate.open_session("desk", user="bob").decide(*CALL).reasons} == {
        "member",
        "company",
    }
    assert desk.decide("echo", {"keys": "agent args chain class context resources tool user"})
    assert codes(desk.decide("wipe")) == ["rule"]
    assert not desk.decide("clash")
    desk.record_result(desk.decide("stock").id, "top")
    assert all([desk.decide("team", {"name": "red"}), desk.decide("take")])


def test_files_as_windows_saves_them_are_read(gate_for, bundle):
    for path in (bundle / "corp/corp.rego", bundle / "idp/data.json"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert gate_for(DESK, opa_bundles=[bundle]).open_session("desk", user="ann").delegate("aide").decide(*CALL)


def test_without_the_bundle_its_conditions_go_against_the_call(gate_for):
    assert codes(gate_for(DESK).open_session("desk", user="ann").decide(*CALL)) == ["rule", "rule"]


def test_commands_take_a_folder_or_what_opa_builds(apc, serve, bundle):
    subprocess.run([cached_program("opa", OPA_VERSIONS[-1]), "build", "--bundle", bundle], check=True)
    echo = 'echo:{"keys": "agent args chain class context resources tool user"}'
    for path in (bundle, "bundle.tar.gz"):
        words = "explain", "--manifests", write_folder(Path("m"), DESK), "--agent", "desk", "--opa-bundle", path, echo
        assert apc(*words).stdout.startswith("ALLOWED")
    desk = serve(DESK, "--opa-bundle", bundle.absolute()).gate("host").open_session("desk", user="ann")
    assert desk.delegate("aide").decide(*CALL)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"notes.txt": ""}, "no .rego file"),
        ({"data.json": "{"}, "cannot use company"),
        ({"apc/data.json": "{}"}, "`apc` is not a root"),
        ({"main.rego": "package system\nmain := true"}, "`system` is not a root"),
    ],
)
def test_a_bundle_that_cannot_be_used_is_named(gate_for, files, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        gate_for(DESK, opa_bundles=[write_folder(Path("company"), files)])
