# METADATA
# description: Starting a sub-agent.
package apc.delegation

import rego.v1

import data.apc.chain
import data.apc.checks
import data.apc.opening
import data.apc.updates

# An agent that the caller may not start says nothing, so that a denial tells nothing of it.
findings := checks.on("delegate") | {found |
	input.agent in chain.compiled.callees[chain.caller.name]
	some found in checks.raised({count(input.chain): opening.agent.checks.start})
}

# What a sub-agent inherited under an earlier policy can only narrow.
principal := {
	"blast_ceiling": min([_blast_ceiling, object.get(input, "earlier_blast_ceiling", updates.unbounded)]),
	"ceilings": opening.ceilings,
}

_blast_ceiling := updates.unbounded if {
	_lowest_blast_ceiling == updates.unbounded
} else := _scaled(_lowest_blast_ceiling, chain.caller.blast_factor)

_lowest_blast_ceiling := min({chain.caller.blast_ceiling} | {hop.blast_ceiling | some hop in input.chain})

# Millionths times millionths, rounded down. It is done in two parts to stay under 2^63.
_scaled(amount, factor) := (whole * factor) + floor((fraction * factor) / 1000000) if {
	fraction := amount % 1000000
	whole := (amount - fraction) / 1000000
}
