"""`apc diff` where a principal that was suspended is now only denied."""

import pytest

from apc.analysis.diff.comparison import compare
from tests.analysis.changes import old_and_new
from tests.analysis.test_trust import LIMITS, VERDICT, agent, of_case, passes

LOOK = {"look": {"props": [], "cost_usd": 1, "blast": 1}}
CALL = {"call": "look", "expect": "allow"}
BUDGETS = {
    "steps": {"max_steps": 1},
    "spend": {"max_spend_usd": 1},
    "tokens": {"max_tokens": 1},
    "time": {"max_wall_clock_seconds": 1},
    "blast": {"max_blast_radius": 1},
    "irreversible": {"max_irreversible": 1},
}
UNASKED = {"irreversible": ["look"], "approvals": {"irreversible": "allow"}}
HANDS_OFF = {"delegation": {"may_call": ["judge"], "inherit_session_properties": False}}
READING = {"credentials": {"crm": ["read"]}}


def answering(session):
    return [agent(LOOK, **HANDS_OFF), agent(LOOK, "judge", entry=False, returns=VERDICT, session=session, **UNASKED)]


def answering_below(session):
    return [agent(LOOK, session=session, **HANDS_OFF), agent(LOOK, "judge", entry=False, returns=VERDICT)]


def answering_in_a_role(session):
    judge = agent(LOOK, "judge", entry=False, returns=VERDICT, roles=["writer"])
    return [agent(LOOK, **HANDS_OFF), judge, {"role": "writer", "session": session}]


def with_a_credential(session):
    return [agent(LOOK, session=session, **READING, **UNASKED)]


def delegating(session):
    lead = agent(LOOK, session=session, delegation={"may_call": ["judge"]}, **UNASKED)
    return [lead, agent({}, "judge", entry=False)]


def with_a_free_call(session):
    return [agent(LOOK | {"think": {"props": []}}, session=session, **UNASKED)]


def no_longer_suspending(team, *meters):
    return {
        f"{team.__name__} past {meter}": (team(BUDGETS[meter]), team(BUDGETS[meter] | {"on_exceeded": "deny"}))
        for meter in meters
    }


def without_tools(documents):
    return [document | {"tools": {}, "irreversible": []} for document in documents]


WIDER = {
    **no_longer_suspending(answering, *BUDGETS),
    **no_longer_suspending(answering_below, "tokens", "time"),
    "answering_below past steps": tuple(
        answering_below({"max_steps": 2, "on_exceeded": e}) for e in ("suspend", "deny")
    ),
    **no_longer_suspending(answering_in_a_role, "steps"),
    **no_longer_suspending(with_a_credential, "steps", "spend", "tokens", "blast", "irreversible"),
    **no_longer_suspending(delegating, "spend", "tokens", "blast", "irreversible"),
    **no_longer_suspending(with_a_free_call, "spend", "blast", "irreversible"),
    **{
        f"{team.__name__} past denials": tuple(without_tools(team({"max_denials": most})) for most in (1, 2))
        for team in (answering, with_a_credential, delegating)
    },
}
EQUIVALENT = {
    **no_longer_suspending(with_a_credential, "time"),
    **no_longer_suspending(delegating, "steps", "time"),
    **no_longer_suspending(with_a_free_call, "steps", "tokens", "time"),
}
NARROWER = {"fewer steps": (answering({"max_steps": 2}), answering({"max_steps": 1, "on_exceeded": "deny"}))}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    yield from old_and_new(tmp_path_factory.mktemp("suspension"), WIDER | EQUIVALENT | NARROWER)


@pytest.fixture(scope="module")
def compared(sides):
    return compare(*sides, LIMITS).to_json()


def test_only_a_hand_off_that_was_not_suspended_can_answer_after_it_has_overrun(sides):
    case, by = "answering past steps", {"by": "it"}
    steps = [{"delegate": f"judge/{case}", "as": "it"}, CALL | by, CALL | by | {"expect": "deny"}]
    for side, effect in zip(sides, ("deny", "allow"), strict=True):
        assert passes(side, {"agent": f"a/{case}"}, [*steps, {"answer": {"verdict": "safe"}, "expect": effect} | by])


@pytest.mark.parametrize("case", WIDER)
def test_what_only_a_suspension_stopped_is_a_widening(sides, compared, case):
    change = of_case(compared, case)
    assert change["verdict"] == "wider", change
    for shown in change["widenings"]:
        assert [passes(side, shown["opening"], shown["witness"]) for side in sides] == [False, True]


@pytest.mark.parametrize("case", EQUIVALENT | NARROWER)
def test_a_suspension_that_stops_nothing_more_may_go(compared, case):
    assert of_case(compared, case)["verdict"] == ("equivalent" if case in EQUIVALENT else "narrower")
