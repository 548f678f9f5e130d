package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding
import data.apc.intent

findings contains finding.new(pair.origin, "prohibited_pair", pair.effect, message, {"class": pair.other}) if {
	some name in chain.in_force
	some pair in chain.policy[name].pairs[call.class]
	pair.other in input.state.classes
	not _is_overridden(pair)
	message := sprintf("%s may not happen in the same session as %s", [call.class, pair.other])
}

_is_overridden(pair) if {
	intent.current.overrides != []
	sort([call.class, pair.other]) in intent.current.overrides
	pair.origin.policy == chain.root.origin.policy
}
