# METADATA
# description: |
#   The atoms of check tables, which apc.ir.atoms defines. holds(kind, atom, hop) is true where one is shown,
#   and otherwise undefined. Where it is not shown, witnesses(kind, atom, hop) gives what a finding may quote.
#   OPA indexes a function by a comparison in its body, and not by a constant among its arguments.
package apc.atoms

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.outcomes
import data.apc.patterns
import data.apc.provenance
import data.apc.records

# OPA would index `holds` by each field of `input` that any atom names, and look them all up for every check.
_input := input

# regal ignore:argument-always-wildcard
holds(kind, atom, _) if {
	kind == "avoids"
	every text in _input.call.resources {
		regex.match(atom.regex, text) == false
	}
}

# A call without resources could touch anything.
holds(kind, atom, _) if {
	kind == "within"
	_input.call.resources[0]
	every text in _input.call.resources {
		regex.match(atom.regex, text)
	}
}

holds(kind, atom, _) if {
	kind == "evaluates"
	_outcome(atom.condition) == atom.to
}

holds(kind, _, _) if {
	kind == "does_not_act"
	properties := call.profile.properties
	not "state_change_or_egress" in properties
}

holds(kind, _, _) if {
	kind == "is_reversible"
	call.profile.irreversible == false
}

holds(kind, atom, _) if {
	kind == "sensitivity_among"
	call.profile.sensitivity in atom.levels
}

holds(kind, atom, _) if {
	kind == "sources_among"
	_refused_levels(atom) == []
}

holds(kind, atom, _) if {
	kind == "definition_is"
	_input.call.definition in {atom.sha256, ""}
}

holds(kind, atom, _) if {
	kind == "definition_is"
	_input.call.narrow_definition == atom.sha256
}

# regal ignore:argument-always-wildcard
witnesses("avoids", atom, _) := [{"resources": patterns.hits(atom.regex, _input.call.resources)}]

witnesses("within", atom, _) := [{"resources": patterns.unmatched(atom.regex, _input.call.resources)}]

witnesses("sensitivity_among", _, _) := [{"level": call.profile.sensitivity}]

witnesses("sources_among", atom, _) := [{"level": array.reverse(_refused_levels(atom))[0]}]

witnesses("evaluates", atom, _) := [_causes(atom.condition)]

witnesses("tally_fits", atom, _) := [_causes(atom.tally.max_by)]

_causes(id) := object.union({"undetermined": outcomes.cause(id) | call.outcome(id) == null}, {"look_up": tools |
	tools := records.tools_for(id)
	count(tools) > 0
})

# Where hops disagree about vouched(), and that matters to the condition, it is neither true nor false.
_outcome(id) := results[0] if {
	chain.compiled.conditions[id].by_vouched
	results := sort({result | some answer, result in call.outcome(id); answer in provenance.vouched})
	count(results) == 1
} else := call.outcome(id)

_refused_levels(atom) := [level | some level in levels; not level in atom.levels] if {
	levels := call.sensitivities_for(atom.policy)
}
