# METADATA
# description: |
#   The bundle's own decision on a call whose arguments, facts or records are gone, under stated assumptions.
#   Only `apc replay` loads this, and only into an OPA of its own.
package apc.assumptions

import rego.v1

import data.apc.chain
import data.apc.checks
import data.apc.outcomes

decision := found if {
	found := _decision with data.apc.outcomes.of as _outcome
		with data.apc.records.wanted as {}
		with data.apc.records.read_by as _readers
}

# An approval is still bound to the records, though what they held is not known.
_readers(ids) := {id | some id in ids; chain.compiled.conditions[id].looks_up}

_decision := data.apc.decision if {
	count(input.waived) == 0
} else := found if {
	kept := checks.findings - {finding | some finding in input.waived}
	found := data.apc.decision with data.apc.checks.findings as kept
}

# Undetermined goes against the call, so every finding that the lost values could raise is raised.
_outcome(id) := {true: null, false: null} if {
	_reads_what_is_lost(id)
	chain.compiled.conditions[id].by_vouched
} else := object.get(input.assumed, id, null) if {
	_reads_what_is_lost(id)
} else := outcomes.of(id)

_reads_what_is_lost(id) if {
	some read in chain.compiled.conditions[id].reads
	read[0] in input.lost
}

# A company's rule may read any argument.
_reads_what_is_lost(id) if {
	chain.compiled.conditions[id].asks_opa
	"args" in input.lost
}

_reads_what_is_lost(id) if chain.compiled.conditions[id].looks_up
