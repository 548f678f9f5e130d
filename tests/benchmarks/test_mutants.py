import subprocess
import sys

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
