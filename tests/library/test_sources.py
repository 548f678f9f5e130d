"""The state says whose `resources` brought a property in, so that they spare no call from another policy's check."""

import pytest

from tests.library.gateway import LOOKED_UP, value_of

UNTRUSTED, SENSITIVE, EGRESS = "untrusted_input", "sensitive_data", "state_change_or_egress"
A, B = "role:a", "role:b"
ROOT, HAND_OFF = "marking", "marking confined"
CALLS = {
    A: ("visit", {"call.resources": ["site:a"]}),
    B: ("visit", {"call.resources": ["site:b"]}),
    "tool": ("surf", {}),
    "labels": ("open_note", {"call.labels": [UNTRUSTED]}),
}


def answer(gateway, chain, held, added_by, source, others=()):
    """`held` says where the session has untrusted input already: "shared", "here" in this hand-off, or neither."""
    tool, call = CALLS[source]
    state = {"state.properties": [*others, *[UNTRUSTED] * (held == "shared")]}
    state |= {"chain.1.properties": [UNTRUSTED]} if held == "here" else {}
    state |= {} if added_by is None else {"state.added_by": {UNTRUSTED: added_by}}
    return gateway.ask(chain, tool, LOOKED_UP | call | state)


@pytest.mark.parametrize(
    ("chain", "held", "before", "source", "after"),
    [
        (ROOT, "", None, A, [A]),
        (ROOT, "shared", [A], B, [A, B]),
        (ROOT, "shared", [A], "labels", ["labels", A]),
        # From here on it is held whichever policies are in force.
        (ROOT, "shared", [A], "tool", None),
        (ROOT, "shared", None, A, None),
        (ROOT, "", None, "labels", None),
        # What a hand-off took on does not reach the root, nor the other way round.
        (ROOT, "", [A], B, [B]),
        (HAND_OFF, "", [A], B, [A, B]),
        (HAND_OFF, "", [A], "tool", [A]),
        (HAND_OFF, "", None, "tool", None),
        (HAND_OFF, "shared", [A], B, [A]),
        (HAND_OFF, "shared", None, B, None),
    ],
)
def test_what_the_state_remembers(gateway, chain, held, before, source, after):
    state = answer(gateway, chain, held, before, source)["next"]["state"]
    assert state.get("added_by", {}).get(UNTRUSTED) == after
    assert state.get("added_by") != {}


@pytest.mark.parametrize(
    ("chain", "held", "added_by", "source", "effect"),
    [
        (ROOT, "shared", [A, B], A, "allow"),
        (ROOT, "shared", [A], B, "require_approval"),
        (ROOT, "shared", [], A, "require_approval"),
        (HAND_OFF, "here", [A], A, "allow"),
        (HAND_OFF, "here", [A, B], A, "require_approval"),
    ],
)
def test_a_call_adds_a_property_unless_its_own_source_brought_it_in(gateway, chain, held, added_by, source, effect):
    assert answer(gateway, chain, held, added_by, source, [SENSITIVE])["effect"] == effect


@pytest.mark.parametrize(("gained", "added_by"), [([], None), ([EGRESS], None), ([UNTRUSTED], {UNTRUSTED: []})])
def test_nothing_has_added_what_a_replay_brings_in(gateway, gained, added_by):
    changes = {"action": "replay", "earlier.properties": [SENSITIVE], "state.properties": [SENSITIVE, *gained]}
    assert gateway.ask("replaying", "", changes)["next"]["state"].get("added_by") == added_by


@pytest.mark.parametrize(
    "misfit", [{"state.added_by": []}, {"state.added_by": {UNTRUSTED: A}}, {"call.salt": 1}], ids=str
)
def test_an_optional_field_of_another_type_is_refused(gateway, misfit):
    assert gateway.outcome(gateway.proposal(ROOT, "surf", LOOKED_UP | misfit)) == "deny invalid_input"


def test_a_value_vouches_for_nothing_on_a_tool_without_trusted_arguments(gateway):
    assert gateway.ask("contrary", "plain", {"call.values": [value_of("ann@corp.example")]})["effect"] == "allow"
