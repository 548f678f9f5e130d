# METADATA
# description: What a denial does besides stopping its proposal.
package apc.denials

import rego.v1

import data.apc.chain
import data.apc.checks

# A call that is denied for another reason too would never have run, so it suspends and pauses nobody.
of_call(findings) := object.union(_pause(denials), {
	"effect": "deny",
	"reasons": sort(findings),
	"suspend": _over_budget(denials),
}) if {
	denials := _denials(findings)
}

counted(verdict) := object.union_n([verdict, _for_style(denials), _for_probing(verdict, denials)]) if {
	denials := _denials(verdict.reasons)
}

_denials(findings) := [found | some found in findings; found.effect == "deny"]

default _over_budget(_) := []

_over_budget(denials) := sort(hops) if {
	every denial in denials {
		denial.detail.meter
	}

	hops := {denial.detail.hop | some denial in denials; denial.detail.on_exceeded == "suspend"}
}

default _pause(_) := {}

_pause(denials) := {"pause": paused} if {
	every denial in denials {
		denial.code == "budget_lifetime"
	}

	paused := {found.detail.agent: _above(found.detail.agent, denials) | some found in denials}
}

_above(agent, denials) := (max(limits) + input.spent[agent].allowance) + 1 if {
	limits := {found.detail.limit | some found in denials; found.detail.agent == agent}
}

default _for_style(_) := {}

_for_style(denials) := {"style_denied_by": sort(policies)} if {
	policies := {found.policy | some found in denials; found.code == "style"}
	count(policies) > 0
}

default _for_probing(_, _) := {}

_for_probing(verdict, denials) := {
	"counts_as_denial": true,
	"reasons": array.concat(verdict.reasons, sort(findings)),
	"suspend": sort(hops),
} if {
	chain.counts_denials

	# These two are no probing, and have their own ways out.
	count({found.code | some found in denials} - {"budget_lifetime", "style"}) > 0
	findings := checks.on("denial")
	hops := {hop | some hop in verdict.suspend} | {found.detail.hop | some found in _denials(findings)}
}
