# METADATA
# description: The guard rails in force.
package apc.guards

import rego.v1

import data.apc.chain
import data.apc.patterns

default by_policy := {}

by_policy := {name: chain.policy[name].guards | some name in chain.in_force} if chain.root.guarded

# What a gateway must measure or look up for a call in this chain.
description := {
	"limits": limits,
	"lifetime": sort(with_lifetimes),
	"egress": count({1 | by_policy[_].egress}) > 0,
	"style": sort(_with_style),
	"kinds": sort(kinds),
	"patterns": object.union_n(own_patterns),
	"acting": sort(acting),
} if {
	count(by_policy) > 0
	limits := {name: _limits_on(name, tool) | some name, tool in chain.caller.tools}
	with_lifetimes := {agent | some agent in chain.names; count(lifetimes(agent)) > 0}
	kinds := {kind | some guards in by_policy; some kind, _ in guards.content.kinds}
	own_patterns := [guards.content.patterns | some guards in by_policy]
	acting := {name | some name, tool in chain.caller.tools; _may_act(tool)}
}

lifetimes(agent) := [chain.policy[name].guards.lifetime | some name in chain.compiled.agents[agent].policies]

# A limit binds unless one of its selectors is shown to miss.
spares(limit, tool, _) if patterns.misses(limit.tools, tool)

spares(limit, _, classes) if {
	every class in limit.classes {
		not class in classes
	}
}

_limits_on(name, tool) := [object.union(object.remove(limit, ["origin"]), {"agents": _bound_by(policy)}) |
	some policy, guards in by_policy
	some limit in guards.limits
	not spares(limit, name, {kind.class | some kind in _kinds(tool)})
]

_bound_by(policy) := sort({agent | some agent in chain.names; policy in chain.compiled.agents[agent].policies})

_kinds(tool) := array.concat([tool], object.get(tool, "cases", []))

_may_act(tool) if "state_change_or_egress" in _kinds(tool)[_].properties

_may_act(_) if {
	some name in chain.in_force
	"state_change_or_egress" in chain.policy[name].risks[_].properties
}

_with_style contains name if {
	some name, rails in by_policy
	count(rails.style.bounds) > 0
}
