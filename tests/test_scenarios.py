"""Every scenario of the examples and of tests/cases, on each supported OPA."""

import json
from contextlib import closing

import pytest
from jsonschema import Draft7Validator

from apc.bundle.build import compile_folder, schema_files
from apc.scenarios.runner import play
from tests.support.opa import OPA_VERSIONS, Recording, scenarios_in, start_opa
from tests.support.paths import CASES, EXAMPLES

FOLDERS = [EXAMPLES, *sorted(CASES.iterdir())]


def validator(name):
    return Draft7Validator(json.loads(schema_files()[f"{name}.schema.json"]))


@pytest.mark.parametrize("version", OPA_VERSIONS)
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_scenarios_pass_and_their_traffic_meets_the_generated_schemas(folder, version):
    scenarios = scenarios_in(folder)
    assert scenarios
    bundle = compile_folder(folder)

    with closing(Recording(start_opa(bundle, version, scenarios))) as engine:
        failures = [failure for scenario in scenarios if (failure := play(scenario, engine))]

    assert not failures, "\n\n".join(f"{f.step.span}: {f.message}\n{f.explanation}" for f in failures)
    validator("data").validate(json.loads(bundle.files["data.json"]))
    inputs, decisions = validator("input"), validator("decision")
    for document, result in engine.exchanges:
        inputs.validate(json.loads(json.dumps(document)))
        decisions.validate(result)
