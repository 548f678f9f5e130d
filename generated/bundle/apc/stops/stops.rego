# METADATA
# description: What stops a principal, whatever it proposes. The first that applies is the only reason given.
package apc.stops

import rego.v1

import data.apc.chain

finding := _inactive if {
	some hop in input.chain
	hop.status != "active"
} else := halted if {
	input.halted
} else := changed(_replays) if {
	not input.digest == chain.root.digest
	not input.digest == chain.root.digest_without_formats
}

halted := denial("halted", "an operator has thrown the kill switch for this agent or for all", {})

changed(replay) := denial("policy_changed", "the policy has changed since this session was opened", {"replay": replay})

# A finding of no policy.
denial(code, message, detail) := {"code": code, "effect": "deny", "message": message, "detail": detail}

default _replays := false

_replays := chain.root.replays

_inactive := _stopped("closed", "this session was closed") if {
	input.chain[_].status == "closed"
} else := _stopped("revoked", "an operator revoked this agent or one above it") if {
	input.chain[_].status == "revoked"
} else := _stopped("suspended", "this agent, or one above it, is suspended for passing a budget")

_stopped(status, message) := denial(status, message, {"hop": min(hops)}) if {
	hops := [index | some index, hop in input.chain; hop.status == status]
}
