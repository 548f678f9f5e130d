package apc.checks

import rego.v1

import data.apc.chain
import data.apc.finding
import data.apc.outcomes
import data.apc.selectors

findings contains finding.deny(scope.origin, "condition", message, outcomes.detail(scope)) if {
	some agent in chain.names
	scope := chain.compiled.agents[agent].tools[input.call.tool].scope
	not selectors.is_true(scope.when)
	message := sprintf("%s needs %s", [input.call.tool, chain.compiled.conditions[scope.when].text])
}
