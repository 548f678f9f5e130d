"""The analysis benchmark runs, and its large agent has no unknown."""

import shlex
import subprocess
import sys

from tests.support.pages import blocks
from tests.support.paths import REPOSITORY


def test_the_documented_command_decides_every_question_about_the_large_agent():
    words = [sys.executable, *shlex.split(blocks("docs/analysis.md", "sh")[0])[1:], "--runs=1", "--seeds=1"]
    done = subprocess.run(words, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    speed, unknowns = (
        [line.strip("| ").split(" | ") for line in t.splitlines()[2:]] for t in done.stdout.split("\n\n")
    )
    assert [row[-1] for row in speed] == ["10 proved, 2 violated", *["wider", "narrower"] * 3, "narrower", "wider"]
    assert [" of " in cell for row in unknowns for cell in row[1:]] == [True] * 8
