# METADATA
# description: Whether the request that the gateway found for this very call answers the findings that ask.
package apc.approval

import rego.v1

import data.apc.chain
import data.apc.finding

rejection := finding.deny({}, "approval_rejected", "a reviewer rejected this call earlier in the session", {})

covers(questions) if {
	input.approval.status == "approved"
	input.approval.approved_at <= input.now
	input.now < input.approval.approved_at + _ttl
	_all_shown(questions)
}

request(questions) := {"action": "keep"} if {
	input.approval.status == "pending"
	_all_shown(questions)
} else := {"action": "open", "shown": sort({_identity(found) | some found in questions}), "ttl": _ttl}

_all_shown(questions) if {
	every found in questions {
		_identity(found) in input.approval.shown
	}
}

_identity(found) := [found.policy, found.code, found.entry]

# The root hop sets the time, and a sub-agent can only shorten it.
_ttl := min(array.concat([_root_ttl], [policy.ttl | some policy in chain.policies]))

default _root_ttl := 300000000

_root_ttl := min([chain.policies[name].ttl | some name in chain.root.policies])
