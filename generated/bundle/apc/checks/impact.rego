package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains finding.new(review.origin, "impact", "require_approval", message, {}) if {
	some policy in chain.policies
	review := policy.impact_review
	not _is_low_impact(review)
	message := sprintf("the impact of %s is above %s", [input.call.tool, review.text])
}

# Weights and scores are both in millionths, so the sum is exact in millionths of millionths.
_is_low_impact(review) if {
	scores := call.tool.impact
	weighted := [(weight * scores[factor]) | some factor, weight in review.weights]
	sum(weighted) <= review.threshold * 1000000
}
