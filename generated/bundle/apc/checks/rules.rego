package apc.checks

import rego.v1

import data.apc.chain
import data.apc.finding
import data.apc.outcomes
import data.apc.selectors

findings contains finding.new(rule.origin, "rule", rule.effect, message, outcomes.detail(rule)) if {
	some name in chain.in_force
	some rule in chain.policy[name].rules
	not selectors.spares(rule)
	message := sprintf("the call matches a rule on %s", [rule.text])
}
