# METADATA
# description: |
#   Proves that the input is whole before anything reads it. In Rego a missing field silences
#   the rule that reads it and null <= 5 is true, so the checks depend on this package.
#   concat is used as a proof: it is undefined for anything but strings.
package apc.shape

import rego.v1

opening if {
	is_string(input.agent)
	is_boolean(input.halted)
	_intent
}

carrying_over if {
	is_string(input.agent)
	_is_state(input.state)
	_is_state(input.earlier)
	is_array(input.history)
	every past in input.history {
		_is_past_call(past)
	}
}

# Every call takes this way, and a function costs OPA as much as six statements. So it calls none.
in_session if {
	_proposal
	_intent
	is_boolean(input.halted)
	is_object(input.context)
	state := input.state
	is_object(state.cursors)
	is_string(concat(input.digest, array.concat(state.classes, state.domains)))
	[1 | some "added_by", sources in state; not _is_sources(sources)] == []
	is_object(input.chain[0])
	every hop in input.chain {
		is_string(hop.agent)
		hop.status in {"active", "suspended", "revoked", "closed"}
		counts := [
			input.now, state.blast, state.irreversible, hop.started_at, hop.blast_ceiling,
			hop.steps, hop.spend, hop.tokens, object.get(hop, "denials", 0),
		]

		min(counts) >= 0
		max(counts) <= 9000000000000000
		every name in array.concat(state.properties, object.get(hop, "properties", [])) {
			name in {"untrusted_input", "sensitive_data", "state_change_or_egress"}
		}
	}
}

_proposal if {
	input.action == "delegate"
	is_string(input.agent)
	_is_count(object.get(input, "earlier_blast_ceiling", 0))
}

_proposal if {
	input.action == "credential"
	is_string(input.credential.system)
	_is_texts(input.credential.scopes)
}

_proposal if {
	input.action == "answer"
	is_boolean(input.fits)
}

_proposal if {
	input.action == "call"
	proposed := input.call
	is_boolean(proposed.valid)
	is_object(proposed.args)
	is_object(proposed.facts)
	is_string(concat(proposed.tool, array.concat(proposed.resources, proposed.recipients)))
	is_string(proposed.problem)
	is_string(object.get(proposed, "salt", ""))
	_reviews
}

_reviews if {
	input.grants == []
	input.approval == {
		"status": "none", "approved_at": 0, "admits_at": 0, "ends_at": 0,
		"shown": [], "reviewers": [], "tool_rejected": false,
	}
} else if {
	input.approval.status in {"none", "pending", "approved", "rejected"}
	_is_count(input.approval.admits_at)
	is_boolean(input.approval.tool_rejected)
	_is_review(input.approval)
	is_array(input.grants)
	every grant in input.grants {
		is_string(grant.class)
		_is_count(grant.uses)
		is_array(object.get(grant, "resources", []))
		_is_review(grant)
	}
}

_is_review(review) if {
	_are_counts([review.approved_at, object.get(review, "ends_at", 0)])
	is_array(review.shown)
	is_array(review.reviewers)
	every reviewer in review.reviewers {
		is_string(reviewer.name)
		is_boolean(reviewer.is_user)
	}
}

_is_state(state) if {
	_is_properties(state.properties)
	is_string(concat("", array.concat(state.classes, state.domains)))
	_are_counts([state.blast, state.irreversible])
	is_object(state.cursors)
	_is_sources(object.get(state, "added_by", {}))
}

_is_sources(added_by) if {
	is_object(added_by)
	every sources in added_by {
		_is_texts(sources)
	}
}

_is_past_call(past) if {
	is_string(past.tool)
	is_string(past.class)
	_is_texts(past.chain)
	_is_texts(past.resources)
	_is_texts(past.domains)
	_is_properties(past.properties)
	_is_count(past.blast)
	is_boolean(past.irreversible)
	is_object(past.basis)
}

_is_properties(names) if {
	is_array(names)
	[name | some name in names; not name in {"untrusted_input", "sensitive_data", "state_change_or_egress"}] == []
}

_intent if input.intent.kind == "none"

_intent if {
	input.intent.kind == "named"
	is_string(input.intent.name)
}

_intent if {
	input.intent.kind == "inline"
	input.intent.mode in {"strict", "require_approval", "warn", "audit"}
	is_object(input.intent.actions)
	regex.is_valid(input.intent.deny.regex)
	every permitted in input.intent.actions {
		is_boolean(permitted.limited)
		regex.is_valid(permitted.regex)
	}
}

_is_texts(values) if is_string(concat("", values))

_is_count(value) if _are_counts([value])

# Rego orders null and booleans below every number, and all else above, so this is a type check too.
_are_counts(values) if {
	min(values) >= 0
	max(values) <= 9000000000000000
}
