package apc.atoms

import rego.v1

import data.apc.chain
import data.apc.credential

holds("has_delegated", _, hop) if input.chain[hop + 1]

holds("in_force_above", atom, hop) if {
	some name in array.slice(chain.names, 0, hop)
	atom.policy in chain.compiled.agents[name].policies
}

holds("user_is_named", _, _) if count(trim_space(input.user)) > 0

holds("callee_is_listed", _, _) if input.agent in chain.compiled.callees[chain.caller.name]

holds("answer_fits", _, _) if input.fits == true

holds("scopes_among", atom, _) if count(credential.scopes - credential.listed(atom)) == 0

holds("has_scopes", _, _) if count(credential.scopes) > 0

witnesses("callee_is_listed", _, _) := [{"agent": input.agent}]

witnesses("scopes_among", atom, _) := [{"scopes": sort(credential.scopes - credential.listed(atom))}]
