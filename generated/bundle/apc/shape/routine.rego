package apc.shape

import rego.v1

# What in_session and fits_tool prove, in fewer steps, for a call with nothing looked up and an active chain.
# The routine admission proves the rest by finding it in the bundle: digest, agents, intent and cursors.
plain_call if {
	input.action == "call"
	input.halted == false
	input.call.valid == true
	input.call.values == []
	input.call.labels == []
	is_string(input.call.tool)
	is_object(input.call.args)
	is_object(input.call.facts)
	is_object(input.context)
	is_object(input.state.cursors)
	count(input.state) == 6
	input.state.properties in _held_properties
	input.grants == []
	input.approval == {
		"status": "none", "approved_at": 0, "admits_at": 0,
		"shown": [], "reviewers": [], "tool_rejected": false,
	}

	is_string(concat(input.call.problem, array.concat(input.state.classes, input.state.domains)))
	is_string(concat(input.call.definition, array.concat(input.call.resources, input.call.recipients)))
	every hop in input.chain {
		hop.status == "active"
		hop.properties == []
		_are_counts([
			input.now, input.state.blast, input.state.irreversible,
			hop.started_at, hop.blast_ceiling, hop.steps, hop.spend, hop.tokens,
		])
	}
}

# As next.state spells them.
_held_properties := {
	[], ["sensitive_data"], ["state_change_or_egress"], ["untrusted_input"],
	["sensitive_data", "state_change_or_egress"], ["sensitive_data", "untrusted_input"],
	["state_change_or_egress", "untrusted_input"], ["sensitive_data", "state_change_or_egress", "untrusted_input"],
}
