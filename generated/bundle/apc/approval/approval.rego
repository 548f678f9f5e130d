# METADATA
# description: Whether what the gateway found for this call, a request or a grant, answers the findings that ask.
package apc.approval

import rego.v1

import data.apc.chain
import data.apc.checks
import data.apc.stops

questions contains found if {
	some found in checks.enforced
	found.effect == "require_approval"
}

rejection := stops.denial("approval_rejected", "a reviewer rejected this call earlier in the session", {})

# Undefined where nothing answers them.
answer := {"action": "use"} if {
	input.approval.status == "approved"
	_is_current(input.approval.approved_at, _ttl)
	not _has_ended(input.approval)
	_all_shown
	_suffice(input.approval.reviewers)
} else := {"action": "use"} if {
	_is_counting_down
	_is_current(input.approval.admits_at, _ttl)
	not _has_ended(input.approval)
	_all_shown
	_delay
} else := {"action": "grant", "grant": min(_covering_grants)}

request := {"action": "keep"} if {
	input.approval.status == "pending"
	_all_shown
	not _ran_out
} else := {
	"action": "open",
	"shown": sort(_to_show),
	"basis": basis(chain.names, input.call.tool, _to_show),
	"ttl": _ttl,
	"admits_at": _admits_at,
	"reviewers": _reviewer_rules,
	"offers": [_offer | _offer],
}

# A request or grant never outlasts what its reviewer was told, though the finding with the shortest time may have gone.
_has_ended(review) if input.now >= review.ends_at

_ran_out if _has_ended(input.approval)

_ran_out if {
	_is_counting_down
	input.now >= input.approval.admits_at + _ttl
}

_to_show contains _with_facts(found, input.call.facts) if some found in questions

_all_shown if {
	every found in questions {
		_was_shown(found)
	}
}

_was_shown(found) if _with_facts(found, input.call.facts) in input.approval.shown

# A stored request may have the facts themselves in place of their hash.
_was_shown(found) if {
	_identity(found) in input.approval.shown
	_with_facts(found, input.shown_facts) == _with_facts(found, input.call.facts)
}

_terms(policy) := chain.compiled.policies[policy].review

_identity(found) := [found.policy, found.code, found.entry]

_is_current(since, ttl) if {
	since <= input.now
	input.now < since + ttl
}

# Any policy can shorten the time.
_ttl := min(_longest_ttls | {_terms(name).ttl | some name in chain.in_force})

# Only the root agent can lengthen it for another policy's finding.
_longest_ttls := {ttl} if {
	ttl := _ttls_at_the_root[chain.root.origin.policy]
} else := {object.get(_ttls_at_the_root, found.policy, 300000000) | some found in questions}

_ttls_at_the_root[name] := _terms(name).ttl if some name in chain.root.policies
