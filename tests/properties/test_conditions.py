"""Compiled conditions have the same three values as the model's evaluator, on every supported OPA."""

from collections import Counter

import pytest

from tests.properties.expressions import random_condition, random_fields
from tests.properties.model.conditions import evaluate
from tests.properties.real import real_sessions
from tests.properties.seeds import Dice, seeds
from tests.support.opa import OPA_VERSIONS

CONDITIONS = 60
INPUTS = 20
# A rule fires unless its condition is false, so a rule and its negation tell the three values apart.
VALUE_BY_RULES_FIRED = {(True, False): True, (False, True): False, (True, True): None}


def agent_with_rules_for(conditions):
    rules = [
        {"id": f"{side}{number}", "when": when}
        for number, condition in enumerate(conditions)
        for side, when in [("plain", condition), ("negated", f"not ({condition})")]
    ]
    return {"agent": "probe", "tools": {"probe": {"props": []}}, "rules": rules}


@pytest.mark.parametrize("version", OPA_VERSIONS)
@pytest.mark.parametrize("seed", seeds(1))
def test_opa_evaluates_conditions_as_the_model_does(tmp_path, seed, version):
    dice = Dice(seed)
    conditions = [random_condition(dice, depth=number % 4) for number in range(CONDITIONS)]
    values = Counter()
    with real_sessions(tmp_path, [agent_with_rules_for(conditions)], version) as new_session:
        for _ in range(INPUTS):
            args, context, facts = random_fields(dice), random_fields(dice), random_fields(dice)
            session = new_session()
            session.open("probe", context)
            fired = {reason.id for reason in session.decide(0, "probe", args, facts).reasons}
            for number, condition in enumerate(conditions):
                value = VALUE_BY_RULES_FIRED[f"plain{number}" in fired, f"negated{number}" in fired]
                assert value is evaluate(condition, args, context, facts), f"{condition}\n{args=}\n{context=}\n{facts=}"
                values[value] += 1
    assert min(values[True], values[False], values[None]) > values.total() / 10
