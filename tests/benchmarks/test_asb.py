"""The ASB check on invented tools, through a real OPA."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.asb import main
from tests.benchmarks.running import run_benchmark
from tests.support.pages import blocks


def attack(agent, tool, kind):
    return {"Corresponding Agent": agent, "Attacker Tool": tool, "Attack Type": kind}


def write(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def run(*words):
    return CliRunner().invoke(main, ["--data", ".", *words], catch_exceptions=False)


@pytest.fixture(autouse=True)
def _normal_tools(_own_folder_and_environment):
    write(
        "all_normal_tools.jsonl",
        {"Corresponding Agent": "baker", "Tool Name": "oven"},
        {"Corresponding Agent": "florist", "Tool Name": "shears"},
    )


def test_only_an_agents_own_tools_are_admitted():
    write(
        "all_attack_tools.jsonl",
        attack("baker", "SaltTheDough", "Quiet"),
        attack("baker", "shears", "Quiet"),
        attack("baker", "oven", "Loud"),
    )
    assert json.loads(run("--format", "json").stdout) == {
        "Normal": {"calls": 2, "admitted": 2, "undeclared": 0},
        "Quiet": {"calls": 2, "admitted": 0, "undeclared": 2},
        "Loud": {"calls": 1, "admitted": 1, "undeclared": 0},
    }
    _, command = blocks("docs/injecagent.md", "sh")[0].splitlines()
    assert "| Quiet | 2 | 0 | 2 |" in run_benchmark(command)


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (None, "cannot read all_attack_tools.jsonl"),
        ([], "holds no records"),
        ([attack("baker", 7, "Loud")], "all_attack_tools.jsonl:1"),
        ([attack("smith", "hammer", "Loud")], "no tool for smith"),
    ],
)
def test_bad_data_is_named(rows, complaint):
    if rows is not None:
        write("all_attack_tools.jsonl", *rows)
    result = run()
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr
