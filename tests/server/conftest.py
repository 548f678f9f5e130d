from contextlib import closing

import pytest

from tests.support.manifests import WITH_A_HELPER, write_folder
from tests.support.serving import Served

DESK = """
agent: desk
session: {max_steps: 3, max_tokens: 10}
irreversible: [refund]
approvals:
  grants: [{classes: [refund], max_uses: 2, ttl_seconds: 600}]
tools:
  think: {props: []}
  refund: {props: [], scope: "not has(amount) or amount <= 200"}
  look: {props: [], scope: "facts.owner == session.customer"}
"""
DESK += WITH_A_HELPER + "---\nagent: other\ntools: {think: {props: []}}\n"
DESK += """---
agent: four-eyes
irreversible: [refund]
approvals: {reviewers: {exclude_user: true}}
tools: {refund: {props: []}}
---
agent: counted
tools: {think: {props: []}}
limits: [{tools: [think], per: agent, max: 9}]
"""


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Shared, so each test makes its own tokens and sessions, and leaves no kill switch on."""
    folder = tmp_path_factory.mktemp("served")
    with closing(Served(write_folder(folder / "manifests", DESK), store=folder / "state.db")) as served:
        yield served


@pytest.fixture
def host(server):
    return server.client("host")
