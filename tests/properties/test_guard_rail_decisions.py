"""Under guard rails, the real gate answers as the model does at every step of several sessions on one store."""

from collections import Counter
from functools import lru_cache
from pprint import pformat

import pytest

from tests.properties.guard_rails import scripts, worlds
from tests.properties.model.findings import ALLOW, ASK, DENY, PASS
from tests.properties.model.policies import Manifests
from tests.properties.model.session import Session
from tests.properties.real import real_engine, real_sessions, real_store
from tests.properties.scripts import step
from tests.properties.seeds import seeds
from tests.support.opa import OPA_VERSIONS

SEEDS = 4

OWNERS = ("session", "agent", "user", "resource")
CASES = {
    "limit": {
        *(f"{measure} per {owner}" for measure in ("calls", "sum") for owner in OWNERS),
        *(f"distinct per {owner}" for owner in OWNERS[:3]),
        "window",
    },
    "budget_lifetime": {"ceiling", "pause"},
    "egress": {"resource", "filter", "trusted argument", "link"},
    "content": {*worlds.KINDS[:-1], "pattern"},
    "style": {*worlds.BANDS, *worlds.LONGEST},
}
EFFECTS = {
    "limit": {PASS, DENY, ASK, ALLOW},
    "budget_lifetime": {PASS, DENY, ALLOW},
    "budget_denials": {PASS, DENY, ALLOW},
    "egress": {PASS, DENY, ALLOW},
    "content": {PASS, DENY, ASK, ALLOW},
    "style": {PASS, DENY, ASK, ALLOW},
    "credential_scope": {PASS, DENY},
}

world_and_scripts = lru_cache(SEEDS)(scripts.world_and_scripts)


def turns(*actions):
    every = (turn for seed in range(SEEDS) for script in world_and_scripts(seed)[1] for turn in script)
    return [turn for turn in every if turn.step.action in actions]


def findings(code, actions=("open", "call", "delegate", "credential")):
    """A pass counts only where no other finding has its code, since only there would a wrong failure show."""
    return [
        finding
        for turn in turns(*actions)
        for finding in turn.findings
        if finding.code == code and (finding.effect != PASS or code not in turn.expected.codes)
    ]


def cases(code, *effects):
    return {case for finding in findings(code) if finding.effect in effects for case in finding.cases}


@pytest.mark.parametrize("seed", seeds(SEEDS))
def test_the_gate_answers_as_the_model_does(tmp_path, seed):
    documents, team_scripts = world_and_scripts(seed)
    with real_engine(tmp_path, documents, OPA_VERSIONS[seed % len(OPA_VERSIONS)]) as engine:
        for script in team_scripts:
            with real_store(engine) as new_session:
                for number, answer in enumerate(scripts.play(script, new_session)):
                    assert answer == script[number].expected, f"in {tmp_path}:\n{shown(script[: number + 1])}"


def shown(script):
    steps = [(turn.session, *turn.step, turn.expected) for turn in script]
    return f"{pformat(steps, width=200)}\nwith the model's findings\n{pformat(script[-1].findings, width=200)}"


@pytest.mark.parametrize("code", EFFECTS)
def test_each_rail_passes_and_fails_with_every_effect_that_it_can_have(code):
    effects = Counter(finding.effect for finding in findings(code))
    assert effects.keys() == EFFECTS[code]
    assert min(effects[PASS], effects[DENY]) >= 20


@pytest.mark.parametrize("code", CASES)
def test_each_part_of_a_rail_both_passes_and_fails(code):
    assert CASES[code] - cases(code, PASS) == set()
    assert CASES[code] - cases(code, DENY, ASK) == set()


def test_limits_fail_for_other_sessions_and_for_unreadable_amounts():
    assert cases("limit", DENY) & cases("limit", ASK) >= {"other sessions", "unreadable amount"}


def test_limits_fail_in_every_kind_of_policy():
    failed = [finding for finding in findings("limit") if finding.effect != PASS]
    assert {finding.policy.split()[0] for finding in failed} == {"agent", "role", "global"}


def test_style_is_skipped_for_every_reason():
    assert cases("style", PASS, ALLOW) >= {"denied anyway", "reviewed anyway", "no profile"}


@pytest.mark.parametrize("action", ["open", "delegate", "credential"])
def test_a_pause_stops_more_than_calls(action):
    assert {finding.effect for finding in findings("budget_lifetime", [action])} >= {PASS, DENY}


def test_approvals_lift_rails_and_tokens_lapse():
    admitted = [turn.expected for turn in turns("call") if turn.expected.effect == ALLOW]
    lifted = {code for answer in admitted for code, effect in answer.reasons if effect == ASK}
    assert lifted >= {"limit", "content", "style"}
    assert {turn.expected for turn in turns("introspect")} == {True, False}


CLERK = {
    "agent": "clerk",
    "session": {"max_lifetime_spend_usd": 1},
    "tools": {"look": {"props": []}, "buy": {"props": [], "cost_usd": 3}},
}
OPEN = step("open", "clerk", {}, None)
CORNERS = {
    "overspent without a pause": ([CLERK], [OPEN, step("charge", 0, 0, "2"), OPEN]),
    "a raise below a second ceiling": (
        [CLERK, {"global": "company", "session": {"max_lifetime_spend_usd": 2}}],
        [OPEN, step("call", 0, "buy", {}, {}), step("raise_spend", "clerk", "0.5"), step("call", 0, "look", {}, {})],
    ),
}


@pytest.mark.parametrize(("documents", "steps"), CORNERS.values(), ids=CORNERS)
def test_the_corners_of_lifetime_spend(tmp_path, documents, steps):
    model = Session(Manifests(documents))
    with real_sessions(tmp_path, documents) as new_session:
        real = new_session()
        assert [each.on(real) for each in steps] == [each.on(model) for each in steps]
