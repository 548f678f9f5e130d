"""At every step of a random session, the real gate answers as the model does."""

from collections import Counter
from functools import lru_cache
from pprint import pformat

import pytest

from tests.properties.model.findings import ALLOW, ASK, DENY
from tests.properties.model.policies import Manifests
from tests.properties.real import real_sessions
from tests.properties.scripts import random_script
from tests.properties.seeds import Dice, seeds
from tests.properties.worlds import world
from tests.support.opa import OPA_VERSIONS

SEEDS = 8
SESSIONS = 14
STEPS = 36

SOFT_BUDGETS = {f"budget_{name}" for name in ("steps", "spend", "tokens", "time", "blast", "irreversible")}
DENY_OR_ASK = {"rule", "rule_of_two", "prohibited_pair", "prohibited_sequence", "intent", *SOFT_BUDGETS}
ONLY_DENY = {
    *("closed", "revoked", "suspended", "unknown_tool", "delegate_only", "invalid_arguments", "approval_rejected"),
    *("resource_scope", "action_scope", "data_scope", "condition", "recipients"),
    *("budget_sensitivity", "budget_cross_domain"),
}
DELEGATION_CODES = {"may_call", "budget_depth", "budget_steps", "budget_time", "intent", "revoked", "suspended"}


@lru_cache(SEEDS)
def world_and_scripts(seed):
    dice = Dice(seed)
    documents = world(dice)
    return documents, [random_script(dice, Manifests(documents), STEPS) for _ in range(SESSIONS)]


def answers_to(*actions):
    scripts = [script for seed in range(SEEDS) for script in world_and_scripts(seed)[1]]
    return [answer for script in scripts for step, answer in script if step.action in actions]


@pytest.mark.parametrize("seed", seeds(SEEDS))
def test_the_gate_answers_as_the_model_does(tmp_path, seed):
    documents, scripts = world_and_scripts(seed)
    with real_sessions(tmp_path, documents, OPA_VERSIONS[seed % len(OPA_VERSIONS)]) as new_session:
        for script in scripts:
            session = new_session()
            for number, (step, expected) in enumerate(script):
                assert step.on(session) == expected, f"in {tmp_path}:\n{pformat(script[: number + 1], width=200)}"


def test_the_calls_meet_every_reason_with_every_effect_that_it_can_have():
    assert {reason for answer in answers_to("call") for reason in answer.reasons} == {
        *((code, DENY) for code in DENY_OR_ASK | ONLY_DENY),
        *((code, ASK) for code in DENY_OR_ASK | {"irreversible", "impact"}),
        ("intent", ALLOW),
    }


def test_openings_and_delegations_are_refused_for_every_reason():
    assert {code for answer in answers_to("open") for code in answer.codes} == {"entry", "intent"}
    assert {code for answer in answers_to("delegate") for code in answer.codes} >= DELEGATION_CODES


def test_each_effect_is_common():
    effects = Counter(answer.effect for answer in answers_to("call"))
    assert min(effects[ALLOW], effects[ASK], effects[DENY]) > effects.total() / 6


def test_approvals_are_often_used_and_some_reviews_come_too_late():
    admitted = [answer for answer in answers_to("call") if answer.effect == ALLOW]
    assert sum(any(effect == ASK for _, effect in answer.reasons) for answer in admitted) > 100
    assert answers_to("approve", "reject").count(False) > 10
