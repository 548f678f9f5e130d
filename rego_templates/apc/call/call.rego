# METADATA
# description: Which tables apply to this call, and what it is once the risks of its resources are added.
package apc.call

import rego.v1

import data.apc.chain
import data.apc.outcomes
import data.apc.patterns

# By hop. It is shorter than the chain if an agent does not list the tool.
listings := [chain.compiled.agents[hop.agent].tools[input.call.tool] | some hop in input.chain]

tool := listings[count(input.chain) - 1]

reading := chain.compiled.readings[tool.reading]

# The first case that is not plainly false either applies or, if undetermined, stops the call.
case := [index | some index, each in cases; outcomes.of(each.when) != false][0] if cases := tool.cases

# By hop. The compiler makes sure that the agents of a chain agree on a tool's facts, and so on its cases.
tables := [chain.compiled.tables[listing.cases[case].table] | some listing in listings] if {
	listings[0].cases
	case
} else := [chain.compiled.tables[listing.table] | some listing in listings]

# The hops' profiles differ only in `irreversible`, where true is the greater.
stated := max([chain.compiled.profiles[table.profile] | some table in tables])

# What a condition comes to, once the call's case is known.
outcome(id) := outcomes.of_class(id, stated.class) if {
	chain.compiled.conditions[id].asks_opa
} else := outcomes.of(id)

profile := object.union(stated, {
	"properties": sort(properties),
	"sensitivity": _levels[max(levels)],
	"blast": stated.blast + sum(blasts),
	"risks": sort(risks),
}) if {
	additions != set()
	properties := {name | some source in (additions | {stated}); some name in source.properties}
	levels := {_stated_level} | {each.sensitivity | some each in additions}
	blasts := [max(each) | some each in _blasts]
	risks := {added | some [_, added] in _risks}
} else := stated

# What gives the call properties and sensitivity besides its tool: each policy's `resources`, and stored labels.
additions contains object.union(added, {"source": added.origin.policy}) if some [_, added] in _risks

# What an earlier writer held counts as a property of the resource, with the default sensitivity.
additions contains {"source": "labels", "properties": [label], "sensitivity": level} if {
	some label in input.call.labels
	level := {"untrusted_input": 0, "sensitive_data": 2}[label]
}

sources_of(name) := {"tool" | name in stated.properties} | {each.source |
	some each in additions
	name in each.properties
}

# What its tool and this policy take the call for, and each higher level that another policy or a label gives it.
sensitivities_for(policy) := [_levels[level] | some level in sort({own} | higher)] if {
	own := max({_stated_level} | _levels_from(policy))
	higher := {level | some each in additions; level := max(_levels_from(each.source)); level > own}
}

_levels := ["public", "internal", "confidential", "restricted"]

_stated_level := index if {
	some index, level in _levels
	level == stated.sensitivity
}

_levels_from(source) := {each.sensitivity | some each in additions; each.source == source}

_blasts[resource] contains added.blast if some [resource, added] in _risks

_risks contains [resource, risk.adds] if {
	some hop in input.chain
	some key in chain.compiled.agents[hop.agent].risks
	risk := chain.compiled.risks[key]
	some resource in patterns.at_risk(risk, input.call.resources)
}
