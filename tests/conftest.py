import gc
import json
import os
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner
from hypothesis import settings

from apc import Gate
from apc.cli import main
from benchmarks.soak.postgres import Postgres
from tests.support.manifests import write_folder
from tests.support.opa import PATIENT
from tests.support.serving import KEY, Served
from tests.support.shared_opa import STARTERS, SharedOpas

SLOW_FOLDERS = ("analysis", "benchmarks", "clients", "deployment", "hooks", "mcp", "page", "properties")
KEPT_SETTINGS = ("APC_OPA", "APC_PROPERTY_SEEDS")

# The tests' OPAs run on busy cores. These settings spare them time at some cost in memory.
os.environ.setdefault("GOGC", "400")
os.environ.setdefault("GOMAXPROCS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in [name for name in os.environ if name.startswith("APC_") and name not in KEPT_SETTINGS]:
        monkeypatch.delenv(name)


def pytest_collection_finish():
    # The agent frameworks that were just imported are large, and every collection of garbage would visit them.
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_postgres = hasattr(item, "callspec") and item.callspec.params.get("store") == "postgresql"
        if item.path.parent.name in SLOW_FOLDERS or on_postgres or {"postgres", "serve"} & {*item.fixturenames}:
            item.add_marker("slow")
        if item.path.parent.name == "benchmarks":
            item.add_marker("own_opa")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_store") and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def shared_opas():
    with closing(SharedOpas()) as shared:
        yield shared


@pytest.fixture(autouse=True)
def _shared_opa(request, monkeypatch, shared_opas):
    if not request.node.get_closest_marker("own_opa"):
        for module in STARTERS:
            monkeypatch.setattr(f"{module}.ManagedOpa", shared_opas.lend)


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def store(request, tmp_path):
    if getattr(request, "param", "sqlite") == "sqlite":
        yield tmp_path / "store" / "state.db"
        return
    postgres = request.getfixturevalue("postgres")
    yield (url := postgres.new_database())
    # Its files go far quicker now than once they have reached the disk.
    postgres.drop_database(url)


@pytest.fixture
def gate_for(tmp_path, store):
    """Opens gates on manifest text. They share one manifest folder and one store."""
    with ExitStack() as gates:

        def open_gate(manifests, **options):
            folder = write_folder(tmp_path / "manifests", manifests)
            return gates.enter_context(Gate.local(folder, store, **({"opa_timeout": PATIENT} | options)))

        yield open_gate


@pytest.fixture
def serve(tmp_path, store, monkeypatch):
    """Starts `apc serve` on manifest text. Those servers and the test's own gates share one store and one key."""
    monkeypatch.setenv("APC_KEY", KEY)
    with ExitStack() as servers:

        def start(manifests, *words, **options):
            folder = [write_folder(tmp_path / "manifests", manifests)] if manifests else []
            return servers.enter_context(closing(Served(*folder, *words, store=store, **options)))

        yield start


@pytest.fixture
def apc():
    """Runs the command line. An exception that would show a traceback fails the test."""
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def report(apc):
    return lambda *words: json.loads(apc(*words, "--format", "json").stdout)
