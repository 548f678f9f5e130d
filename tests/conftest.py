from contextlib import ExitStack

import pytest
from click.testing import CliRunner
from hypothesis import settings

from apc import Gate
from apc.cli import main
from tests.support.manifests import write_folder
from tests.support.opa import PATIENT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("APC_STORE", raising=False)
    monkeypatch.delenv("APC_KEY", raising=False)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store" / "state.db"


@pytest.fixture
def gate_for(tmp_path, store):
    """Opens gates on manifest text. They share one manifest folder and one store."""
    with ExitStack() as gates:

        def open_gate(manifests, **options):
            folder = write_folder(tmp_path / "manifests", manifests)
            return gates.enter_context(Gate.local(folder, store, **({"opa_timeout": PATIENT} | options)))

        yield open_gate


@pytest.fixture
def apc():
    """Runs the command line. An exception that would show a traceback fails the test."""
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
