import pytest

from apc import Gate
from tests.integrations.desk import DESK
from tests.support.manifests import write_folder
from tests.support.opa import PATIENT


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    with Gate.local(write_folder(folder / "manifests", DESK), folder / "state.db", opa_timeout=PATIENT) as opened:
        yield opened


@pytest.fixture
def session(gate):
    return gate.open_session("desk")
