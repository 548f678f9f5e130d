# METADATA
# description: What a denial does besides stopping its proposal.
package apc.denials

import rego.v1

import data.apc.chain
import data.apc.checks

of_call(findings) := object.union({"effect": "deny", "reasons": sort(findings), "suspend": []}, _stops(denials)) if {
	denials := [found | some found in findings; found.effect == "deny"]
}

counted(verdict) := object.union_n([verdict, for_style, _for_probing(verdict, codes)]) if {
	codes := {found.code | some found in verdict.reasons; found.effect == "deny"}
	for_style := {"style_denied_by": _denying_style(verdict.reasons) | codes.style}
}

# A call that is denied for another reason too would never have run, so it suspends and pauses nobody.
_stops(denials) := {"suspend": sort(hops)} if {
	every denial in denials {
		denial.detail.meter
	}

	hops := {denial.detail.hop | some denial in denials; denial.detail.on_exceeded == "suspend"}
} else := {"pause": paused} if {
	every denial in denials {
		denial.code == "budget_lifetime"
	}

	paused := {found.detail.agent: _above(found.detail.agent, denials) | some found in denials}
} else := {}

_above(agent, denials) := (max(limits) + input.spent[agent].allowance) + 1 if {
	limits := {found.detail.limit | some found in denials; found.detail.agent == agent}
}

_denying_style(findings) := sort({found.policy | some found in findings; found.effect == "deny"; found.code == "style"})

_for_probing(verdict, codes) := {
	"counts_as_denial": true,
	"reasons": array.concat(verdict.reasons, sort(findings)),
	"suspend": sort(hops),
} if {
	chain.counts_denials

	# These two are no probing, and have their own ways out.
	codes - {"budget_lifetime", "style"} != set()
	findings := checks.on("denial")
	hops := {hop | some hop in verdict.suspend} | {found.detail.hop | some found in findings; found.effect == "deny"}
} else := {}
