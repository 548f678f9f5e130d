"""A finding says what made its check fail, and names nothing that passed."""

import pytest

from tests.library.gateway import LOOKED_UP, value_of

LOOK = {"intent.kind": "named"}
SEALED = {"call.resources": ["doc:a", "doc:sealed"]}
STRAYING = {"call.resources": ["doc:a", "hr:b"]}
KEYS = {"call.resources": ["doc:keys", "doc:pay"]}
MAIL = {"call.recipients": ["ann@corp.example", "eve@evil.example"], "context.contacts": ["ann@corp.example"]}
HOSTS = {"call.hosts": ["corp.example", "evil.example"]}
HELD = {"state.properties": ["untrusted_input"]}


def reason(gateway, agents, tool, changes, code):
    [found] = (each for each in gateway.ask(agents, tool, LOOKED_UP | changes)["reasons"] if each["code"] == code)
    return found


@pytest.mark.parametrize(
    ("agents", "tool", "changes", "code", "key", "value"),
    [
        ("narrow", "open", SEALED, "resource_scope", "resources", ["doc:sealed"]),
        ("narrow", "open", STRAYING, "resource_scope", "resources", ["hr:b"]),
        ("mailing", "mail", MAIL, "recipients", "recipients", ["eve@evil.example"]),
        ("mailing", "reply", MAIL, "recipients", "recipients", ["eve@evil.example"]),
        ("fenced", "post", HOSTS, "egress", "hosts", ["evil.example"]),
        ("linking", "invite", {"call.values": [value_of("eve@evil.example")]}, "provenance", "argument", "guest"),
        ("plain", "glance", HELD, "rule_of_two", "held", ["untrusted_input"]),
        ("clerk", "read", LOOK | STRAYING, "intent", "resources", ["hr:b"]),
        ("excused", "read", LOOK | SEALED, "intent", "resources", ["doc:sealed"]),
    ],
)
def test_the_detail(gateway, agents, tool, changes, code, key, value):
    assert reason(gateway, agents, tool, changes, code)["detail"][key] == value


@pytest.mark.parametrize(
    ("agents", "tool", "changes", "code", "words"),
    [
        ("narrow", "open", KEYS, "budget_sensitivity", "touches restricted data"),
        ("narrow", "open", KEYS, "data_scope", "restricted data is not"),
        ("plain", "act", HELD, "rule_of_two", "holding untrusted_input + state_change_or_egress"),
        ("clerk", "note", LOOK, "intent", "the class note is not among"),
        ("clerk", "read", LOOK | STRAYING, "intent", "does not cover read on"),
        ("clerk", "", LOOK | {"action": "open", "intent.name": "other"}, "intent", "no intent called other"),
        ("clerk helper", "send", {}, "unknown_tool", "helper does not list"),
    ],
)
def test_the_message(gateway, agents, tool, changes, code, words):
    assert words in reason(gateway, agents, tool, changes, code)["message"]


def test_a_budget_that_two_hops_share_is_passed_only_at_the_higher(gateway):
    assert reason(gateway, "hasty hasty", "note", {"chain.*.steps": 1}, "budget_steps")["detail"]["hop"] == 0
