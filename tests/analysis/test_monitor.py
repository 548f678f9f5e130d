"""Verify, diff, graph and lint on agents that only monitor."""

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.verify.report import verify
from tests.analysis.test_trust import (
    BASIC,
    LEAK,
    LIMITS,
    PAY,
    A,
    B,
    C,
    agent,
    arrows,
    folder,
    of_case,
    passes,
    paying,
    stating,
    together,
)

MONITOR = {"enforcement": "monitor"}
PAIR = {"prohibited_pairs": [["browse", "send"]]}
BLASTING = {"send": {"props": [], "blast": 1}}
ONLY_BELOW = {"send": {"props": [], "delegate_only": True}}
CALLING = {"delegation": {"may_call": ["judge"]}}
LOOKING = {"intents": {"look": {"actions": ["browse"]}}}
REQUIRED = {"session": {"require_intent": True, "inline_intent": False}}


def monitoring(documents):
    return [documents[0] | MONITOR, *documents[1:]]


def with_role(keys, tools=BASIC, **own):
    return [agent(tools, roles=["writer"], **own), {"role": "writer", **keys}]


def below(tools, **keys):
    return agent(tools, "judge", entry=False, **keys)


# Each is proved while `a` enforces.
LET_THROUGH = {
    "the Rule of Two": ([agent(BASIC)], LEAK),
    "a pair": ([agent(BASIC, **PAIR)], ["browse", "send"]),
    "a rule": ([agent(BASIC, rules=[{"tools": ["send"]}])], ["send"]),
    "a budget": ([agent(BASIC, session={"max_steps": 1})], ["send", "send"]),
    "provenance": (paying(), ["pay"]),
    "delegate_only": ([agent(ONLY_BELOW)], ["send"]),
    "its own required intent": ([agent(BASIC, **LOOKING, **REQUIRED)], ["send"]),
    "a ceiling that it handed down": (
        [agent(BLASTING, session={"max_blast_radius": 0.5}, **CALLING), below(BLASTING)],
        ["send"],
    ),
}
STILL_PROVED = {
    "a role's pair": (with_role(PAIR), ["browse", "send"]),
    "a role's budget": (with_role({"session": {"max_steps": 1}}), ["send", "send"]),
    "an intent that a role requires": (with_role(REQUIRED, **LOOKING), ["send"]),
    "a role that asks if it is vouched": (
        [paying(roles=["writer"])[0], {"role": "writer", "rules": [{"when": "not vouched()"}]}],
        ["pay"],
    ),
    "its risks under a role's scope": (
        with_role(
            {"scope": {"data": ["public", "internal"]}},
            {"send": {"props": [], "resource": "db:main"}},
            resources={"db:*": {"sensitivity": "restricted"}},
        ),
        ["send"],
    ),
    "a parent": ([agent(BASIC, entry=False), agent(BASIC, "judge", delegation={"may_call": ["a"]})], LEAK),
    "a parent's provenance": (
        [*paying(entry=False), agent({"pay": PAY}, "judge", delegation={"may_call": ["a"]})],
        ["pay"],
    ),
    "an inherited ceiling": (
        [
            agent(BLASTING, entry=False),
            agent(
                BLASTING, "judge", session={"max_blast_radius": 1}, delegation={"may_call": ["a"], "blast_factor": 0.5}
            ),
        ],
        ["send"],
    ),
}
IDLE = {"nothing to stop": ([agent({"send": {"props": []}})], ["send"])}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    home = tmp_path_factory.mktemp("monitor")
    cases = (LET_THROUGH | STILL_PROVED | IDLE).items()
    off = {case: stating(documents, "never", *steps) for case, (documents, steps) in cases}
    on = {case: monitoring(documents) for case, documents in off.items()}
    with together(home / "off", off) as enforcing, together(home / "on", on) as watching:
        yield enforcing, watching


@pytest.fixture(scope="module")
def verified(sides):
    return [{each["agent"]: each for each in verify(side, LIMITS).to_json()["outcomes"]} for side in sides]


@pytest.fixture(scope="module")
def compared(sides):
    return compare(*sides, LIMITS).to_json(), compare(*sides[::-1], LIMITS).to_json()


@pytest.mark.parametrize("case", LET_THROUGH)
def test_verify_finds_what_is_let_through(sides, verified, case):
    before, after = (outcomes[f"a/{case}"] for outcomes in verified)
    assert (before["status"], after["status"], after["suggestion"]) == ("proved", "violated", None)
    assert [passes(side, after["opening"], after["witness"]) for side in sides] == [False, True]


@pytest.mark.parametrize("case", STILL_PROVED)
def test_verify_proves_what_other_policies_guarantee(verified, case):
    assert verified[1][f"a/{case}"]["status"] == "proved"


@pytest.mark.parametrize("case", LET_THROUGH)
def test_turning_it_on_is_wider_and_turning_it_off_is_narrower(sides, compared, case):
    on, off = (of_case(comparison, case) for comparison in compared)
    assert (on["verdict"], off["verdict"]) == ("wider", "narrower")
    for shown in on["widenings"]:
        assert [passes(side, shown["opening"], shown["witness"]) for side in sides] == [False, True]
    assert ("enforcement", f"agent a/{case}", "monitor") in [
        (note["kind"], note["where"], note["new"]) for note in compared[0]["review"]
    ]


@pytest.mark.parametrize("case", STILL_PROVED | IDLE)
def test_turning_it_on_never_passes(compared, case):
    on, off = (of_case(comparison, case)["verdict"] for comparison in compared)
    assert on in ("wider", "unknown")
    assert off == "narrower"


def test_a_changed_class_counts_under_an_inline_intent_though_the_agent_only_monitors(report):
    def side(name, action):
        tools = {"look": {"props": [], "class": "read"}, "edit": {"props": [], "class": action}}
        return folder(name, [agent(tools, **MONITOR)])

    [change] = report("diff", side("old", "write"), side("new", "read"))["agents"]
    assert ("edit", "deny", "allow") in [(each["subject"], each["old"], each["new"]) for each in change["widenings"]]


def test_the_exit_status_of_diff(apc):
    off, on = folder("off", [agent({})]), folder("on", [agent({}, **MONITOR)])
    assert [apc("diff", *pair, "--fail-on-widening").exit_code for pair in ((off, on), (on, off))] == [1, 0]


def test_the_graph_draws_what_is_admitted(apc, report):
    assert ("send", "a", "allow", A, B, C) in arrows(report, [agent(BASIC, **MONITOR)], [A, B])
    assert ("pay", "a", "allow", C) in arrows(report, paying(**MONITOR), [])
    bound = with_role({"properties": {"on_third": "deny"}}, **MONITOR)
    assert ("send", "a", "deny", A, B, C) in arrows(report, bound, [A, B])
    assert "only monitors" in apc("graph", "m").stdout


def test_lint_calls_no_monitored_entry_dead(report):
    tools = BASIC | {"read": {"props": [], "resource": "doc:{id}"}}
    sequences = [[{"class": "read", "resource": "doc:hr/**"}, "send"]]
    watching = agent(tools, rules=[{"tools": ["send"]}], prohibited_sequences=sequences, **PAIR, **MONITOR)
    found = report("lint", folder("m", [watching]), "--ignore=no-budget")["findings"]
    assert [each["rule"] for each in found] == ["only-monitors"]
