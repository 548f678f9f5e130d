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

wanted[name] := object.union(_terms(kind), {"operator": operator, "kind": kind, "key": key}) if {
	some listing in call.listings
	some id in listing.looks_up
	some look_up in _look_ups(id)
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

# The caller's tools that would give a record which this condition looked for in vain, where that could matter.
tools_for(id) := sort({tool |
	some look_up in _look_ups(id)
	logic.answer(look_up).count == 0
	_could_matter(id, look_up[0])
	some tool in _givers(look_up[1])
})

_could_matter(_, operator) if operator != "record"

_could_matter(id, _) if not outcomes.is_settled(id)

# A model is not sent to change something if a look-up would do.
_givers(kind) := reading if {
	not chain.root.kinds[kind].is_event
	reading := {tool | some tool in _listed(kind); not tool in _acting}
	count(reading) > 0
} else := _listed(kind)

_listed(kind) := {tool | some tool in chain.root.kinds[kind].tools; chain.caller.tools[tool].origin}

_acting contains tool if {
	some tool, listing in chain.caller.tools
	table := chain.compiled.tables[listing.table]
	"state_change_or_egress" in chain.compiled.profiles[table.profile].properties
}

# A key may come from a company's rule, which is asked again once the call's class is known.
_look_ups(id) := outcomes.look_ups(id) | {look_up |
	chain.compiled.conditions[id].asks_opa
	some look_up in outcomes.look_ups_of_class(id, call.stated.class)
}

# What an approval is bound to. A record's age is not.
read_by(ids) := {[look_up, answer.count, [each.value | some each in answer.found]] |
	some id in ids
	some look_up in _look_ups(id)
	answer := logic.answer(look_up)
}

_is_spoiled(remember) if {
	not remember.is_event
	"untrusted_input" in input.call.labels
}

_stored(update) := object.union(update, {"kind": _terms(update.kind).stored_as})

_terms(kind) := object.filter(known, ["stored_as", "is_event"]) if {
	known := chain.root.kinds[kind]
} else := {"stored_as": kind}
