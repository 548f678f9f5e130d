package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding
import data.apc.history
import data.apc.patterns
import data.apc.selectors

findings contains finding.new(bounds.origin, "rule_of_two", bounds.effect, message, detail) if {
	count(call.properties) > 0
	count(_together) > 1
	some name in chain.in_force
	bounds := chain.policy[name].rule_of_two
	not _together in bounds.allowed_pairs
	_is_checked_by(name, bounds)
	not _is_exempt_from(bounds)
	message := sprintf("this call would leave one session holding %s", [concat(" + ", _together)])
	detail := {"held": sort(history.properties)}
}

# Always in this order, as the compiler writes allowed pairs.
_together := [name |
	held := history.properties | call.properties
	some name in ["untrusted_input", "sensitive_data", "state_change_or_egress"]
	held[name]
]

_is_checked_by(policy, bounds) if {
	call.properties.state_change_or_egress
} else if {
	bounds.check == "every_call"
	some name in call.properties
	history.is_new_to(policy, name)
}

# An exemption holds only if each selector that it gives is shown to match.
_is_exempt_from(bounds) if {
	some exemption in bounds.exempt
	every selector, wanted in exemption {
		_exemption_matches(selector, wanted)
	}
}

_exemption_matches("tools", wanted) if patterns.matches(wanted, input.call.tool)

_exemption_matches("classes", wanted) if call.class in wanted

_exemption_matches("resources", wanted) if {
	count(input.call.resources) > 0
	call.within(wanted)
}

_exemption_matches("when", wanted) if selectors.is_true(wanted)
