# METADATA
# description: What admitted calls do to a session's state. A new call and a carry-over both go through here.
package apc.updates

import rego.v1

import data.apc.chain
import data.apc.patterns

# Above every ceiling that a manifest can state, and exact in a double. Counters stop here.
unbounded := 9000000000000000

# `change` has the fields of a state: names to add, amounts to add, and the cursors that move.
applied(state, change) := {
	"properties": sort(properties),
	"classes": sort(classes),
	"domains": sort(domains),
	"blast": min([sum([state.blast, change.blast]), unbounded]),
	"irreversible": min([sum([state.irreversible, change.irreversible]), unbounded]),
	"cursors": object.union(state.cursors, change.cursors),
} if {
	properties := {name | some name in array.concat(state.properties, change.properties)}
	classes := {name | some name in array.concat(state.classes, change.classes)}
	domains := {name | some name in array.concat(state.domains, change.domains)}
}

# The cursors that a call of this class moves in a session of this agent. Resources that are null could be any.
advanced(cursors, agent, class, resources) := {advance.sequence: sum([advance.at, 1]) |
	some advance in chain.compiled.advances[chain.compiled.agents[agent].advances].by_class[class]
	cursors[advance.sequence] == advance.at
	not _misses(advance, resources)
}

_misses(advance, resources) if {
	is_array(resources)
	patterns.hits(advance.resource, resources) == []
}
