package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding
import data.apc.history

findings contains finding.new(sequence.origin, "prohibited_sequence", sequence.effect, message, detail) if {
	some name in chain.in_force
	some sequence in chain.policy[name].sequences[call.class]
	steps := chain.compiled.sequences[sequence.key]
	not _is_short_of_last_step(sequence.key, steps)
	not history.misses_resource(steps[count(steps) - 1])
	message := sprintf("this call would complete the sequence %s", [sequence.text])
	detail := {"sequence": sequence.key}
}

_is_short_of_last_step(key, steps) if input.state.cursors[key] + 1 < count(steps)
