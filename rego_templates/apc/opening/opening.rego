# METADATA
# description: Opening a session, and the empty history that it starts with.
package apc.opening

import rego.v1

import data.apc.budgets
import data.apc.chain
import data.apc.finding
import data.apc.intent
import data.apc.lifetime
import data.apc.standing
import data.apc.user

agent := chain.compiled.agents[input.agent]

findings contains standing.halted if input.halted

findings contains finding.deny({}, "unknown_agent", message, {}) if {
	not agent
	message := sprintf("no manifest defines the agent %s", [input.agent])
}

findings contains finding.deny(agent.origin, "entry", message, {}) if {
	agent.entry == false
	message := sprintf("%s can only be delegated to", [input.agent])
}

findings contains finding.deny(agent.origin, "intent", message, {"required": true, "unknown": true}) if {
	input.intent.kind == "named"
	not intent.current
	message := sprintf("%s has no intent called %s", [input.agent, input.intent.name])
}

findings contains found if some found in intent.required_by(agent)

findings contains found if some found in user.required_by(agent.policies)

findings contains found if {
	agent.guarded
	some found in lifetime.findings([input.agent], 0)
}

principal["blast_ceiling"] := budgets.unbounded

principal["ceilings"] := budgets.ceilings(agent)

principal["guarded"] := agent.guarded

# There is a cursor for every sequence that a sub-agent could ever bring, since a sub-agent
# answers to the history from before it started.
state := {
	"properties": [],
	"classes": [],
	"domains": [],
	"blast": 0,
	"irreversible": 0,
	"cursors": _cursors,
}

_cursors[sequence.key] := 0 if {
	some name in graph.reachable(chain.compiled.callees, {input.agent})
	some policy in chain.compiled.agents[name].policies
	some ending_alike in chain.policy[policy].sequences
	some sequence in ending_alike
}
