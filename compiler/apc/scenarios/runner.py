"""Playing scenarios through the real sidecar and a real OPA."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from apc.bundle.build import Bundle
from apc.errors import Conflict, Forbidden, InvalidInput, NotFound
from apc.language.vocabulary import ALLOW
from apc.opa.bundles import bundle_of_data
from apc.opa.client import Engine
from apc.opa.process import ManagedOpa
from apc.scenarios.grammar import Scenario, Step
from apc.scenarios.stage import OPA_TIMEOUT, Stage
from apc.sidecar.decision import Decision


@dataclass(frozen=True)
class Failure:
    step: Step
    message: str
    explanation: str | None = None


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    failure: Failure | None


def run(bundle: Bundle, scenarios: Sequence[Scenario], others: Sequence[bytes] = ()) -> Iterator[Outcome]:
    """`others` are the archives of a company's bundles. Scenarios in a row that give the same data share an OPA."""
    for data, alike in itertools.groupby(scenarios, lambda scenario: json.dumps(scenario.opa or {})):
        first, *rest = alike
        try:
            given = [bundle_of_data(json.loads(data))] if first.opa else []
        except ValueError as error:
            raise InvalidInput(f"{first.span}: cannot use this `opa`: {error}") from None
        with closing(ManagedOpa(bundle.archive(), [*others, *given], timeout=OPA_TIMEOUT)) as engine:
            yield from (Outcome(scenario, play(scenario, engine)) for scenario in (first, *rest))


def play(scenario: Scenario, engine: Engine) -> Failure | None:
    with closing(Stage(engine, scenario.now)) as stage:
        for step in scenario.steps:
            try:
                if failure := next(_failures(stage, step), None):
                    return failure
            except (Conflict, Forbidden, InvalidInput, NotFound) as error:
                return Failure(step, str(error))
    return None


def _failures(stage: Stage, step: Step) -> Iterator[Failure]:
    if step.action in ("call", "open", "delegate", "answer", "credential"):
        for decision in stage.decisions(step.values):
            if unmet := _unmet(step.values, decision):
                yield Failure(step, unmet, str(stage.gate.explain(decision.id)) if decision.id else None)
    elif step.action == "expect_labels":
        for resource, own in step.values["expect_labels"].items():
            if set(found := stage.labels_of(resource)) != set(own):
                yield Failure(step, f"expected `{resource}` to have [{', '.join(own)}], got [{', '.join(found)}]")
    else:
        stage.act(step.values)


def _unmet(values: Mapping[str, Any], decision: Decision) -> str | None:
    codes = [reason.code for reason in decision.reasons]
    expected = values.get("expect", ALLOW)
    got = f"{decision.effect} ({', '.join(codes)})" if codes else decision.effect
    if decision.effect != expected:
        return f"expected {expected}, got {got}"
    absent = [code for code in values.get("because", ()) if code not in codes]
    return f"expected {expected} because of {', '.join(absent)}, got {got}" if absent else None
