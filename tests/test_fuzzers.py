"""One round of each fuzzer, so that they keep working, and a planted fault that each must find."""

import re

import pytest
from click.testing import CliRunner

from apc.bundle.conditions import ConditionRules
from apc.language import globs
from apc.manifest import json_text
from apc.sidecar.extract import filters
from fuzz.__main__ import TARGETS, main

pytestmark = pytest.mark.slow

FAULTS = {
    "conditions": (ConditionRules, "_text", lambda _table, text: f'"{text}"'),
    "globs": (globs, "_SPECIAL", globs._WILDCARDS),
    "filters": (filters, "_resolved", lambda path: path.strip("/").split("/")),
    "files": (json_text, "_COMMENT", re.compile("(//)")),
}


def one_round(target):
    return CliRunner().invoke(main, [target, "--seconds", "0"], catch_exceptions=False)


@pytest.mark.parametrize("target", TARGETS)
def test_a_round_finds_nothing_but_a_planted_fault(target, monkeypatch):
    result = one_round(target)
    assert (result.exit_code, "no finding in seeds 0 to 0" in result.stdout) == (0, True), result.output
    monkeypatch.setattr(*FAULTS[target])
    result = one_round(target)
    assert (result.exit_code, f"python -m fuzz {target} --seed 0" in result.stdout) == (1, True)
