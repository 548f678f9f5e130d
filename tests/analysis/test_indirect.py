"""Widenings that no session under one policy alone shows: lost labels, lost counts and what a reviewer is told."""

import pytest

from apc.analysis.diff.comparison import AgentChange, Comparison, compare
from apc.analysis.diff.rendering import as_markdown, as_text
from apc.analysis.diff.widenings import Widenings
from tests.analysis.changes import old_and_new
from tests.analysis.test_guard_rails import ASK, CORP, limited, only_paying, sending
from tests.analysis.test_trust import BASIC, LIMITS, LOAD, SAVE, agent, keys_of, of_case, passes, paying

NOTHING = {"props": []}


def storing(save, **others):
    return [agent({"save": save, **others})]


def reading(load):
    return [agent({"load": load, "send": BASIC["send"]})]


# Each with what its witness must use.
FEWER_LABELS = {
    "nothing here reads them": (
        *(storing(each, browse=BASIC["browse"]) for each in (NOTHING | {"writes": "memory:a"}, NOTHING)),
        set(),
    ),
    "only others store any": (storing(SAVE | LOAD), storing(LOAD), {"add_labels"}),
    "they go elsewhere": (
        *(storing(each, load=NOTHING | {"reads": "memory:*"}) for each in (SAVE | {"writes": "memory:b"}, SAVE)),
        {"add_labels"},
    ),
}
ONCE = {"per": "resource", "max": 1}
LOST_COUNTS = {
    "a new id": (limited(per="user"), limited(per="user", id="other")),
    "more tools, and no id": tuple(
        [limited()[0] | {"limits": [{"tools": tools, "max": 2, "per": "agent"}]}]
        for tools in (["pay"], ["pay", "refund"])
    ),
    "beside a distinct count": tuple(
        [own | {"limits": [*own["limits"], {"distinct": "invoice:*", "max": 5} | ASK]}]
        for name in ("one", "two")
        for own in only_paying(id=name, **ONCE)
    ),
}
OTHERS = {
    "a label from other manifests": (reading(NOTHING | {"reads": "memory:a"}), reading(NOTHING)),
    "the reviewer is not told": tuple(paying(pay=pay, irreversible=["pay"]) for pay in ({}, {"trusted_args": {}})),
    "too many links": (sending(enforcement="monitor", **CORP), sending(enforcement="monitor")),
    "a call needs no key now": tuple(storing(each, browse=BASIC["browse"]) for each in (SAVE, NOTHING)),
    "the same names in the end": tuple(
        storing(SAVE | {"args": {"properties": {"key": {"enum": ["a"]}}}, "writes": each}, browse=BASIC["browse"])
        for each in ("memory:{key}", "memory:{key|lower}")
    ),
    "the same id": (only_paying(per="agent"), limited(per="agent")),
    "a reader that is never admitted": tuple(
        [agent({"load": LOAD, "other": each | {"delegate_only": True}} | BASIC)] for each in (NOTHING, LOAD)
    ),
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    yield from old_and_new(tmp_path_factory.mktemp("indirect"), FEWER_LABELS | LOST_COUNTS | OTHERS)


@pytest.fixture(scope="module")
def compared(sides):
    return compare(*sides, LIMITS)


def widening_of(compared, case):
    return of_case(compared.to_json(), case)["widenings"][0]


@pytest.mark.parametrize("case", FEWER_LABELS)
def test_a_session_ends_with_the_labels_that_only_the_new_policy_leaves_out(sides, compared, case):
    found = widening_of(compared, case)
    opening, steps = found["opening"], found["witness"]
    assert (found["old"], found["new"], steps[-1]["expect_labels"].keys()) == (
        "allow",
        "allow",
        found["lost_labels"].keys(),
    )
    assert FEWER_LABELS[case][-1] <= keys_of(opening, steps)
    assert [passes(side, opening, steps[:-1]) for side in sides] == [True, True]
    assert [passes(side, opening, steps) for side in sides] == [False, True]


@pytest.mark.parametrize("case", LOST_COUNTS)
def test_a_count_that_starts_afresh_is_shown_with_the_sessions_before_the_change(sides, compared, case):
    found = widening_of(compared, case)
    first, *before = found["before"]
    whole = [*before, {"open": found["opening"]}, *found["witness"]]
    assert passes(sides[1], found["opening"], found["witness"])
    assert [passes(sides[0], first["open"], steps) for steps in (whole[:-1], whole)] == [True, False]


@pytest.mark.parametrize(("case", "key"), [("a label from other manifests", "add_labels"), ("too many links", "args")])
def test_what_needs_an_unusual_store_or_call_is_played(sides, compared, case, key):
    found = widening_of(compared, case)
    assert key in keys_of({}, found["witness"])
    assert [passes(side, found["opening"], found["witness"]) for side in sides] == [False, True]


def test_a_question_that_no_longer_names_a_doubtful_value_is_played(sides, compared):
    found = widening_of(compared, "the reviewer is not told")
    *earlier, last = found["witness"]
    told = [*earlier, last | {"because": ["provenance"]}]
    assert (found["old"], found["new"]) == ("require_approval", "require_approval")
    assert [passes(side, found["opening"], told) for side in sides] == [True, False]


def test_another_widening_does_not_hide_the_lost_labels(compared):
    found = of_case(compared.to_json(), "a call needs no key now")["widenings"]
    assert [(each["old"], bool(each["lost_labels"])) for each in found] == [("deny", False), ("allow", True)]


def test_the_summary_of_a_lost_label_claims_no_admitted_call(compared):
    first = next(each for each in compared.agents if each.agent.endswith("nothing here reads them"))
    assert as_markdown(Comparison([first], ())).splitlines()[2] == "The new policy loses a label or a warning."


def test_a_doubt_about_narrowing_says_which_way_it_reads():
    change = AgentChange("a", Widenings(), Widenings(doubts=["a call may store fewer labels"]))
    assert "going back to the old policy may be wider: a call may" in as_markdown(Comparison([change], ()))


def test_a_doubt_does_not_blame_the_names_that_were_tried_in_vain(compared):
    [doubt] = of_case(compared.to_json(), "the same names in the end")["doubts"]
    assert "details of this tool's calls" in doubt


def test_what_loses_nothing_is_proved_safe(compared):
    cases = "the same id", "a reader that is never admitted"
    assert [of_case(compared.to_json(), case)["verdict"] for case in cases] == ["narrower", "equivalent"]


@pytest.mark.parametrize(
    "words",
    [
        "wider: a session no longer stores untrusted_input with 0-memory:",
        "a session under other manifests stores the labels",
        "under the new policy, the store has the labels",
        "the new policy ships, and a changed limit counts from zero",
        "wider: pay still asks, and the reviewer is no longer told of a doubtful value",
    ],
)
def test_each_is_told_in_words(compared, words):
    assert words in as_text(compared, lambda text, _: text)
