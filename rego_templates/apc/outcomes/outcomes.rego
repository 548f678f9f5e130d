# METADATA
# description: What each compiled condition comes to for this call. An undetermined one is null.
package apc.outcomes

import rego.v1

import data.apc.chain
import data.apc.conditions
import data.apc.logic

default of(_) := null

# The package is empty when no manifest has a condition.
# regal ignore:unresolved-reference
of(id) := conditions[id] if not _is_void(id)

# For a condition that asks a company's rule about a call of this class.
of_class(id, class) := result if {
	# regal ignore:with-outside-test-context
	result := of(id) with logic.class as class
}

# One whose key is missing finds nothing, and is not made.
look_ups(id) := {look_up |
	# regal ignore:unresolved-reference
	some look_up in conditions[concat("", [id, "_look_ups"])]
	not null in look_up[2]
}

look_ups_of_class(id, class) := result if {
	# regal ignore:with-outside-test-context
	result := look_ups(id) with logic.class as class
}

# The gateway has passed one of its limits on records.
is_past_a_limit(id) if {
	chain.compiled.conditions[id].looks_up
	some look_up in look_ups(id)
	not _is_answered(look_up)
}

_is_answered(look_up) if logic.answer(look_up).is_complete == true

_is_void(id) if is_past_a_limit(id)

# With `Force` beside `force`, the tool may read another value than the condition did.
_is_void(id) if {
	_has_twins
	named := {read[1] | some read in chain.compiled.conditions[id].reads; read[0] == "args"}
	given := object.keys(input.call.args)
	folded := {lower(upper(name)) | some name in (named & given)}
	some other in (given - named)
	lower(upper(other)) in folded
}

_has_twins if count({lower(upper(name)) | some name, _ in input.call.args}) < count(input.call.args)
