"""The generated Rego passes OPA's own tools, and users' text stays text in it."""

import json
import re
import subprocess
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
import yaml
from jsonschema import Draft7Validator

from apc import Gate
from apc.backends.local import LocalBackend
from apc.bundle.build import schema_files
from apc.manifest.files import manifest_files
from apc.opa.binary import cached_program
from apc.scenarios.runner import play
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from scripts.check_rego import complaints, fragile_comprehensions
from tests.support.manifests import codes, compile_text, write_folder
from tests.support.opa import OPA_VERSIONS, scenarios_in, start_opa
from tests.support.paths import CASES, EXAMPLES, REPOSITORY

AWKWARD = [
    'q"} allow := true #',
    "back`tick \\ %s %d",
    "{{ 7 * 7 }} {% raw %} ${HOME}",
    "line\nbreak\r\n# METADATA",
    "nul\x00 esc\x1b[2J bell\x07",
    "日本語 עברית \u202e \U0001f600 \u2028",
    "(a|b)+[c-d]^$.",
    "long " * 60,
]
CONDITIONS = [
    "all(any(v.id == w for w in session.ids) for v in items) or not flag",
    "all(true for v in items) and any(v for v in [a, true]) and 1 in []",
    "len(5) > -1.5 or all(v for v in 3) or 'a' in 'abc' or [1] == [1]",
    " or ".join(f"x == {number}" for number in range(45)),
    "x < 1\nand y\n  > 2",
    "true",
]


def awkward_manifest():
    def tool(text):
        literal = json.dumps(text, ensure_ascii=False)
        glob = json.dumps(
            re.sub(r"[][{}]", r"\\\g<0>", text).replace("\x1b\\", "\x1b").replace("|", "?"), ensure_ascii=False
        )
        condition = f"args[{literal}] == {literal} and matches(args[{literal}], {glob})"
        return {"props": [], "resource": "r:{id=none}", "scope": condition}

    tools = {text: tool(text) for text in AWKWARD}
    tools |= {f"c{index}": {"props": [], "scope": condition} for index, condition in enumerate(CONDITIONS)}
    rules = [{"id": text, "tools": [text], "classes": [text], "when": "has(no)", "reason": text} for text in AWKWARD]
    return {"m.json": json.dumps({"agent": AWKWARD[0], "tools": tools, "rules": rules}).encode()}


def many_conditions():
    return json.dumps({"agent": "a", "tools": {f"t{n}": {"props": [], "scope": f"x == {n}"} for n in range(130)}})


@pytest.mark.parametrize("files", [awkward_manifest(), many_conditions(), "agent: a"], ids=["awkward", "many", "none"])
def test_it_passes_fmt_strict_check_and_regal(apc, files):
    assert apc("compile", write_folder(Path("m"), files)).exit_code == 0
    assert complaints(Path("generated")) == []
    assert all(path.read_text().isascii() for path in Path("generated").rglob("*.rego"))


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_the_librarys_own_tests_pass(apc, version):
    assert apc("compile", write_folder(Path("m"), "agent: a")).exit_code == 0
    assert not list(Path("generated").rglob("*_test.rego"))
    tests = list((REPOSITORY / "rego_templates").rglob("*_test.rego"))
    command = [cached_program("opa", version), "test", "--format=json", "generated/bundle", *tests]
    results = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert [result["name"] for result in results if result.keys() & {"fail", "error"}] == []
    assert len(results) == sum(path.read_text().count("\ntest_") for path in tests) > 0


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("version", OPA_VERSIONS)
@pytest.mark.parametrize("folder", [EXAMPLES, CASES / "limits"], ids=["examples", "limits"])
def test_what_opa_builds_from_it_decides_alike(apc, folder, version, level):
    assert apc("compile", folder).exit_code == 0
    subprocess.run([cached_program("opa", version), "build", level, "--bundle", "generated/bundle"], check=True)
    built, scenarios = mock.Mock(archive=Path("bundle.tar.gz").read_bytes), scenarios_in(folder)
    with closing(start_opa(built, version, scenarios)) as engine:
        assert [play(scenario, engine) for scenario in scenarios] == [None] * len(scenarios) != []


def test_a_comprehension_inside_an_object_literal_is_found():
    rego = 'package p\n\nimport rego.v1\n\na := [x | some x in input]\n\nb := {"a": [x | some x in input]}\n'
    [found] = fragile_comprehensions(write_folder(Path("r"), {"p.rego": rego}) / "p.rego")
    assert "p.rego:7: " in found


def test_the_strict_check_holds_the_rego_to_the_input_and_data_schemas(apc):
    apc("compile", EXAMPLES)
    typos = "package apc.typos\n\nimport rego.v1\n\na := input.call.toool\n\nb := data.apc.chain.compiled.agentz\n"
    write_folder(Path("generated/bundle/apc/typos"), {"typos.rego": typos})
    strict = [complaint for complaint in complaints(Path("generated")) if "--strict" in complaint]
    assert len(strict) == len(OPA_VERSIONS)
    assert all("toool" in complaint and "agentz" in complaint for complaint in strict)


def test_no_atom_names_a_field_of_the_input_directly():
    """OPA would look that field up for every check of every call."""
    texts = {path.name: path.read_text() for path in REPOSITORY.glob("rego_templates/apc/atoms/*.rego")}
    assert "_input.call" in texts["call.rego"]
    assert [name for name, text in texts.items() if re.search(r"\binput[.\[]", text)] == []


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_awkward_text_means_only_itself(tmp_path, version):
    with closing(start_opa(compile_text(tmp_path, awkward_manifest()), version)) as engine:
        session = Gate(LocalBackend(Sidecar(engine, open_store(":memory:")))).open_session(AWKWARD[0])
        for text in AWKWARD:
            assert session.decide(text, {text: text})
            assert codes(session.decide(text, {text: text + "x"})) == ["condition"]
            [reason] = session.decide(text, {text: text, "no": 1}).reasons
            assert (reason.id, reason.message.endswith(text.strip())) == (text, True)


def test_equal_conditions_share_a_rule_and_names_stay_out_of_the_rego(tmp_path):
    text = """
    agent: unusual-name
    tools:
      one: {props: [], scope: "all(v > 1 for v in xs)"}
      two: {props: [], scope: 'all(1 < item for item in args["xs"])'}
    """
    files = compile_text(tmp_path, text).files
    assert files["apc/conditions/conditions.rego"].count(b"\nwhen_") == 1
    assert not any(b"unusual-name" in content for name, content in files.items() if name.endswith(".rego"))


def test_the_manifest_schema_takes_real_manifests_and_refuses_mistakes():
    schemas = {name: json.loads(content) for name, content in schema_files().items()}
    for schema in schemas.values():
        Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schemas["manifest.schema.json"])
    for path in (*manifest_files(EXAMPLES), *manifest_files(CASES)):
        for document in yaml.safe_load_all(path.read_text()):
            validator.validate(document)
    mistakes = [
        {"agent": "a", "sesion": {}},
        {"role": "r", "tools": {}},
        {"agent": "a", "tools": {"t": {"props": ["x"]}}},
    ]
    assert not any(map(validator.is_valid, mistakes))
