# METADATA
# description: What calls and delegations share about budgets. Money, blast and time are counted in millionths.
package apc.budgets

import rego.v1

import data.apc.chain
import data.apc.finding

# Above every ceiling that a manifest can state, and exact in a double. Counters stop here.
unbounded := 9000000000000000

add(counter, amount) := min([counter + amount, unbounded])

# The extra microsecond makes the time ceiling itself too late.
age(hop) := (input.now - hop.started_at) + 1

exceeded(meter, ceiling, hop, on_exceeded) := finding.new(
	ceiling.origin,
	concat("_", ["budget", meter]),
	_effects[on_exceeded],
	sprintf("this would pass %s", [ceiling.text]),
	{"meter": meter, "hop": hop, "on_exceeded": on_exceeded},
)

# A call that is denied for another reason too would never have run, so it suspends nobody.
default suspended_hops(_) := []

suspended_hops(denials) := sort(hops) if {
	every denial in denials {
		denial.detail.meter
	}

	hops := {denial.detail.hop | some denial in denials; denial.detail.on_exceeded == "suspend"}
}

# Reported once for each principal, so that its evidence can say how much was left.
ceilings(agent) := [object.union(ceiling.origin, {"meter": meter, "limit": ceiling.limit}) |
	some name in agent.policies
	some meter, ceiling in chain.policy[name].ceilings
]

_effects := {"suspend": "deny", "deny": "deny", "require_approval": "require_approval"}
