import os
from unittest import mock

from apc.ir.node import to_json
from apc.opa.binary import OPA_VERSION, cached_program
from apc.opa.process import ManagedOpa

OPA_VERSIONS = ("0.70.0", OPA_VERSION)
# Generous, so that a busy machine cannot turn a decision into a denial.
PATIENT = 30.0


def start_opa(bundle, version=OPA_VERSION):
    """A real OPA of this version. The caller closes it."""
    with mock.patch.dict(os.environ, APC_OPA=str(cached_program("opa", version))):
        return ManagedOpa(bundle.archive(), timeout=PATIENT)


class Recording:
    """Passes queries on to a real OPA, and keeps each decision's input and result."""

    def __init__(self, engine):
        self.engine = engine
        self.timeout = engine.timeout
        self.exchanges = []

    def query(self, rule, document):
        result = self.engine.query(rule, document)
        if rule == "decision":
            self.exchanges.append((to_json(document), result))
        return result

    def close(self):
        self.engine.close()
