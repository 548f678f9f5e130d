# METADATA
# description: What each compiled condition comes to for this call. An undetermined one is null.
package apc.outcomes

import rego.v1

import data.apc.chain
import data.apc.conditions

default of(_) := null

# The package is empty when no manifest has a condition.
# regal ignore:unresolved-reference
of(id) := conditions[id] if not _twinned(id)

# With `Force` beside `force`, the tool may read another value than the condition did.
_twinned(id) if {
	_has_twins
	named := {read[1] | some read in chain.compiled.conditions[id].reads; read[0] == "args"}
	given := object.keys(input.call.args)
	folded := {lower(upper(name)) | some name in (named & given)}
	some other in (given - named)
	lower(upper(other)) in folded
}

_has_twins if count({lower(upper(name)) | some name, _ in input.call.args}) < count(input.call.args)
