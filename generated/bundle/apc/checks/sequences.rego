package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding
import data.apc.history

findings contains finding.new(sequence.origin, "prohibited_sequence", sequence.effect, message, detail) if {
	some name in chain.in_force
	some sequence in chain.policy[name].sequences[call.class]
	not _is_short_of_last_step(sequence.key)
	last := array.reverse(chain.compiled.sequences[sequence.key])[0]
	not history.misses_resource(last)
	message := sprintf("this call would complete the sequence %s", [sequence.text])
	detail := {"sequence": sequence.key}
}

_is_short_of_last_step(key) if chain.compiled.awaited[key][input.state.cursors[key]] != ""
