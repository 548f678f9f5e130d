# METADATA
# description: |
#   Folds calls that were admitted under another policy into a state for this one. A call keeps
#   what it was recorded as, and gains what this policy takes it for. Its arguments are gone, so
#   where this policy would read them differently, it counts as everything that it could have been.
package apc.replay

import rego.v1

import data.apc.budgets
import data.apc.chain
import data.apc.patterns

# Rego has no fold. So one answer takes calls up to the first that fills a step, and the gateway asks again.
taken := min({count(input.history)} | {(index + 1) | some [index, _] in _fillings})

state := _folded if {
	count(input.history) > 0
} else := object.union(_merged, {"added_by": _added_by}) if {
	count(_added_by) > 0
} else := _merged

_merged := {
	"properties": _joined([input.state.properties, input.earlier.properties]),
	"classes": _joined([input.state.classes, input.earlier.classes]),
	"domains": _joined([input.state.domains, input.earlier.domains]),
	"blast": max([input.state.blast, input.earlier.blast]),
	"irreversible": max([input.state.irreversible, input.earlier.irreversible]),
	"cursors": _furthest,
}

_furthest[key] := max([cursor, object.get(input.earlier.cursors, key, 0)]) if some key, cursor in input.state.cursors

# No check saw the call that now brings a property in, so the next call that carries it counts as adding it.
_added_by := object.union(object.get(input.earlier, "added_by", {}), {name: [] |
	some name in input.state.properties
	name != "state_change_or_egress"
	not name in input.earlier.properties
})

_folded := {
	"properties": _joined(array.concat([input.state.properties], _taken("properties"))),
	"classes": _joined(array.concat([input.state.classes], _taken("classes"))),
	"domains": _joined(array.concat([input.state.domains], _taken("domains"))),
	"blast": budgets.add(input.state.blast, sum(_taken("blast"))),
	"irreversible": budgets.add(input.state.irreversible, _irreversible_calls),
	"cursors": object.union(input.state.cursors, _advanced),
}

_taken(key) := [call[key] | some call in _taken_calls]

_irreversible_calls := count([1 | some call in _taken_calls; call.irreversible])

_calls := [_reread(past) | some past in input.history]

_taken_calls := array.slice(_calls, 0, taken)

_advanced[key] := input.state.cursors[key] + 1 if {
	some [index, key] in _fillings
	index < taken
}

_fillings contains [index, key] if {
	some key, cursor in input.state.cursors
	steps := chain.compiled.sequences[key]
	cursor + 1 < count(steps)
	some index, call in _calls
	steps[cursor].class in call.classes
	not _misses_resource(steps[cursor], input.history[index])
}

_misses_resource(step, past) if count(_hits(step.resource, past)) == 0

_reread(past) := {
	"classes": classes,
	"properties": _joined([past.properties, _unseen_labels(past), gained]),
	"domains": domains,
	"blast": max([past.blast, _blast(past, risks)]),
	"irreversible": _is_irreversible(past),
} if {
	kinds := [kind | some tool in _listings(past); some kind in _kinds(tool, past)]
	risks := [risk | some policy in _policies(past); some risk in policy.risks; count(_hits(risk, past)) > 0]
	classes := {past.class} | {kind.class | some kind in kinds}
	gained := _joined([source.properties | some source in array.concat(kinds, risks)])
	domains := _joined([source.domains | some source in array.concat([past], _listings(past))])
}

# Nobody looked up what was stored where this policy says that the call read.
_unseen_labels(past) := [label |
	some tool in _listings(past)
	_basis(tool).reads != object.get(past.basis, "reads", "")
	some label in ["untrusted_input", "sensitive_data"]
]

_listings(past) := [chain.compiled.agents[agent].tools[past.tool] | some agent in past.chain]

_basis(tool) := chain.compiled.readings[tool.reading].basis

_policies(past) := [chain.policy[name] | some name in names] if {
	names := {name | some agent in past.chain; some name in chain.compiled.agents[agent].policies}
}

# Under the same cases, the record already says which one applied.
_kinds(tool, past) := [] if {
	_basis(tool).cases == past.basis.cases
} else := array.concat([tool], object.get(tool, "cases", []))

# Under other templates the call touched resources that nobody recorded, and those could match anything.
_hits(pattern, past) := _stand_ins(past.resources) if {
	some tool in _listings(past)
	_basis(tool).resource != object.get(past.basis, "resource", "")
} else := patterns.hits(pattern, past.resources)

_stand_ins(resources) := resources if {
	count(resources) > 0
} else := ["unknown"]

_blast(past, risks) := budgets.add(own, sum(by_resource)) if {
	own := max(array.concat([0], [tool.blast | some tool in _listings(past)]))
	hits := {[resource, risk.blast] | some risk in risks; some resource in _hits(risk, past)}
	by_resource := [max({blast | some [other, blast] in hits; other == resource}) |
		some resource in {resource | some [resource, _] in hits}
	]
}

default _is_irreversible(_) := false

_is_irreversible(past) if past.irreversible

_is_irreversible(past) if {
	some policy in _policies(past)
	patterns.matches(policy.irreversible, past.tool)
}

_joined(lists) := sort({name | some names in lists; some name in names})
