import json
import os
from unittest import mock

from apc.ir.node import to_json
from apc.manifest.diagnostics import Report
from apc.manifest.files import scenario_files
from apc.opa.binary import OPA_VERSION, cached_program
from apc.opa.bundles import bundle_of_data
from apc.opa.process import ManagedOpa
from apc.scenarios.grammar import read_scenarios

OPA_VERSIONS = ("0.70.0", OPA_VERSION)
# Generous, so that a busy machine cannot turn a decision into a denial.
PATIENT = 30.0


def start_opa(bundle, version=OPA_VERSION, scenarios=()):
    """A real OPA of this version, with the company's data that these scenarios agree on. The caller closes it."""
    given = {json.dumps(scenario.opa) for scenario in scenarios if scenario.opa}
    with mock.patch.dict(os.environ, APC_OPA=str(cached_program("opa", version))):
        return ManagedOpa(bundle.archive(), [bundle_of_data(json.loads(data)) for data in given], timeout=PATIENT)


def scenarios_in(folder):
    report = Report()
    scenarios = [scenario for path in scenario_files(folder) for scenario in read_scenarios(path, report)]
    report.raise_errors()
    return scenarios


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
