# METADATA
# description: The scopes that a token would have.
package apc.credential

import rego.v1

import data.apc.chain

# With none asked for, it has all that every check permits.
scopes := {scope | some scope in input.credential.scopes} if {
	input.credential.scopes[0]
} else := intersection({listed(test) |
	some name in chain.names
	some key in chain.compiled.agents[name].checks.credential
	test := chain.compiled.checks[key].test
	test.kind == "scopes_among"
})

listed(atom) := {scope | some scope in atom.scopes[input.credential.system]}
