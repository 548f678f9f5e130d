package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains finding.new(review.origin, "irreversible", "require_approval", message, {}) if {
	call.irreversible
	some policy in chain.policies
	_is_reviewed_by(policy)
	review := policy.irreversible_review
	message := sprintf("%s cannot be undone", [input.call.tool])
}

_is_reviewed_by(policy) if policy.irreversible_review.listed_by == "any_policy"

_is_reviewed_by(policy) if call.listed_as_irreversible(policy)
