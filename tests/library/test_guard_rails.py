"""Guard rails, given counts and measurements that the sidecar would not send."""

import pytest

from tests.library.gateway import NOW, SECOND, UNSPENT
from tests.library.test_shapes import TEXTS

ONE = 1_000_000
PAUSED = UNSPENT | {"paused_below": 9 * ONE}
TOKEN = {"action": "credential", "spent": {"thrifty": UNSPENT}}


@pytest.mark.parametrize(
    ("agents", "tool", "changes", "outcome"),
    [
        ("fenced", "read", {"call.resources": ["doc:evil.example"]}, "allow"),
        ("fenced", "note", {"call.hosts": ["evil.example"]}, "allow"),
        ("dialling", "dial", {"call.resources": ["host:corp.example", "line:evil.example"]}, "allow"),
        ("dialling", "dial", {"call.resources": ["host:corp.example"], "call.hosts": ["evil.example"]}, "allow"),
        ("dialling", "dial", {"call.resources": ["host:evil.example"]}, "deny egress"),
        ("thrifty", "", TOKEN, "allow"),
        ("thrifty", "", TOKEN | {"now": NOW + 60 * SECOND}, "deny budget_time"),
        ("thrifty", "", TOKEN | {"spent.thrifty": PAUSED}, "deny budget_lifetime"),
        ("thrifty", "", TOKEN | {"spent.thrifty.paused_below": None}, "deny budget_lifetime"),
        ("fenced", "", {"action": "delegate", "agent": "thrifty"}, "deny may_call"),
    ],
)
def test_the_outcome(gateway, agents, tool, changes, outcome):
    assert gateway.outcome(gateway.proposal(agents, tool, changes)) == outcome


@pytest.mark.parametrize(
    ("tool", "counters", "said"),
    [
        ("note", [{"used": 0}], None),
        ("note", [{"used": ONE}], "would pass"),
        ("note", [{"used": -1}], "would pass"),
        ("note", [{"used": 0}, {"used": -1}], "would pass"),
        ("note", [], "no usable amount"),
        ("note", {"key": {"used": 0}}, "no usable amount"),
        ("read", [{"used": ONE, "new": []}], None),
        ("read", [{"used": ONE, "new": [0]}], "would pass"),
        ("read", [{"used": ONE, "new": {}}], "would pass"),
        ("read", [{"used": ONE, "new": ["0"]}], "would pass"),
    ],
)
def test_a_limit_holds_unless_its_counters_show_room(gateway, tool, counters, said):
    [limit] = gateway.describe("counted")["guards"][0]["limits"][tool]
    tallies = {limit["key"]: {"amount": ONE, "counters": counters}}
    result = gateway.ask("counted", tool, {"call.resources": ["doc:a"], "call.tallies": tallies})
    assert [said in reason["message"] for reason in result["reasons"]] == ([True] if said else [])
    assert result["effect"] == ("deny" if said else "allow")


def test_each_agent_is_paused_just_above_its_own_ceiling(gateway):
    spent = {agent: UNSPENT | {"spent": 3 * ONE} for agent in ("thrifty", "spender")}
    result = gateway.ask("thrifty spender", "send", {"spent": spent})
    assert result["pause"] == {"thrifty": ONE + 1, "spender": 2 * ONE + 1}


def test_each_agent_has_the_headroom_of_its_own_ceiling(gateway):
    result = gateway.ask("thrifty spender", "send", {"spent": {"thrifty": UNSPENT, "spender": UNSPENT}})
    assert result["next"]["headroom"]["spent"] == {"thrifty": ONE, "spender": 2 * ONE}


def test_a_denial_counts_only_under_max_denials_or_for_style(gateway):
    assert gateway.ask("prober", "other", {"chain.0.denials": 0})["counts_as_denial"]
    assert {"counts_as_denial", "style_denied_by"}.isdisjoint(gateway.ask("styled", "other", {}))


def test_a_monitored_finding_is_no_denial(gateway):
    wordy = TEXTS | {"call.style_denials": {"role:curt": 0, "agent:trial": 0}, "chain.0.denials": 0}
    result = gateway.ask("trial", "post", wordy)
    assert result["style_denied_by"] == ["role:curt"]
    assert "counts_as_denial" not in result


def test_a_monitored_max_denials_suspends_nobody(gateway):
    result = gateway.ask("trial", "other", {"chain.0.denials": 5})
    assert "budget_denials" in [reason["code"] for reason in result["reasons"]]
    assert (result["effect"], result["suspend"]) == ("deny", [])


def test_arguments_are_kept_only_for_an_agent_that_opts_in(gateway):
    assert gateway.ask("trial", "note", {"chain.0.denials": 0})["next"]["keeps_arguments"]
    assert "keeps_arguments" not in gateway.ask("styled", "note", {})["next"]


def test_the_description_asks_a_gateway_for_no_more_than_is_needed(gateway):
    [guards] = gateway.describe("counted thrifty")["guards"]
    assert (guards["lifetime"], guards["egress"], guards["style"]) == (["thrifty"], False, [])
    assert sorted(limit["agents"] for limit in guards["limits"]["note"]) == [["counted"], ["thrifty"]]
    assert gateway.describe("counted")["guards"][0]["acting"] == ["send"]
