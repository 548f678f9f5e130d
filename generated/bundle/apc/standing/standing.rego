# METADATA
# description: What stops a principal, whatever it proposes. The first that applies is the only reason given.
package apc.standing

import rego.v1

import data.apc.chain
import data.apc.finding

stop := _inactive if {
	some hop in input.chain
	hop.status != "active"
} else := halted if {
	input.halted
} else := changed(_replays) if {
	not _same_policy
}

halted := finding.deny({}, "halted", "an operator has thrown the kill switch for this agent or for all", {})

changed(replay) := finding.deny({}, "policy_changed", message, {"replay": replay}) if {
	message := "the policy has changed since this session was opened"
}

default _replays := false

_replays := chain.root.replays

_inactive := _stopped("closed", "this session was closed") if {
	"closed" in _statuses
} else := _stopped("revoked", "an operator revoked this agent or one above it") if {
	"revoked" in _statuses
} else := _stopped("suspended", "this agent, or one above it, is suspended for passing a budget")

_statuses := [hop.status | some hop in input.chain]

_same_policy if input.digest == chain.digest

_stopped(status, message) := finding.deny({}, status, message, {"hop": min(hops)}) if {
	hops := [index | some index, other in _statuses; other == status]
}
