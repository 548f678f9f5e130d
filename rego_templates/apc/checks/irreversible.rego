package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains finding.new(review.origin, "irreversible", "require_approval", message, {}) if {
	call.irreversible
	some name in chain.in_force
	_is_reviewed_by(name)
	review := chain.policy[name].irreversible_review
	message := sprintf("%s cannot be undone", [input.call.tool])
}

_is_reviewed_by(name) if chain.policy[name].irreversible_review.listed_by == "any_policy"

_is_reviewed_by(name) if call.listed_as_irreversible(chain.policy[name].irreversible)
