# METADATA
# description: Starting a sub-agent. Its findings always just deny.
package apc.delegation

import rego.v1

import data.apc.budgets
import data.apc.chain
import data.apc.finding
import data.apc.intent
import data.apc.lifetime
import data.apc.monitor
import data.apc.user

findings contains finding.deny(chain.caller.delegation_origin, "may_call", message, {}) if {
	not _listed
	message := sprintf("%s may not delegate to %s", [chain.caller.name, input.agent])
}

findings contains finding.deny({}, "budget_depth", "a chain is never more than 16 hops deep", {}) if {
	count(input.chain) > 16
}

findings contains budgets.exceeded(meter, ceiling, hop, "deny") if {
	some name, hop in chain.highest_hop
	some meter, needed in _needs(hop)
	ceiling := chain.policy[name].ceilings[meter]
	needed > ceiling.limit
}

findings contains found if {
	_listed
	some found in intent.required_by(_callee)
}

findings contains found if {
	_listed
	some found in user.required_by({name | some name in _callee.policies} - chain.in_force)
}

findings contains found if {
	chain.root.guarded
	some found in lifetime.findings(array.concat(chain.names, [input.agent | _listed]), 0)
}

# What a sub-agent inherited under an earlier policy can only narrow.
principal := {
	"blast_ceiling": min([_blast_ceiling, object.get(input, "earlier_blast_ceiling", budgets.unbounded)]),
	"ceilings": budgets.ceilings(_callee),
}

_callee := chain.compiled.agents[input.agent]

_listed if input.agent in chain.compiled.callees[chain.caller.name]

_needs(hop) := {
	"steps": input.chain[hop].steps + 1,
	"time": budgets.age(input.chain[hop]),
	"depth": count(input.chain) - hop,
}

_blast_ceiling := budgets.unbounded if {
	_lowest_blast_ceiling == budgets.unbounded
} else := _scaled(_lowest_blast_ceiling, chain.caller.blast_factor)

_lowest_blast_ceiling := min(array.concat(
	[hop.blast_ceiling | some hop in input.chain],
	[chain.policy[name].ceilings.blast.limit | some name in chain.caller.policies; not monitor.is_on(name)],
))

# Millionths times millionths, rounded down. It is done in two parts to stay under 2^63.
_scaled(amount, factor) := (whole * factor) + floor((fraction * factor) / 1000000) if {
	fraction := amount % 1000000
	whole := (amount - fraction) / 1000000
}
