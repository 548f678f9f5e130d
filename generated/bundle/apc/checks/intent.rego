package apc.checks

import rego.v1

import data.apc.call
import data.apc.finding
import data.apc.intent
import data.apc.patterns

findings contains _deviation(sprintf("the class %s is not among the intent's actions", [call.class]), {}) if {
	actions := intent.current.actions
	not actions[call.class]
}

findings contains _deviation(sprintf("the intent does not cover %s on these resources", [call.class]), detail) if {
	permitted := intent.current.actions[call.class]
	permitted.limited
	not call.within(permitted)
	detail := {"resources": patterns.unmatched(permitted, input.call.resources)}
}

findings contains finding.deny(intent.current.origin, "intent", message, {"resources": hits}) if {
	hits := patterns.hits(intent.current.deny, input.call.resources)
	hits != []
	message := "the call touches a resource in the intent's deny_resources"
}

_deviation(message, detail) := finding.new(
	intent.current.origin,
	"intent",
	{"strict": "deny", "require_approval": "require_approval", "warn": "allow", "audit": "allow"}[intent.current.mode],
	message,
	object.union(detail, {"mode": intent.current.mode}),
)
