# METADATA
# description: The bounded summary of a session's history, as it stands once this call is admitted.
package apc.history

import rego.v1

import data.apc.budgets
import data.apc.call
import data.apc.chain
import data.apc.handoff
import data.apc.limits
import data.apc.patterns

# What the caller holds: all that the session shares, and what is confined to its own chain.
properties := _shared | {name | some hop in input.chain; some name in hop.properties}

next["state"] := state

next["usage"] := usage(call.tool.cost)

next["counted"] := limits.counted if chain.root.guarded

next["confined"] := _confining_hop

next["labels"] := sort((properties | call.properties) - {"state_change_or_egress"}) if call.reading.writes

state := object.union(_summary, {"added_by": _added_by}) if {
	count(_added_by) > 0
} else := _summary

_summary := {
	"properties": _properties,
	"classes": _joined(input.state.classes, [call.class]),
	"domains": _joined(input.state.domains, call.tool.domains),
	"blast": budgets.add(input.state.blast, call.blast),
	"irreversible": _irreversible,
	"cursors": object.union(input.state.cursors, _advanced),
}

# Work is charged to every principal in the chain.
usage(cost) := [{"steps": budgets.add(hop.steps, 1), "spend": budgets.add(hop.spend, cost)} |
	some hop in input.chain
]

# A cursor counts the steps filled so far.
_advanced[key] := cursor + 1 if {
	some key, cursor in input.state.cursors
	chain.compiled.awaited[key][cursor] == call.class
	not misses_resource(chain.compiled.sequences[key][cursor])
}

_joined(seen, added) := sort({name | some name in array.concat(seen, added)})

misses_resource(step) if patterns.hits(step.resource, input.call.resources) == []

_shared := {name | some name in input.state.properties}

_properties := sort(_shared | (call.properties - {"untrusted_input"})) if {
	_confining_hop
} else := sort(_shared | call.properties)

_confining_hop := handoff.hop if {
	chain.root.marks_hops
	"untrusted_input" in call.properties
}

_irreversible := budgets.add(input.state.irreversible, 1) if {
	call.irreversible
} else := input.state.irreversible
