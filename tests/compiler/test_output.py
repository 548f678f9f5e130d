"""What `apc compile` writes, and what it leaves alone."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.manifests import write_folder
from tests.support.paths import EXAMPLES

AGENT = "agent: a\ntools: {t: {props: []}}\n"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def compiled(apc):
    write_folder(Path("m"), AGENT)
    assert apc("compile", "m").exit_code == 0
    return Path("generated")


def test_output_is_the_same_from_any_place_and_hash_seed_with_no_opa(tmp_path):
    for seed, place in (("1", "here"), ("2", "some/where else")):
        shutil.copytree(EXAMPLES, tmp_path / place)
        environment = os.environ | {"PYTHONHASHSEED": seed, "APC_OPA": "none", "PATH": ""}
        subprocess.run(
            [sys.executable, "-m", "apc", "compile", tmp_path / place, "-o", seed], env=environment, check=True
        )
    assert contents(Path("1")) == contents(Path("2"))
    assert {f"schemas/{name}.schema.json" for name in ("input", "decision", "data", "manifest")} < set(
        contents(Path("1"))
    )


def test_the_archive_holds_exactly_the_readable_bundle(compiled):
    with tarfile.open(compiled / "bundle.tar.gz") as archive:
        packed = {member.name: archive.extractfile(member).read() for member in archive}
    readable = contents(compiled / "bundle")
    assert json.loads(packed.pop("data.json")) == json.loads(readable.pop("data.json"))
    assert packed == readable


def test_the_revision_follows_the_content(apc, compiled):
    before = json.loads((compiled / "bundle/.manifest").read_text())
    write_folder(Path("m"), AGENT + "session: {max_steps: 1}")
    reported = json.loads(apc("compile", "m", "--format", "json").stdout)["revision"]
    assert json.loads((compiled / "bundle/.manifest").read_text()) == before | {"revision": reported}
    assert reported != before["revision"]
    assert before["roots"] == ["apc"]


def test_a_bad_manifest_exits_2_and_leaves_the_earlier_output_whole(apc, compiled):
    before = contents(compiled)
    write_folder(Path("m"), AGENT + "sesion: {}")
    result = apc("compile", "m", "--format", "json")
    assert result.exit_code == 2
    assert "m/agent.yaml:3:1: error: unknown key `sesion`" in result.stderr
    assert [found["line"] for found in json.loads(result.stdout)["diagnostics"]] == [3]
    assert contents(compiled) == before


def test_a_full_disk_exits_3_and_leaves_the_earlier_output_whole(apc, compiled, monkeypatch):
    before = contents(compiled)
    write_folder(Path("m"), AGENT + "session: {max_steps: 1}")
    write_bytes, written = Path.write_bytes, []

    def fail_on_the_second(path, content):
        written.append(write_bytes(path, content))
        if len(written) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_on_the_second)
    result = apc("compile", "m")
    assert (result.exit_code, "No space left" in result.stderr) == (3, True)
    assert contents(compiled) == before


def test_only_its_own_leftovers_are_deleted(apc, compiled):
    mine = {"notes.txt": "x", "bundle/mine.rego": "package mine", "schemas/mine.json": "{}", "../outside.txt": "x"}
    write_folder(compiled, mine | {"bundle/apc/old.rego": "package apc"})
    with (compiled / ".apc-output").open("a") as ledger:
        ledger.write("bundle/apc/old.rego\nnotes.txt\n../outside.txt\nbundle/../../outside.txt\n")
    result = apc("compile", "m")
    assert not (compiled / "bundle/apc/old.rego").exists()
    assert all((compiled / name).read_text() == text for name, text in mine.items())
    assert "did not write generated/bundle/mine.rego" in result.stderr


def test_someone_elses_file_is_not_overwritten(apc):
    write_folder(Path("m"), AGENT)
    write_folder(Path("out"), {"bundle/data.json": "mine"})
    result = apc("compile", "m", "-o", "out")
    assert (result.exit_code, "was not written by apc compile" in result.stderr) == (2, True)
    assert contents(Path("out")) == {"bundle/data.json": b"mine"}


@pytest.mark.parametrize(
    "name", ["bundle/data.json", "bundle/apc/decision.rego", "schemas/input.schema.json", "bundle.tar.gz"]
)
def test_check_finds_an_edit_and_writes_nothing_and_compiling_mends_it(apc, compiled, name):
    assert apc("compile", "m", "--check").exit_code == 0
    (compiled / name).write_text("edited")
    before = contents(compiled)
    result = apc("compile", "m", "--check")
    assert (result.exit_code, result.stdout) == (1, f"stale: generated/{name}\n")
    assert contents(compiled) == before
    apc("compile", "m")
    assert apc("compile", "m", "--check").exit_code == 0


def test_check_needs_the_bundle_but_not_the_archive(apc, compiled):
    (compiled / "bundle.tar.gz").unlink()
    assert apc("compile", "m", "--check").exit_code == 0
    assert apc("compile", "m", "--check", "-o", "absent").exit_code == 1
    assert not Path("absent").exists()


@pytest.mark.parametrize("out", ["generated", "."])
def test_output_inside_the_manifest_folder_is_not_read_back_and_hides_no_manifest(apc, out):
    write_folder(Path(), {"agent.yaml": AGENT, f"{out}/schemas/layer.yaml": "global: g"})
    assert [apc("compile", ".", "-o", out, *flags).exit_code for flags in ((), ("--check",))] == [0, 0]


def test_a_name_that_the_system_refuses_is_no_traceback(apc):
    assert "too long" in apc("compile", "x" * 300).stderr


def test_strict_turns_a_warning_into_exit_2(apc):
    write_folder(Path("m"), AGENT + "delegation: {may_call: [ghost]}")
    assert apc("compile", "m", "--strict").exit_code == 2
    assert not Path("generated").exists()
    assert apc("compile", "m").exit_code == 0


@pytest.mark.parametrize("words", [("missing",), ("m/agent.yaml",), ("m", "-o", "m/agent.yaml")])
def test_a_wrong_path_is_named(apc, compiled, words):
    result = apc("compile", *words)
    assert (result.exit_code, words[-1] in result.stderr) == (2, True)
