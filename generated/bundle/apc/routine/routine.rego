# METADATA
# description: |
#   A short proof that no check has anything to say of a call, which is so for most calls. It only ever
#   admits, with the very answer that the checks would give. Where it is undefined, they decide.
#   OPA spends microseconds on each rule that it enters and on each reference, so this is one long rule
#   that takes the input apart once. It adds with sum, since + goes through big floats.
#   The input is untyped here, because a pattern cannot match a type that has optional fields.
# schemas:
#   - input: {type: object}
package apc.routine

import rego.v1

import data.apc.chain
import data.apc.history
import data.apc.shape

# regal ignore:rule-length
admission := {
	"effect": "allow",
	"reasons": [],
	"digest": digest,
	"revision": compiled.revision,
	"call": profile,
	"next": {"state": next_state, "usage": usage},
} if {
	# A pattern matches only if there is no field besides its own.
	{
		"action": action, "digest": digest, "halted": halted, "now": now, "chain": hops, "state": state,
		"context": context, "intent": intent, "approval": approval, "grants": grants,
		"call": {
			"tool": tool, "valid": valid, "problem": problem, "args": args, "facts": facts, "definition": definition,
			"resources": resources, "recipients": recipients, "values": values, "labels": labels, "salt": salt,
		},
	} := input

	{
		"properties": properties, "classes": classes, "domains": domains,
		"blast": blast, "irreversible": irreversible, "cursors": cursors,
	} := state

	# It is a readable call, and nothing was found when it was looked up.
	action == "call"
	halted == false
	valid == true
	problem == ""
	recipients == []
	values == []
	labels == []
	grants == []
	approval == {
		"status": "none", "approved_at": 0, "admits_at": 0,
		"shown": [], "reviewers": [], "tool_rejected": false,
	}

	compiled := chain.compiled
	root_name := hops[0].agent
	root := compiled.routine[root_name]
	root.digest == digest
	profile := compiled.routine_calls[root.tools[tool]].profile
	class := profile.class
	next_blast := sum([blast, profile.blast])

	# Each hop must be active, have the tool, meet its terms, and stay under its ceilings.
	usage := [{"steps": next_steps, "spend": next_spend} |
		some {
			"agent": name, "status": status, "properties": held, "started_at": started_at, "denials": _,
			"blast_ceiling": blast_ceiling, "steps": steps, "spend": spend, "tokens": tokens,
		} in hops

		status == "active"
		held == []
		agent := compiled.routine[name]
		its_call := compiled.routine_calls[agent.tools[tool]]
		properties in compiled.holdings[its_call.holding]
		every term in its_call.terms {
			_meets(term[0], term[1])
		}

		counts := [now, blast, irreversible, started_at, blast_ceiling, steps, spend, tokens]
		min(counts) >= 0
		max(counts) <= 9000000000000000

		next_steps := sum([steps, 1])
		next_spend := sum([spend, profile.cost])
		under := agent.under
		next_steps < under.steps
		next_spend < under.spend
		tokens < under.tokens

		# With the extra microsecond of budgets.age, or a fractional `now` could pass here and not there.
		sum([now, 1]) <= sum([started_at, under.time])
		next_blast < under.blast
		next_blast < blast_ceiling
		count(domains) < under.domains
	]

	count(usage) == count(hops)
	_is_intended(intent, root_name, class, resources)

	# A call that brings in a domain is left to the checks, like one that brings in a property.
	[domain | some domain in profile.domains; not domain in domains] == []

	# The rest of what the package shape proves.
	is_object(args)
	is_object(facts)
	is_object(context)
	is_object(cursors)
	is_string(concat(definition, resources))
	is_string(concat(salt, array.concat(classes, domains)))
	shape.each_calls_the_next
	count(cursors) == root.sequence_count
	next_state := object.union(_history_after(class, state), {"blast": next_blast})
}

# Most calls are of a class that the history has, and fill no step of a sequence.
_history_after(class, state) := state if {
	class in state.classes
	awaited := chain.compiled.awaited
	count([key | some key, cursor in state.cursors; awaited[key][cursor] != class]) == count(state.cursors)
} else := _history_that_grows

_history_that_grows := history.state if shape.fits_policy
