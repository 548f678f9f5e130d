# METADATA
# description: Whether what the gateway found for this call, a request or a grant, answers the findings that ask.
package apc.approval

import rego.v1

import data.apc.chain
import data.apc.checks
import data.apc.finding

questions := finding.with_effect(checks.enforced, "require_approval")

rejection := finding.deny({}, "approval_rejected", "a reviewer rejected this call earlier in the session", {})

# Undefined where nothing answers them.
answer := {"action": "use"} if {
	input.approval.status == "approved"
	_is_current(input.approval.approved_at, _ttl)
	_all_shown(input.approval.shown)
	_suffice(input.approval.reviewers)
} else := {"action": "use"} if {
	_is_counting_down
	_is_current(input.approval.admits_at, _ttl)
	_all_shown(input.approval.shown)
	_delay
} else := {"action": "grant", "grant": min(_covering_grants)}

request := {"action": "keep"} if {
	input.approval.status == "pending"
	_all_shown(input.approval.shown)
	not _countdown_ran_out
} else := {
	"action": "open",
	"shown": sort({_identity(found) | some found in questions}),
	"ttl": _ttl,
	"admits_at": _admits_at,
	"reviewers": _reviewer_rules,
	"offers": [_offer | _offer],
}

_all_shown(shown) if {
	every found in questions {
		_identity(found) in shown
	}
}

_identity(found) := [found.policy, found.code, found.entry]

_is_current(since, ttl) if {
	since <= input.now
	input.now < since + ttl
}

# The root hop sets the time, and a sub-agent can only shorten it.
_ttl := min(array.concat([_root_ttl], [chain.policy[name].ttl | some name in chain.in_force]))

default _root_ttl := 300000000

_root_ttl := min([chain.policy[name].ttl | some name in chain.root.policies])
