package apc.updates_test

import rego.v1

import data.apc.updates

_state := {
	"properties": ["untrusted_input"], "classes": ["read"], "domains": [],
	"blast": 5, "irreversible": 0, "cursors": {"s": 0, "t": 1},
}

_change := {
	"properties": ["sensitive_data"], "classes": ["read", "draft"], "domains": ["hr"],
	"blast": 2, "irreversible": 1, "cursors": {"s": 1},
}

test_a_state_only_grows if {
	updates.applied(_state, _change) == {
		"properties": ["sensitive_data", "untrusted_input"], "classes": ["draft", "read"], "domains": ["hr"],
		"blast": 7, "irreversible": 1, "cursors": {"s": 1, "t": 1},
	}
}

test_a_counter_stops_at_the_largest_count if {
	updates.applied(_state, object.union(_change, {"blast": updates.unbounded})).blast == updates.unbounded
}

_advanced(class, resources) := cursors if {
	steps := [{"sequence": "s", "at": 0, "resource": "^hr:.*$"}, {"sequence": "t", "at": 0}]
	compiled := {"agents": {"a": {"advances": "key"}}, "advances": {"key": {"by_class": {"read": steps}}}}
	cursors := updates.advanced(_state.cursors, "a", class, resources) with data.apc.compiled as compiled
}

test_only_the_next_step_moves_a_cursor if _advanced("read", ["doc:a", "hr:b"]) == {"s": 1}

test_another_class_moves_none if _advanced("send", ["hr:b"]) == {}

test_another_resource_moves_none if _advanced("read", ["doc:a"]) == {}

test_resources_that_are_not_known_could_be_any if _advanced("read", null) == {"s": 1}
