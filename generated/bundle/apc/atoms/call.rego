# METADATA
# description: |
#   The atoms of check tables, which apc.ir.atoms defines. holds(kind, atom, hop) is true where one is shown,
#   and otherwise undefined. Where it is not shown, witnesses(kind, atom, hop) gives what a finding may quote.
package apc.atoms

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.outcomes
import data.apc.patterns
import data.apc.provenance

holds("avoids", atom, _) if _avoids(atom.regex)

holds("within", atom, _) if _is_within(atom.regex)

holds("evaluates", atom, _) if _outcome(atom.condition) == atom.to

holds("does_not_act", _, _) if {
	properties := call.profile.properties
	not "state_change_or_egress" in properties
}

holds("is_reversible", _, _) if call.profile.irreversible == false

holds("sensitivity_among", atom, _) if call.profile.sensitivity in atom.levels

holds("sources_among", atom, _) if _refused_levels(atom) == []

holds("definition_is", atom, _) if input.call.definition in {atom.sha256, ""}

witnesses("avoids", atom, _) := [{"resources": patterns.hits(atom.regex, input.call.resources)}]

witnesses("within", atom, _) := [{"resources": patterns.unmatched(atom.regex, input.call.resources)}]

witnesses("sensitivity_among", _, _) := [{"level": call.profile.sensitivity}]

witnesses("sources_among", atom, _) := [{"level": array.reverse(_refused_levels(atom))[0]}]

_avoids(glob) if {
	every resource in input.call.resources {
		regex.match(glob, resource) == false
	}
}

# A call without resources could touch anything.
_is_within(glob) if {
	input.call.resources[0]
	every resource in input.call.resources {
		regex.match(glob, resource)
	}
}

# Where hops disagree about vouched(), and that matters to the condition, it is neither true nor false.
_outcome(id) := results[0] if {
	chain.compiled.conditions[id].by_vouched
	results := sort({result | some answer, result in outcomes.of(id); answer in provenance.vouched})
	count(results) == 1
} else := outcomes.of(id)

_refused_levels(atom) := [level | some level in levels; not level in atom.levels] if {
	levels := call.sensitivities_for(atom.policy)
}
