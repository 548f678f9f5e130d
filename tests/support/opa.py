import os
from dataclasses import replace
from unittest import mock

import pytest

from apc.opa.binary import OPA_VERSION, cached_program
from apc.opa.process import ManagedOpa

OPA_VERSIONS = ("0.70.0", OPA_VERSION)
# Generous, so that a busy machine cannot turn a decision into a denial.
PATIENT = 30.0

BOTH_WAYS = b"""package apc.both_ways

import rego.v1

answers := array.concat([data.apc.decision], [_by_checks | data.apc.routine.admission])

default _by_checks := "invalid_input"

_by_checks := object.union(data.apc._in_session, {"revision": data.apc.revision}) if data.apc.shape.in_session
"""


def start_opa(bundle, version=OPA_VERSION):
    """A real OPA of this version. The caller closes it."""
    with mock.patch.dict(os.environ, APC_OPA=str(cached_program("opa", version))):
        archive = replace(bundle, files={**bundle.files, "apc/both_ways.rego": BOTH_WAYS}).archive()
        return CrossChecked(archive, timeout=PATIENT)


class CrossChecked(ManagedOpa):
    """Whenever it admits a call as routine, the checks must give the very same answer."""

    routine_admissions = 0

    def query(self, rule, document):
        if rule != "decision":
            return super().query(rule, document)
        decision, *by_checks = super().query("both_ways/answers", document)
        self.routine_admissions += len(by_checks)
        if by_checks not in ([], [decision]):
            pytest.fail(f"as routine {decision}, but by the checks {by_checks[0]}, for {document}")
        return decision


class Recording:
    """Passes queries on to a real OPA, and keeps each decision's input and result."""

    def __init__(self, engine):
        self.engine = engine
        self.timeout = engine.timeout
        self.exchanges = []

    def query(self, rule, document):
        result = self.engine.query(rule, document)
        if rule == "decision":
            self.exchanges.append((document, result))
        return result

    def close(self):
        self.engine.close()
