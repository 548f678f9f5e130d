# METADATA
# description: A token has only scopes that every agent of the chain lists, and every role and layer that speaks.
package apc.credential

import rego.v1

import data.apc.budgets
import data.apc.chain
import data.apc.finding
import data.apc.lifetime

scopes := {scope | some scope in input.credential.scopes} if {
	count(input.credential.scopes) > 0
} else := intersection({terms.scopes | some terms in _terms})

findings contains finding.deny(terms.origin, "credential_scope", message, {"scopes": sort(refused)}) if {
	some terms in _terms
	refused := scopes - terms.scopes
	count(refused) > 0
	message := "a scope that was asked for is not among this policy's credentials for that system"
}

findings contains finding.deny(chain.caller.origin, "credential_scope", message, {}) if {
	count(scopes) == 0
	message := "no scope of that system is permitted by every policy in force"
}

findings contains budgets.exceeded("time", ceiling, hop, "deny") if {
	some name, hop in chain.highest_hop
	ceiling := chain.policy[name].ceilings.time
	budgets.age(input.chain[hop]) > ceiling.limit
}

findings contains found if some found in lifetime.findings(chain.names, 0)

_terms contains {"origin": stated.origin, "scopes": listed} if {
	some name in chain.in_force
	stated := chain.policy[name].guards.credentials
	listed := {scope | some scope in stated.scopes[input.credential.system]}
}

_terms contains {"origin": origin, "scopes": set()} if {
	some agent in chain.names
	origin := chain.compiled.agents[agent].origin
	not chain.policy[origin.policy].guards.credentials
}
