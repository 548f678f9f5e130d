"""OPA judges a request or a grant for itself, whatever a gateway sends."""

import pytest

from tests.library.gateway import NOW, SECOND, changed

ANN, BOB, EVE = ({"name": name, "is_user": False} for name in ("ann", "bob", "eve"))
GRANT = {"class": "move", "uses": 1, "approved_at": NOW, "reviewers": [ANN, BOB]}
APPROVED = {"status": "approved", "approved_at": NOW, "reviewers": [ANN, BOB]}
COUNTED_DOWN = {"status": "pending", "admits_at": NOW}


def answer(gateway, agent, changes_for):
    """What to do with the approval, where a reviewer was shown all that a first proposal asks."""
    document = gateway.proposal(agent, "pay", {})
    result = gateway.decide(changed(document, changes_for(gateway.decide(document)["approval"]["shown"])))
    assert (result["effect"] == "allow") == (result["approval"]["action"] in ("use", "grant"))
    return result["approval"]["action"]


@pytest.mark.parametrize(
    ("agent", "found", "action"),
    [
        ("four-eyes", APPROVED, "use"),
        ("four-eyes", APPROVED | {"ends_at": NOW}, "open"),
        ("four-eyes", APPROVED | {"status": "pending"}, "keep"),
        ("four-eyes", APPROVED | {"reviewers": [ANN]}, "open"),
        ("four-eyes", APPROVED | {"reviewers": [ANN, EVE]}, "open"),
        ("four-eyes", APPROVED | {"reviewers": [ANN, ANN | {"name": "Ann"}]}, "open"),
        ("four-eyes", APPROVED | {"reviewers": [ANN, BOB | {"is_user": True}]}, "open"),
        ("four-eyes", {"status": "pending", "ends_at": NOW + 1}, "keep"),
        ("four-eyes", {"status": "pending", "ends_at": NOW}, "open"),
        ("four-eyes", COUNTED_DOWN, "keep"),
        ("delayed", COUNTED_DOWN, "use"),
        ("delayed", COUNTED_DOWN | {"ends_at": NOW}, "open"),
        ("delayed", COUNTED_DOWN | {"status": "none"}, "open"),
        ("delayed", COUNTED_DOWN | {"admits_at": 0}, "keep"),
        ("delayed", COUNTED_DOWN | {"shown": []}, "open"),
        ("delayed", COUNTED_DOWN | {"tool_rejected": True}, "keep"),
    ],
)
def test_a_request_admits_only_on_all_its_terms(gateway, agent, found, action):
    def changes(shown):
        return {f"approval.{key}": value for key, value in ({"shown": shown} | found).items()}

    assert answer(gateway, agent, changes) == action


@pytest.mark.parametrize(
    ("agent", "found", "action"),
    [
        ("four-eyes", {}, "grant"),
        ("four-eyes", {"class": "other"}, "open"),
        ("four-eyes", {"uses": 2}, "open"),
        ("four-eyes", {"approved_at": NOW - 60 * SECOND}, "open"),
        ("four-eyes", {"approved_at": NOW + 1}, "open"),
        ("four-eyes", {"ends_at": NOW + 1}, "grant"),
        ("four-eyes", {"ends_at": NOW}, "open"),
        ("four-eyes", {"approved_at": NOW - 60 * SECOND, "ends_at": NOW + 1}, "open"),
        ("four-eyes", {"reviewers": [ANN]}, "open"),
        ("half-granting", {}, "open"),
    ],
)
def test_a_grant_admits_only_on_all_its_terms(gateway, agent, found, action):
    assert answer(gateway, agent, lambda shown: {"grants": [GRANT | {"shown": shown} | found]}) == action


@pytest.mark.parametrize(("agent", "found"), [("four-eyes", APPROVED), ("delayed", COUNTED_DOWN)])
def test_a_request_runs_out_though_the_gateway_sends_no_end(gateway, agent, found):
    def changes(shown):
        request = {f"approval.{key}": value for key, value in ({"shown": shown} | found).items()}
        return request | {"now": NOW + 300 * SECOND}

    assert answer(gateway, agent, changes) == "open"


def test_a_question_is_bound_only_to_the_facts_that_its_own_check_read(gateway):
    shown = gateway.ask("curious", "pay", {})["approval"]["shown"]
    assert {(policy, code): len(hashes) for policy, code, _, *hashes in shown} == {
        ("agent:curious", "rule_of_two"): 1,
        ("role:keeps-apart", "rule_of_two"): 0,
    }


def test_a_rule_is_not_bound_to_the_facts_that_another_read(gateway):
    shown = gateway.ask("twice-asking", "pay", {})["approval"]["shown"]
    assert sorted(len(hashes) for _, _, _, *hashes in shown) == [0, 1]


@pytest.mark.parametrize(
    ("reviewers", "last_counts", "is_met"), [([ANN], True, False), ([ANN, EVE], False, False), ([ANN, BOB], True, True)]
)
def test_a_review_says_whether_the_last_answer_counts(gateway, reviewers, last_counts, is_met):
    rules = gateway.ask("four-eyes", "pay", {})["approval"]["reviewers"]
    result = gateway.decide({"action": "review", "rules": rules, "reviewers": reviewers})
    assert (result["last_counts"], result["is_met"]) == (last_counts, is_met)


@pytest.mark.parametrize(("groups", "counts"), [(["a", "audit"], True), (["a"], False), ({"a": "audit"}, False)])
def test_only_a_listed_group_counts(gateway, groups, counts):
    rule = {"policy": "agent:a", "names": [], "groups": ["audit"], "quorum": 1, "exclude_user": False}
    result = gateway.decide({"action": "review", "rules": [rule], "reviewers": [EVE | {"groups": groups}]})
    assert result["is_met"] == counts
