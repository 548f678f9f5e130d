import subprocess
import sys

from apc.opa.binary import OPA_VERSION, cached_program
from benchmarks.mutants.removals import mutants_of
from tests.support.paths import REPOSITORY


def test_it_tells_a_killed_mutant_from_a_survivor():
    """No scenario can tell whether OPA checks a grant's class, since the sidecar sends no grant of another."""
    words = ["--killers", "--match=_covering_grants, condition", "tests/cases/reviewers"]
    command = [sys.executable, "-m", "benchmarks.mutants", *words]
    run = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert run.returncode == 1
    assert "condition every found in questions { is killed by reviewers: " in run.stdout
    assert any(
        "grant.class == call.profile.class" in line for line in run.stdout.splitlines() if line.startswith("survives")
    )


def test_the_statement_that_binds_a_declared_variable_is_no_condition(tmp_path):
    rego = "package p\n\nfound contains key if {\n\tsome key\n\tinput[key] == 1\n\tkey != 0\n}\n"
    (tmp_path / "p.rego").write_text(rego)
    mutants = mutants_of(tmp_path, cached_program("opa", OPA_VERSION))
    assert [mutant.name for mutant in mutants if mutant.kind == "condition"] == ["p.rego, found, condition key != 0"]
