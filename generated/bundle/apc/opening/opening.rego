# METADATA
# description: Opening a session, and the empty history that it starts with.
package apc.opening

import rego.v1

import data.apc.chain
import data.apc.checks
import data.apc.stops
import data.apc.updates

# The one that is to be opened, carried over or delegated to.
agent := chain.compiled.agents[input.agent]

findings contains stops.halted if input.halted

findings contains stops.denial("unknown_agent", sprintf("no manifest defines the agent %s", [input.agent]), {}) if {
	not agent
}

findings contains found if some found in checks.raised([array.concat(agent.checks.open, agent.checks.start)])

principal["blast_ceiling"] := updates.unbounded

principal["ceilings"] := ceilings

principal["guarded"] := agent.guarded

ceilings := [ceiling | some name in agent.policies; some ceiling in chain.compiled.policies[name].ceilings]

state := {
	"properties": [],
	"classes": [],
	"domains": [],
	"blast": 0,
	"irreversible": 0,
	"cursors": _cursors,
}

# There is a cursor for every sequence that a sub-agent could ever bring, since a sub-agent
# answers to the history from before it started.
_cursors[key] := 0 if {
	some name in graph.reachable(chain.compiled.callees, {input.agent})
	some policy in chain.compiled.agents[name].policies
	some key in chain.compiled.policies[policy].sequences
}
