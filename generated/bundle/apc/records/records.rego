# METADATA
# description: |
#   Which records a call's conditions still need, and what the call does to the session's. A key may come from another
#   record, so the gateway answers `wanted` and asks again until nothing is.
package apc.records

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.logic
import data.apc.outcomes

wanted[name] := {"operator": operator, "kind": kind, "stored_as": _stored_as(kind), "key": key} if {
	some listing in call.listings
	some id in listing.looks_up
	some look_up in outcomes.look_ups(id)
	name := logic.name_of(look_up)
	not input.call.records[name]
	[operator, kind, key] := look_up
}

# What was stored under an injection is not remembered.
profile["remembers"] := [_stored(each) | some each in listed; not _is_spoiled(each)] if {
	listed := call.tables[0].remembers
}

profile["forgets"] := [_stored(each) | some each in listed] if listed := call.tables[0].forgets

# The records of a sub-agent that was handed off to stay with it.
profile["keeper"] := max({index |
	some index, name in chain.names
	name in chain.compiled.agents[chain.names[index - 1]].hands_off
}) if {
	call.tables[0].remembers
}

# The caller's tools that would give a record which this condition looked for in vain.
tools_for(id) := sort({tool |
	some look_up in outcomes.look_ups(id)
	logic.answer(look_up).count == 0
	some tool in chain.root.kinds[look_up[1]].tools
	chain.caller.tools[tool].origin
})

# What an approval is bound to. A record's age is not.
read_by(ids) := {[look_up, answer.count, [each.value | some each in answer.found]] |
	some id in ids
	some look_up in outcomes.look_ups(id)
	answer := logic.answer(look_up)
}

_is_spoiled(remember) if {
	not remember.is_event
	"untrusted_input" in input.call.labels
}

_stored(update) := object.union(update, {"kind": _stored_as(update.kind)})

_stored_as(kind) := stored_as if {
	stored_as := chain.root.kinds[kind].stored_as
} else := kind
