# METADATA
# description: |
#   A short proof that no check has anything to say of a call, which is so for most calls. It only ever
#   admits, with the very answer that the checks would give. Where it is undefined, they decide.
#   OPA spends microseconds on each rule that it enters, so this enters few, and tries first what fails most.
package apc.routine

import rego.v1

import data.apc.chain
import data.apc.history
import data.apc.shape

# regal ignore:rule-length
admission := {
	"effect": "allow",
	"reasons": [],
	"digest": input.digest,
	"revision": compiled.revision,
	"call": profile,
	"next": {"state": state, "usage": usage},
} if {
	input.action == "call"
	input.halted == false
	input.call.valid == true
	input.call.values == []
	input.call.labels == []
	is_string(input.call.definition)

	compiled := chain.compiled
	root := compiled.routine[input.chain[0].agent]
	root.digest == input.digest
	profile := compiled.routine_calls[root.tools[input.call.tool]].profile
	_is_intended(profile.class, input.call.resources)
	[term |
		some hop in input.chain
		some term in compiled.routine_calls[compiled.routine[hop.agent].tools[input.call.tool]].terms
		not _meets(term[0], term[1])
	] == []

	shape.in_session
	shape.each_calls_the_next
	state := {
		"properties": history.joined(input.state.properties, profile.properties),
		"classes": history.joined(input.state.classes, [profile.class]),
		"domains": history.joined(input.state.domains, profile.domains),
		"blast": input.state.blast + profile.blast,
		"irreversible": input.state.irreversible,
		"cursors": _cursors(input.state.cursors, profile.class, root.sequence_count),
	}

	# Each hop must have the tool, and stay under its ceilings. At a ceiling, the checks take over.
	usage := [{"steps": steps, "spend": spend} |
		some hop in input.chain
		hop.status == "active"
		hop.properties == []
		agent := compiled.routine[hop.agent]
		agent.tools[input.call.tool]
		not state.properties in agent.out_of_bounds
		under := agent.under
		steps := hop.steps + 1
		steps < under.steps
		spend := hop.spend + profile.cost
		spend < under.spend
		hop.tokens < under.tokens
		input.now - hop.started_at < under.time
		state.blast < under.blast
		state.blast < hop.blast_ceiling
		count(state.domains) < under.domains
	]

	count(usage) == count(input.chain)
}

# Most calls fill no step of any sequence.
_cursors(before, class, expected) := before if {
	count(before) == expected
	awaited := chain.compiled.awaited
	count([key | some key, cursor in before; awaited[key][cursor] != class]) == expected
} else := history.cursors_after(class) if {
	shape.fits_policy
}
