# METADATA
# title: apc
# description: Decides whether an AI agent may open a session, make a call, delegate, answer or hold a token.
# scope: subpackages
# schemas:
#   - input: schema["input.schema"]
package apc

import rego.v1

import data.apc.approval
import data.apc.call
import data.apc.carry_over
import data.apc.chain
import data.apc.checks
import data.apc.credential
import data.apc.delegation
import data.apc.denials
import data.apc.history
import data.apc.opening
import data.apc.provenance
import data.apc.records
import data.apc.shape
import data.apc.stops

# METADATA
# description: A pure function from one proposal and the session's state to an effect, its reasons and the next state.
# entrypoint: true
default decision := {"effect": "deny", "reasons": [{
	"code": "invalid_input",
	"effect": "deny",
	"message": "the input does not match input.schema.json",
	"detail": {},
}]}

decision := _opening if {
	input.action == "open"
	shape.opening
}

# OPA's stack keeps each statement that succeeded, and a deep one is slow. A comprehension gives its part back.
decision := _in_session if [true | shape.in_session][0]

decision := _carry_over if {
	input.action == "replay"
	shape.carrying_over
}

decision := approval.review if input.action == "review"

# METADATA
# description: A hash of the whole bundle, as in its .manifest.
# entrypoint: true
revision := chain.compiled.revision

_carry_over := _allowed(set(), answer, digest) if {
	opening.agent.replays
	answer := {"next": {"state": carry_over.state}, "taken": carry_over.taken, "bases": carry_over.bases}
	digest := opening.agent.digest
} else := _denied({stops.changed(false)})

_opening := _denied(opening.findings) if {
	opening.findings[_].effect == "deny"
} else := _allowed(opening.findings, {"next": {"state": opening.state}, "principal": opening.principal}, digest) if {
	digest := opening.agent.digest
}

# Stops come first: under a changed policy, the chain and the state may name things that are gone.
_in_session := _denied({found}) if {
	found := stops.finding
} else := _proposed if {
	shape.fits_policy
}

_proposed := _verdict_on(checks.on("answer"), {"next": _unchanged}) if input.action == "answer"

_proposed := _verdict_on(checks.on("credential"), {"next": _unchanged, "scopes": sort(credential.scopes)}) if {
	input.action == "credential"
}

_proposed := _verdict_on(delegation.findings, {"next": next, "principal": delegation.principal}) if {
	input.action == "delegate"
	next := {"state": input.state, "usage": history.usage(0)}
}

_proposed := _call if {
	input.action == "call"
	shape.fits_tool
}

_unchanged := {"state": input.state, "usage": usage} if {
	usage := [object.filter(hop, ["steps", "spend"]) | some hop in input.chain]
}

# For proposals that no reviewer can be asked about.
_verdict_on(findings, admission) := denials.counted(_denied(findings)) if {
	findings[_].effect == "deny"
} else := _allowed(findings, admission, input.digest)

_call := {"effect": "look_up", "reasons": [], "wanted": records.wanted} if {
	call.listings[_].looks_up
	input.call.valid
	count(records.wanted) > 0
} else := denials.counted(_denied({found})) if {
	found := checks.stop
} else := object.union(_verdict, {
	"revision": chain.compiled.revision,
	"digest": input.digest,
	"call": object.union_n([{"risks": []}, call.profile, provenance.profile, records.profile]),
})

_verdict := denials.counted(denials.of_call(checks.enforced)) if {
	checks.enforced[_].effect == "deny"
} else := denials.counted(_denied(checks.enforced | {approval.rejection})) if {
	input.approval.status == "rejected"
} else := {"effect": "allow", "reasons": sort(checks.enforced), "next": history.next} if {
	approval.questions == set()
} else := {"effect": "allow", "reasons": sort(checks.enforced), "next": next, "approval": answer} if {
	answer := approval.answer
	next := object.union(history.next, _approved)
} else := {"effect": "require_approval", "reasons": sort(checks.enforced), "approval": approval.request}

# Neither a grant nor a countdown answers `provenance`, so a reviewer has seen these.
_approved["approved_values"] := sort(provenance.doubted) if approval.questions[_].code == "provenance"

_allowed(findings, admission, digest) := object.union(admission, {
	"effect": "allow",
	"reasons": sort(findings),
	"revision": revision,
	"digest": digest,
})

_denied(findings) := {"effect": "deny", "reasons": sort(findings), "revision": revision}
