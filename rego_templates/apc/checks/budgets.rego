package apc.checks

import rego.v1

import data.apc.budgets
import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains budgets.exceeded(meter, ceiling, hop, policy.on_exceeded) if {
	some name, hop in chain.highest_hop
	policy := chain.policy[name]
	needs := _needs[hop]
	some meter, ceiling in policy.ceilings
	needs[meter] > ceiling.limit
}

findings contains finding.deny(chain.caller.origin, "budget_blast", message, {"inherited": true}) if {
	some hop in input.chain
	_damage.blast > hop.blast_ceiling
	message := "this would pass the blast ceiling that this agent inherited"
}

findings contains finding.deny(ceiling.origin, "budget_sensitivity", message, {}) if {
	some name in chain.in_force
	ceiling := chain.policy[name].max_sensitivity
	call.sensitivity > ceiling.limit
	message := sprintf("the call touches %s data, which is above %s", [call.profile.sensitivity, ceiling.text])
}

findings contains finding.deny(origin, "budget_cross_domain", message, {"domain": domain}) if {
	some domain in call.tool.domains
	some earlier in input.state.domains
	earlier != domain
	some name in chain.in_force
	origin := chain.policy[name].single_domain
	message := sprintf("the session has already touched another domain than %s", [domain])
}

# What each meter would read at each hop, were the call admitted.
# Adding 0 turns a count written as 10.0 into 10, which OPA 1.17 would otherwise take for 1.
_needs := [object.union(_damage, {
	"steps": hop.steps + 1,
	"spend": hop.spend + call.tool.cost,
	"tokens": hop.tokens + 0,
	"time": budgets.age(hop),
}) |
	some hop in input.chain
]

# Damage is counted once for the session, and only a call that does some can raise its finding.
_damage["blast"] := input.state.blast + call.blast if call.blast > 0

_damage["irreversible"] := input.state.irreversible + 1 if call.irreversible
