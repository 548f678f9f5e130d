"""The tests that are set on the mutants. CI runs each of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from apc.bundle.build import compile_folder
from apc.opa.client import Engine
from apc.scenarios.grammar import Scenario
from apc.scenarios.runner import play
from benchmarks.mutants.hunt import Hunt
from tests.support.opa import OPA_VERSIONS, scenarios_in, start_opa
from tests.support.paths import CASES, EXAMPLES, REPOSITORY

_SIDECAR = (
    *("carry_over", "limits", "style", "content", "credentials", "provenance", "links", "labels", "trees"),
    *("operators", "records", "released_store", "narrow_grants"),
)
# Quick tests come first, since a mutant costs time only while it lives.
SUITES = [
    *sorted(CASES.iterdir()),
    EXAMPLES,
    REPOSITORY / "tests/compiler/test_tables.py",
    *sorted(REPOSITORY.glob("tests/library/test_*.py")),
    REPOSITORY / "tests/properties/test_conditions.py",
    *(REPOSITORY / f"tests/sidecar/test_{name}.py" for name in _SIDECAR),
    REPOSITORY / "tests/deployment/test_company_data.py",
    REPOSITORY / "tests/properties/test_arithmetic.py",
]


def try_suites(hunt: Hunt, suites: Sequence[Path]) -> None:
    """Each is a folder of scenarios, or a file for pytest."""
    for folder in filter(Path.is_dir, suites):
        engine = start_opa(compile_folder(folder), scenarios=(scenarios := scenarios_in(folder)))
        for scenario in scenarios:
            hunt.try_test(f"{folder.name}: {scenario.name}", partial(_plays, scenario, engine))
    if files := [str(suite) for suite in suites if not suite.is_dir()]:
        options = ["-p", "no:terminal", "-p", "no:cacheprovider", "--assert=plain"]
        options += ["-k", f"not postgresql and not {OPA_VERSIONS[0]}"]
        plugin = _Plugin(hunt)
        if status := pytest.main([*options, *files], plugins=[plugin]):
            raise SystemExit(plugin.problem or f"pytest ended with {status!r}")


def _plays(scenario: Scenario, engine: Engine) -> bool:
    try:
        return play(scenario, engine) is None
    except (Exception, pytest.fail.Exception):
        return False


class _Plugin:
    def __init__(self, hunt: Hunt) -> None:
        self._hunt = hunt
        self.problem = ""

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """The OPA that tests share has no switches."""
        item.add_marker("own_opa")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            for item in () if session.testsfailed else session.items:
                self._hunt.try_test(item.nodeid, partial(_passes, item))
        except SystemExit as ended:
            self.problem = str(ended)
            pytest.exit(self.problem)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport:
        """Without the traceback, which takes pytest longer than the test."""
        assert call.when != "collect"
        return pytest.TestReport(
            item.nodeid, item.location, {}, "failed" if call.excinfo else "passed", None, call.when
        )


def _passes(item: pytest.Item) -> bool:
    return all(report.passed for report in runtestprotocol(item, log=False))
