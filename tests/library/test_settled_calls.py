"""One change at a time to a call that adds nothing new to its session."""

import pytest

from tests.library.gateway import LOOKED_UP, NOW, SECOND

A, B, C = "untrusted_input", "sensitive_data", "state_change_or_egress"
SETTLED = LOOKED_UP | {"state.properties": [B, C], "state.domains": ["office"], "state.classes": ["act", "glance"]}
REFUSED = "deny invalid_input"
DEADLINE = NOW + 60 * SECOND
NAMED = {"intent.kind": "named", "call.resources": ["doc:a"]}


@pytest.mark.parametrize(
    ("agents", "tool", "changes", "outcome"),
    [
        ("plain", "glance", {}, "allow"),
        ("plain", "glance", {"state.domains": ["home", "office"]}, "deny budget_cross_domain"),
        ("plain", "glance", {"state.properties": []}, "allow"),
        ("plain", "glance", {"state.properties": [A]}, "require_approval rule_of_two"),
        ("plain", "act", {}, "allow"),
        ("plain", "act", {"state.properties": [C, A]}, "require_approval rule_of_two"),
        ("plain", "act", {"state.properties": [A, C]}, "require_approval rule_of_two"),
        ("plain", "act", {"chain.0.properties": [A]}, "require_approval rule_of_two"),
        ("plain plainer", "act", {}, "allow"),
        ("plainer plain", "act", {}, REFUSED),
        ("plain", "glance", NAMED, "allow"),
        ("plain", "glance", NAMED | {"call.resources": ["doc:b"]}, "deny intent"),
        ("plain", "idle", NAMED | {"call.resources": []}, "allow"),
        ("plain", "idle", NAMED | {"call.resources": [], "now": DEADLINE}, "deny budget_time"),
        ("plain", "idle", {"intent.kind": "inline"}, "deny intent"),
        ("plain", "glance", NAMED | {"intent.kind": "inline"}, "deny intent"),
        ("clerk", "read", NAMED | {"intent.kind": "inline"}, "allow"),
        ("clerk", "read", NAMED | {"intent.kind": "inline", "intent.mode": "other"}, REFUSED),
        ("clerk", "note", {"state.classes": ["note"], "state.cursors": {}}, REFUSED),
        ("plain", "act", {"state.cursors": []}, REFUSED),
        ("plain", "", {"action": "delegate", "agent": "plainer", "state.cursors": []}, REFUSED),
        ("plain", "act", {"state.more": 1}, "allow"),
        ("plain", "act", {"call.more": 1}, "allow"),
        ("plain", "act", {"more": 1}, "allow"),
        ("plain", "act", {"now": DEADLINE - 1}, "allow"),
        ("plain", "act", {"now": DEADLINE - 0.5}, "deny budget_time"),
        ("plain", "act", {"now": DEADLINE}, "deny budget_time"),
        ("plain", "act", {"call.args": []}, REFUSED),
        ("plain", "act", {"grants": None}, REFUSED),
        ("plain", "act", {"call.recipients": [1]}, REFUSED),
    ],
    ids=str,
)
def test_the_outcome(gateway, agents, tool, changes, outcome):
    assert gateway.outcome(gateway.proposal(agents, tool, SETTLED | changes)) == outcome
