package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent
import data.apc.outcomes
import data.apc.records

# What keeps a call from reaching its tables. The first that applies is the only reason given.
stop := _denial(agent.origin, "unknown_tool", sprintf("%s does not list this tool", [agent.name]), {}) if {
	not call.tool
	lacking := [name | some name in chain.names; not chain.compiled.agents[name].tools[input.call.tool].origin]
	agent := chain.compiled.agents[lacking[0]]
} else := _finding(check, check.finding) if {
	table := call.tool.preconditions
	[_, check] := failed({count(input.chain) - 1: table})[0]
} else := _denial(call.tool.origin, "invalid_arguments", input.call.problem, {}) if {
	input.call.valid == false
} else := _denial(case.origin, "invalid_arguments", message, detail) if {
	case := call.tool.cases[call.case]
	outcomes.of(case.when) != true
	lacking := {"look_up": tools | tools := records.tools_for(case.when); count(tools) > 0}
	detail := object.union({"condition": case.text}, lacking)
	message := "a value that decides what kind of call this is was missing or of the wrong type"
}

findings contains found if {
	some [hop, check] in failures
	some found in _findings_of(check, hop)
}

# The intent binds every hop, so its table comes after the last.
failures := failed(array.concat([table.checks | some table in call.tables], [intent.checks]))

# The findings as they count. Advisories are not looked at in a call that is denied anyway.
enforced := findings | _advice if {
	call.listings[_].advisories
	not _is_denied
} else := findings

_is_denied if findings[_].effect == "deny"

# A reviewer will read the text, but a question from some other role or hop must not lift a policy's denial.
_advice contains found if {
	asking := {each.policy | some each in findings; each.effect == "require_approval"}
	some hop, listing in call.listings
	some found in raised({hop: listing.advisories})
	count(asking & {found.policy, chain.root.origin.policy, "intent:inline"}) == 0
}

_denial(origin, code, message, detail) := object.union(origin, {
	"code": code,
	"effect": "deny",
	"message": message,
	"detail": detail,
})
