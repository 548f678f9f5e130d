# METADATA
# description: The intent that the host gave at opening, if it gave one.
package apc.intent

import rego.v1

import data.apc.chain
import data.apc.finding

current := _root.intents[input.intent.name] if input.intent.kind == "named"

current := {
	"mode": input.intent.mode,
	"actions": input.intent.actions,
	"deny": input.intent.deny,
	"overrides": [],
	"origin": {"policy": "intent:inline", "entry": "intent"},
} if {
	input.intent.kind == "inline"
}

# The policies at this agent's hop that require an intent which the session lacks.
required_by(agent) := {finding.deny(origin, "intent", message, {"required": true}) |
	not _enforced
	message := "this agent runs only under an intent in mode strict or require_approval"
	some name in agent.policies
	origin := chain.policy[name].require_intent
}

_enforced if current.mode in {"strict", "require_approval"}

_root := chain.compiled.agents[input.agent] if {
	input.action == "open"
} else := chain.root
