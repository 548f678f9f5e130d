# METADATA
# description: Each denial tells a model something of the policy, so one that keeps probing is suspended.
package apc.denials

import rego.v1

import data.apc.chain
import data.apc.finding
import data.apc.guards
import data.apc.monitor

counted(verdict) := object.union(verdict, {
	"counts_as_denial": true,
	"reasons": array.concat(verdict.reasons, sort(_findings)),
	"suspend": sort(over_budget | _suspended),
}) if {
	verdict.effect == "deny"
	count({1 | guards.by_policy[_].denials}) > 0

	# These two are no probing, and have their own ways out.
	codes := {found.code | some found in finding.with_effect(verdict.reasons, "deny")}
	count(codes - {"budget_lifetime", "style"}) > 0
	over_budget := {hop | some hop in object.get(verdict, "suspend", [])}
} else := verdict

_findings := monitor.applied({finding.deny(rails.denials.origin, "budget_denials", message, detail) |
	some name, rails in guards.by_policy
	hop := chain.highest_hop[name]
	input.chain[hop].denials >= rails.denials.limit
	message := sprintf("this denial passes %s", [rails.denials.text])
	detail := {"meter": "denials", "hop": hop}
})

_suspended contains found.detail.hop if some found in finding.with_effect(_findings, "deny")
