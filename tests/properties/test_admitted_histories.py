"""What the real gate admits keeps the language's promises. The model has no say here.

Each tool has one class and fixed properties, so a list of tools is the whole history.
"""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

import pytest

from tests.properties.model.calls import EGRESS, PROPS
from tests.properties.real import real_sessions
from tests.properties.seeds import Dice, seeds
from tests.properties.worlds import CLASSES, PAIRS

TEAMS = 8
CALLS = 30


class Admitted(NamedTuple):
    tool: str
    facts: dict
    policies: list
    approved: bool


def history_rules(dice):
    properties = {
        "allowed_pairs": dice.some(PAIRS, 1, 2),
        "on_third": "deny",
        "check": "egress",
        "exempt": [{"tools": [f"tool{dice.randrange(10)}" for _ in range(2)], "reason": "It is harmless."}],
    }
    return {
        "classes": list(CLASSES),
        "properties": dice.at_least_one_key(properties, 2),
        **dice.keys(0.3, {"prohibited_pairs": [dice.sample(CLASSES, 2)]}),
        **dice.keys(0.7, {"prohibited_sequences": [dice.choices(CLASSES, k=dice.randint(2, 4))]}),
    }


def random_team(dice, number):
    """A role, a root agent that has it, and a sub-agent."""
    tools = {
        f"tool{at}": {"class": CLASSES[at % 5], "props": dice.sample(PROPS, dice.one(0, 1, 1, 1, 2))}
        for at in range(10)
    }
    bindings = {"roles": [f"role{number}"], "delegation": {"may_call": [f"aide{number}"]}}
    return [
        {"role": f"role{number}", **history_rules(dice)},
        {"agent": f"lead{number}", "tools": tools, **bindings, **history_rules(dice)},
        {"agent": f"aide{number}", "tools": tools, **history_rules(dice)},
    ]


def try_calls(dice, session, team, refusals):
    """The root and two siblings call at random, and a reviewer approves half of what is asked."""
    _, lead, aide = team
    session.open(lead["agent"])
    for _ in range(2):
        session.delegate(0, aide["agent"])
    for _ in range(CALLS):
        by, tool = dice.randrange(3), dice.choice(list(lead["tools"]))
        answer = session.call(by, tool, {})
        refusals.update(answer.codes)
        approved = answer.request is not None and dice.chance(0.5) and session.approve(answer.request)
        if approved:
            answer = session.call(by, tool, {})
        if answer.effect == "allow":
            yield Admitted(tool, lead["tools"][tool], team if by else team[:2], approved)


@pytest.fixture(scope="module", params=seeds(2))
def played(request, tmp_path_factory):
    dice = Dice(request.param)
    teams = [random_team(dice, number) for number in range(TEAMS)]
    refusals = Counter()
    with real_sessions(tmp_path_factory.mktemp("teams"), [each for team in teams for each in team]) as new_session:
        histories = [list(try_calls(dice, new_session(), team, refusals)) for team in teams]
    admissions = [(history[:at], call) for history in histories for at, call in enumerate(history)]
    assert len(admissions) > TEAMS * CALLS / 10
    return admissions, refusals


def test_no_admitted_call_completes_a_prohibited_pair(played):
    admissions, refusals = played
    for earlier, call in admissions:
        formed = [{other.facts["class"], call.facts["class"]} for other in earlier]
        for policy in call.policies:
            assert not any(set(pair) in formed for pair in policy.get("prohibited_pairs", []))
    assert refusals["prohibited_pair"]


def test_no_admitted_call_completes_a_prohibited_sequence(played):
    admissions, refusals = played
    for earlier, call in admissions:
        classes = [other.facts["class"] for other in earlier]
        for sequence in [each for policy in call.policies for each in policy.get("prohibited_sequences", [])]:
            assert all([*start, call.facts["class"]] != sequence for start in combinations(classes, len(sequence) - 1))
    assert refusals["prohibited_sequence"]


def test_no_admitted_call_leaves_the_rule_of_two_without_an_approval_or_an_exemption(played):
    admissions, refusals = played
    for earlier, call in admissions:
        held = {prop for other in earlier for prop in other.facts["props"]}
        brought = set(call.facts["props"])
        for settings in [policy["properties"] for policy in call.policies]:
            bounded = len(held | brought) < 2 or held | brought in map(set, settings.get("allowed_pairs", PAIRS))
            harmless = EGRESS not in brought and (brought <= held or settings.get("check") == "egress")
            exempt = any(call.tool in exemption["tools"] for exemption in settings.get("exempt", []))
            approved = call.approved and settings.get("on_third") != "deny"
            assert bounded or harmless or exempt or approved
    assert refusals["rule_of_two"]
