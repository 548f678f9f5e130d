package apc.atoms

import rego.v1

import data.apc.chain
import data.apc.credential

holds(kind, _, hop) if {
	kind == "has_delegated"
	_input.chain[hop + 1]
}

holds(kind, atom, hop) if {
	kind == "in_force_above"
	some name in array.slice(chain.names, 0, hop)
	atom.policy in chain.compiled.agents[name].policies
}

holds(kind, _, _) if {
	kind == "user_is_named"
	count(trim_space(_input.user)) > 0
}

holds(kind, _, _) if {
	kind == "callee_is_listed"
	_input.agent in chain.compiled.callees[chain.caller.name]
}

holds(kind, _, _) if {
	kind == "answer_fits"
	_input.fits == true
}

holds(kind, atom, _) if {
	kind == "scopes_among"
	count(credential.scopes - credential.listed(atom)) == 0
}

holds(kind, _, _) if {
	kind == "has_scopes"
	count(credential.scopes) > 0
}

# regal ignore:argument-always-wildcard
witnesses("callee_is_listed", _, _) := [{"agent": _input.agent}]

witnesses("scopes_among", atom, _) := [{"scopes": sort(credential.scopes - credential.listed(atom))}]
