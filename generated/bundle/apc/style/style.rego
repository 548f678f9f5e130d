# METADATA
# description: Holds the gateway's measurements of a text against a profile. This is no security boundary.
package apc.style

import rego.v1

import data.apc.call
import data.apc.finding
import data.apc.guards

findings contains finding.new(style.origin, "style", "allow", "style did not apply, since it has no profile", {}) if {
	some style in _styles
	count(style.bounds) == 0
}

findings contains finding.new(origin, "style", _effect(origin.policy), message, {"metric": metric}) if {
	some style in _styles
	some text in input.call.texts
	text.words >= 60
	some metric, bounds in style.bounds
	measured := text.metrics[metric]
	message := sprintf("in %s, %s is %v and its %s; see paragraph %d", [
		text.argument, metric, round(measured.value / 10000) / 100,
		bounds.text, _paragraph(measured, bounds),
	])
	origin := object.union(style.origin, {"entry": concat(".", ["style", metric])})
}

counted(verdict) := object.union(verdict, {"style_denied_by": sort(policies)}) if {
	policies := {found.policy | some found in finding.with_effect(verdict.reasons, "deny"); found.code == "style"}
	count(policies) > 0
} else := verdict

_styles contains rails.style if {
	call.reading.texts
	some rails in guards.by_policy
}

# A model that cannot mend the text should not go round for ever.
default _effect(_) := "deny"

_effect(policy) := "require_approval" if input.call.style_denials[policy] >= 2

_paragraph(measured, bounds) := measured.highest_in if measured.value >= bounds.at_least

_paragraph(measured, bounds) := measured.lowest_in if measured.value <= bounds.at_most
