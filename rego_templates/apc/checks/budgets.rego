package apc.checks

import rego.v1

import data.apc.budgets
import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains budgets.exceeded(meter, ceiling, hop, policy.on_exceeded) if {
	some name, policy in chain.policies
	some meter, ceiling in policy.ceilings
	hop := chain.highest_hop[name]
	_needs[hop][meter] > ceiling.limit
}

findings contains finding.deny(chain.caller.origin, "budget_blast", message, {"inherited": true}) if {
	_damage.blast > min([hop.blast_ceiling | some hop in input.chain])
	message := "this would pass the blast ceiling that this agent inherited"
}

findings contains finding.deny(ceiling.origin, "budget_sensitivity", message, {}) if {
	some policy in chain.policies
	ceiling := policy.max_sensitivity
	call.sensitivity > ceiling.limit
	message := sprintf("the call touches %s data, which is above %s", [call.sensitivity_name, ceiling.text])
}

findings contains finding.deny(policy.single_domain, "budget_cross_domain", message, {"domain": domain}) if {
	some domain in call.tool.domains
	some policy in chain.policies
	some earlier in input.state.domains
	earlier != domain
	message := sprintf("the session has already touched another domain than %s", [domain])
}

# What each meter would read at each hop, were the call admitted.
_needs := [object.union_n([budgets.one_step(hop), _damage, _charges(hop)]) | some hop in input.chain]

# Adding 0 turns a count written as 10.0 into 10, which OPA 1.17 would otherwise take for 1.
_charges(hop) := {"spend": hop.spend + call.tool.cost, "tokens": budgets.add(hop.tokens, 0)}

# Damage is counted once for the session, and only a call that does some can raise its finding.
_damage["blast"] := input.state.blast + call.blast if call.blast > 0

_damage["irreversible"] := input.state.irreversible + 1 if call.irreversible
