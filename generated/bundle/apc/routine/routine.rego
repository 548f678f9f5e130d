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
	compiled := chain.compiled
	root := compiled.routine[input.chain[0].agent]
	root.digest == input.digest
	profile := compiled.routine_calls[root.tools[input.call.tool]].profile
	blast := input.state.blast + profile.blast

	# Each hop must have the tool, meet its terms, and stay under its ceilings. At a ceiling, the checks take over.
	usage := [{"steps": steps, "spend": spend} |
		some hop in input.chain
		agent := compiled.routine[hop.agent]
		every term in compiled.routine_calls[agent.tools[input.call.tool]].terms {
			_meets(term[0], term[1])
		}

		under := agent.under
		steps := hop.steps + 1
		steps < under.steps
		spend := hop.spend + profile.cost
		spend < under.spend
		hop.tokens < under.tokens
		input.now - hop.started_at < under.time
		blast < under.blast
		blast < hop.blast_ceiling
		count(input.state.domains) < under.domains
	]

	count(usage) == count(input.chain)
	_is_intended

	# The few calls of a session that bring in a property or a domain are left to the checks.
	[name | some name in profile.properties; not name in input.state.properties] == []
	[name | some name in profile.domains; not name in input.state.domains] == []
	shape.plain_call
	shape.each_calls_the_next
	count(input.state.cursors) == root.sequence_count
	state := object.union(_history_after(profile.class, input.state), {"blast": blast})
}

# Most calls are of a class that the history has, and fill no step of a sequence.
_history_after(class, state) := state if {
	class in state.classes
	awaited := chain.compiled.awaited
	count([key | some key, cursor in state.cursors; awaited[key][cursor] != class]) == count(state.cursors)
} else := _history_that_grows

_history_that_grows := history.state if shape.fits_policy
