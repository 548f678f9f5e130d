# METADATA
# description: The bounded summary of a session's history, as it stands once this call is admitted.
package apc.history

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.limits
import data.apc.updates

# What the caller holds: all that the session shares, and what is confined to its own chain.
held contains name if some name in input.state.properties

held contains name if {
	some hop in input.chain
	some name in hop.properties
}

added contains name if some name in call.profile.properties

next := object.union({"state": _state, "usage": usage(call.profile.cost)}, _also)

# Work is charged to every principal in the chain.
usage(cost) := [{
	"steps": min([sum([hop.steps, 1]), updates.unbounded]),
	"spend": min([sum([hop.spend, cost]), updates.unbounded]),
} |
	some hop in input.chain
]

_also["counted"] := limits.counted if chain.root.guarded

_also["headroom"] := limits.headroom if limits.are_kept

_also["confined"] := _confining_hop if chain.root.marks_hops

_also["keeps_arguments"] if chain.compiled.agents[input.chain[_].agent].keeps_arguments

_also["labels"] := sort((held | added) - {"state_change_or_egress"}) if call.reading.writes

_state := object.union(_summary, {"added_by": _added_by}) if {
	_may_have_sources
	count(_added_by) > 0
} else := _summary

_summary := updates.applied(input.state, {
	"properties": _for_the_session,
	"classes": [profile.class],
	"domains": profile.domains,
	"blast": profile.blast,
	"irreversible": to_number(profile.irreversible),
	"cursors": updates.advanced(input.state.cursors, input.chain[0].agent, profile.class, input.call.resources),
}) if {
	profile := call.profile
}

_shared := {name | some name in input.state.properties}

_for_the_session := sort(added - {"untrusted_input"}) if {
	chain.root.marks_hops
	_confining_hop
} else := call.profile.properties

# A sub-agent that answers only through a constrained schema keeps its untrusted input to itself.
# This is the lowest such hop of the chain. Those below it answer it in free text.
_confining_hop := max({index |
	some index, name in chain.names
	name in chain.compiled.agents[chain.names[index - 1]].hands_off
}) if {
	"untrusted_input" in added
}
