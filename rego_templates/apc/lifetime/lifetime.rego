# METADATA
# description: What an agent may spend over all its sessions. A call that would pass it pauses the agent.
package apc.lifetime

import rego.v1

import data.apc.finding
import data.apc.guards

findings(agents, cost) := {finding.deny(ceiling.origin, "budget_lifetime", message, detail) |
	some agent in agents
	some ceiling in guards.lifetimes(agent)
	not _fits(ceiling.limit, agent, cost)
	message := sprintf("%s is paused at %s, until an operator raises or resets it", [agent, ceiling.text])
	detail := {"agent": agent, "limit": ceiling.limit}
}

# A call that is denied for another reason too would never have run, so it pauses nobody.
pause(denials) := {"pause": paused} if {
	every denial in denials {
		denial.code == "budget_lifetime"
	}

	paused := {found.detail.agent: _above(found.detail.agent, denials) | some found in denials}
} else := {}

_above(agent, denials) := (max(limits) + input.spent[agent].allowance) + 1 if {
	limits := {found.detail.limit | some found in denials; found.detail.agent == agent}
}

_fits(limit, agent, cost) if {
	spend := input.spent[agent]
	spend.paused_below >= 0
	spend.paused_below <= limit + spend.allowance
	spend.spent + cost <= limit + spend.allowance
}
