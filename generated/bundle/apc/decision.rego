# METADATA
# title: apc
# description: Decides whether an AI agent may open a session, make a call, delegate, answer or hold a token.
# scope: subpackages
# schemas:
#   - input: schema["input.schema"]
package apc

import rego.v1

import data.apc.approval
import data.apc.budgets
import data.apc.call
import data.apc.chain
import data.apc.checks
import data.apc.credential
import data.apc.delegation
import data.apc.denials
import data.apc.finding
import data.apc.handoff
import data.apc.history
import data.apc.lifetime
import data.apc.monitor
import data.apc.opening
import data.apc.provenance
import data.apc.replay
import data.apc.routine
import data.apc.shape
import data.apc.standing
import data.apc.style

# METADATA
# description: A pure function from one proposal and the session's state to an effect, its reasons and the next state.
# entrypoint: true
default decision := {"effect": "deny", "reasons": [{
	"code": "invalid_input",
	"effect": "deny",
	"message": "the input does not match input.schema.json",
	"detail": {},
}]}

decision := object.union(_opening, {"revision": revision}) if {
	input.action == "open"
	shape.opening
}

decision := admission if {
	admission := routine.admission
} else := object.union(_in_session, {"revision": revision}) if {
	shape.in_session
}

decision := object.union(_replay, {"revision": revision}) if {
	input.action == "replay"
	shape.replaying
}

# METADATA
# description: A hash of the whole bundle, as in its .manifest.
# entrypoint: true
revision := chain.compiled.revision

_replay := {
	"effect": "allow",
	"reasons": [],
	"digest": opening.agent.digest,
	"next": {"state": replay.state},
	"taken": replay.taken,
} if {
	opening.agent.replays
} else := _denied({standing.changed(false)})

_opening := denial if {
	denial := _denial_for(opening.findings)
} else := _allowed_with(opening.findings, {
	"digest": opening.agent.digest,
	"next": {"state": opening.state},
	"principal": opening.principal,
})

# Standing comes first: under a changed policy, the chain and the state may name things that are gone.
_in_session := _denied({standing.stop}) if {
	standing.stop
} else := _proposed if {
	not chain.root.guarded
	shape.fits_policy
} else := style.counted(denials.counted(_proposed)) if {
	shape.fits_policy
}

_proposed := _delegation if input.action == "delegate"

_proposed := _answer if input.action == "answer"

_proposed := _credential if input.action == "credential"

_proposed := _call if {
	input.action == "call"
	shape.fits_tool
	shape.fits_guards
}

_answer := _denied({handoff.refusal}) if {
	handoff.refusal
} else := _unchanged

_credential := denial if {
	denial := _denial_for(credential.findings)
} else := _allowed_with(credential.findings, object.union(_unchanged, {"scopes": sort(credential.scopes)}))

_unchanged := {
	"effect": "allow",
	"reasons": [],
	"digest": chain.digest,
	"next": {"state": input.state, "usage": _usage_so_far},
}

_usage_so_far := [object.filter(hop, ["steps", "spend"]) | some hop in input.chain]

_delegation := denial if {
	denial := _denial_for(delegation.findings)
} else := _allowed_with(delegation.findings, {
	"digest": chain.digest,
	"next": {"state": input.state, "usage": history.usage(0)},
	"principal": delegation.principal,
})

_call := _denied({call.stop}) if {
	call.stop
} else := object.union(_verdict, {"digest": chain.digest, "call": object.union(call.profile, provenance.profile)})

_verdict := object.union_n([_denied(checks.enforced), _suspension, lifetime.pause(_denials)]) if {
	count(_denials) > 0
} else := _denied(checks.enforced | {approval.rejection}) if {
	input.approval.status == "rejected"
} else := _admitted if {
	count(approval.questions) == 0
} else := object.union(_admitted, {"approval": approval.answer, "next": _approved}) if {
	approval.answer
} else := {
	"effect": "require_approval",
	"reasons": sort(checks.enforced),
	"approval": approval.request,
}

_admitted := {"effect": "allow", "reasons": sort(checks.enforced), "next": history.next}

# Neither a grant nor a countdown answers `provenance`, so a reviewer has seen these.
_approved["approved_values"] := sort(provenance.doubted) if {
	some found in approval.questions
	found.code == "provenance"
}

_suspension := {"suspend": budgets.suspended_hops(_denials)}

_denials := finding.with_effect(checks.enforced, "deny")

_denied(findings) := {"effect": "deny", "reasons": sort(findings)}

# These two are for proposals that no reviewer can be asked about.
_denial_for(raised) := _denied(findings) if {
	findings := monitor.applied(raised)
	count(finding.with_effect(findings, "deny")) > 0
}

_allowed_with(raised, given) := object.union(given, {"effect": "allow", "reasons": sort(monitor.applied(raised))})
