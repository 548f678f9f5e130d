# METADATA
# description: Whether a call meets a condition, or a rule. An undetermined condition is neither true nor false.
package apc.selectors

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.outcomes
import data.apc.patterns
import data.apc.provenance

# Where hops disagree about vouched(), and that matters to the condition, it is neither true nor false.
outcome(id) := results[0] if {
	chain.compiled.conditions[id].by_vouched
	by_answer := outcomes.of(id)
	results := sort({result | some answer, result in by_answer; answer in provenance.vouched})
	count(results) == 1
} else := outcomes.of(id)

is_true(id) if outcome(id) == true

# A rule fires unless one of its selectors is shown to miss.
spares(rule) if {
	patterns.misses(rule.tools, input.call.tool)
} else if {
	classes := rule.classes
	not call.class in classes
} else if {
	patterns.hits(rule.resources, input.call.resources) == []
} else if {
	outcome(rule.when) == false
}
