# METADATA
# description: The bounded summary of a session's history, as it stands once this call is admitted.
package apc.history

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.limits
import data.apc.updates

# What the caller holds: all that the session shares, and what is confined to its own chain.
held := _shared | {name | some hop in input.chain; some name in hop.properties}

added := {name | some name in call.profile.properties}

next["state"] := object.union(_state, _sources)

next["usage"] := usage(call.profile.cost)

next["counted"] := limits.counted if chain.root.guarded

next["headroom"] := limits.headroom if chain.root.guarded

next["confined"] := _confining_hop

next["labels"] := sort((held | added) - {"state_change_or_egress"}) if call.reading.writes

# Work is charged to every principal in the chain.
usage(cost) := [{"steps": steps, "spend": spend} |
	some hop in input.chain
	steps := min([sum([hop.steps, 1]), updates.unbounded])
	spend := min([sum([hop.spend, cost]), updates.unbounded])
]

_state := updates.applied(input.state, object.union(call.damage, {
	"properties": _for_the_session,
	"classes": [call.profile.class],
	"domains": call.profile.domains,
	"cursors": updates.advanced(input.state.cursors, [call.profile.class], input.call.resources),
}))

_shared := {name | some name in input.state.properties}

_for_the_session := sort(added - {"untrusted_input"}) if {
	_confining_hop
} else := call.profile.properties

# A sub-agent that answers only through a constrained schema keeps its untrusted input to itself.
# This is the lowest such hop of the chain. Those below it answer it in free text.
_confining_hop := max({index |
	some index, name in chain.names
	name in chain.compiled.agents[chain.names[index - 1]].hands_off
}) if {
	chain.root.marks_hops
	"untrusted_input" in added
}
