from contextlib import closing

import pytest

from tests.library.gateway import Gateway, bundle
from tests.support.opa import OPA_VERSIONS, start_opa


@pytest.fixture(scope="package", params=OPA_VERSIONS)
def gateway(request):
    with closing(start_opa(bundle(), request.param)) as engine:
        yield Gateway(engine)
