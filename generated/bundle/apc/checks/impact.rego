package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding

findings contains finding.new(review.origin, "impact", "require_approval", message, {"score": score}) if {
	some name in chain.in_force
	review := chain.policy[name].impact_review
	score := _score(review.weights)
	score > review.threshold * 1000000
	message := sprintf("the impact of %s is above %s", [input.call.tool, review.text])
}

# The compiler gives every tool scores where a threshold is in force. One without them counts as the worst.
default _score(_) := 1000000000001

# Weights and scores are both in millionths, so the sum is exact in millionths of millionths.
_score(weights) := sum([(weight * scores[factor]) | some factor, weight in weights]) if scores := call.tool.impact
