# METADATA
# description: |
#   Carries a session over: folds calls that were admitted under another policy into a state for this one. A call
#   keeps what it was recorded as, and gains what this policy takes it for. Its arguments are gone, so
#   where this policy would read them differently, it counts as everything that it could have been.
package apc.carry_over

import rego.v1

import data.apc.approval
import data.apc.chain
import data.apc.patterns
import data.apc.updates

# Rego has no fold. So one answer takes calls up to the first that fills a step, and the gateway asks again.
taken := min({count(input.history)} | {(index + 1) | some index, change in _changes; count(change.cursors) > 0})

state := _folded if {
	count(input.history) > 0
} else := object.union(_merged, {"added_by": _added_by}) if {
	count(_added_by) > 0
} else := _merged

# What the session has stored is kept where it rests on the same under this policy.
bases["requests"] := [approval.basis(each.chain, each.tool, each.shown) | some each in input.requests]

bases["vouching"] := _vouching

bases["kinds"] := sort({kind.stored_as | some kind in chain.compiled.agents[input.agent].kinds})

_vouching[name] := _profile(tool).basis.vouching if some name, tool in chain.compiled.agents[input.agent].tools

_merged := updates.applied(input.state, object.union(object.remove(input.earlier, ["cursors"]), {
	"blast": max([input.earlier.blast - input.state.blast, 0]),
	"irreversible": max([input.earlier.irreversible - input.state.irreversible, 0]),
	"cursors": _furthest,
}))

_furthest[key] := max([cursor, input.earlier.cursors[key]]) if some key, cursor in input.state.cursors

# No check saw the call that now brings a property in, so the next call that carries it counts as adding it.
_added_by := object.union(object.get(input.earlier, "added_by", {}), {name: [] |
	some name in input.state.properties
	name != "state_change_or_egress"
	not name in input.earlier.properties
})

_folded := updates.applied(input.state, {
	"properties": _joined(_taken("properties")),
	"classes": _joined(_taken("classes")),
	"domains": _joined(_taken("domains")),
	"blast": sum(_taken("blast")),
	"irreversible": sum(_taken("irreversible")),
	"cursors": _changes[taken - 1].cursors,
})

_taken(key) := [change[key] | some change in array.slice(_changes, 0, taken)]

_changes := [_change(past) | some past in input.history]

_change(past) := {
	"classes": classes,
	"properties": _joined([past.properties, _unseen_labels(past), gained]),
	"domains": domains,
	"blast": max([past.blast, _blast(past, risks)]),
	"irreversible": _irreversible(past),
	"cursors": object.union_n(cursors),
} if {
	kinds := [kind | some tool in _listings(past); some kind in _kinds(tool, past)]
	risks := [risk | some risk in _risks(past); count(_hits(risk, past)) > 0]
	classes := {past.class} | {kind.class | some kind in kinds}
	cursors := [updates.advanced(input.state.cursors, input.agent, class, _resources(past)) | some class in classes]
	gained := _joined([source.properties | some source in array.concat(kinds, [risk.adds | some risk in risks])])
	domains := _joined([source.domains | some source in array.concat([past], _profiles(past))])
}

# Nobody looked up what was stored where this policy says that the call read.
_unseen_labels(past) := [label |
	some profile in _profiles(past)
	profile.basis.reads != object.get(past.basis, "reads", "")
	some label in ["untrusted_input", "sensitive_data"]
]

_listings(past) := [chain.compiled.agents[agent].tools[past.tool] | some agent in past.chain]

_profiles(past) := [_profile(tool) | some tool in _listings(past)]

_profile(tool) := chain.compiled.profiles[chain.compiled.tables[tool.table].profile]

_risks(past) := [chain.compiled.risks[key] | some agent in past.chain; some key in chain.compiled.agents[agent].risks]

# Under the same cases, the record already says which one applied.
_kinds(tool, past) := [] if {
	_profile(tool).basis.cases == past.basis.cases
} else := [chain.compiled.profiles[table.profile] | some table in chain.tables_of(tool)]

# Under other templates the call touched resources that nobody recorded, and those could match anything.
_resources(past) := null if {
	some profile in _profiles(past)
	profile.basis.resource != object.get(past.basis, "resource", "")
} else := past.resources

_hits(risk, past) := patterns.at_risk(risk, past.resources) if {
	_resources(past) != null
} else := past.resources if {
	count(past.resources) > 0
} else := ["unknown"]

_blast(past, risks) := min([own + sum(by_resource), updates.unbounded]) if {
	own := max({0} | {profile.blast | some profile in _profiles(past)})
	hits := {[resource, risk.adds.blast] | some risk in risks; some resource in _hits(risk, past)}
	by_resource := [max({blast | some [other, blast] in hits; other == resource}) |
		some resource in {resource | some [resource, _] in hits}
	]
}

default _irreversible(_) := 0

_irreversible(past) := 1 if past.irreversible

_irreversible(past) := 1 if {
	some agent in past.chain
	some policy in chain.compiled.agents[agent].policies
	regex.match(chain.compiled.policies[policy].irreversible.regex, past.tool)
}

_joined(lists) := sort({name | some names in lists; some name in names})
