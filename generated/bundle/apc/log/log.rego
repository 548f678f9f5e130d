# METADATA
# description: |
#   What to erase from OPA's decision log, for the host's own system.log to include. The input
#   here is a log event. Only listed fields are kept, so a field that is added later starts out hidden.
# schemas:
#   - input: {"type": "object", "additionalProperties": true}
package apc.log

import rego.v1

import data.apc.chain

# METADATA
# description: |
#   JSON pointers to erase, and none for another policy's events. It only ever removes,
#   so it cannot put back something that the host's own mask has taken out.
# entrypoint: true
mask contains pointer if {
	_rule[0] == "apc"
	some [parent, value, kept] in _parts
	some pointer in _erased(parent, value, kept)
}

# OPA 0.70 cannot erase one item of a list, so a list with an odd item goes as a whole.
mask contains pointer if {
	_rule[0] == "apc"
	some [pointer, items, _] in _lists
	not _all_plain(items)
}

# A model can make up the name of a tool or an agent, and put anything in it.
mask contains "/input/call/tool" if {
	_rule[0] == "apc"
	not _is_known_tool
}

mask contains "/input/agent" if {
	_rule[0] == "apc"
	not _is_known_agent
}

# A rule that a decision is built from may hold anything.
mask contains "/result" if {
	_rule[0] == "apc"
	not _rule in {["apc", "decision"], ["apc", "revision"]}
}

_rule := split(trim(input.path, "/"), "/")

_is_known_tool if chain.compiled.agents[_].tools[input.input.call.tool].origin

_is_known_agent if chain.compiled.agents[input.input.agent].name

# Each part is a pointer, the object there, and the fields of it that are kept.
_parts contains ["/input", input.input, _kept.input]

_parts contains ["/input/call", input.input.call, _kept.call]

_parts contains ["/input/intent", input.input.intent, _kept.intent]

_parts contains ["/input/approval", input.input.approval, _kept.approval]

_parts contains ["/input/state", input.input.state, _kept.state]

_parts contains ["/result", input.result, _kept.result] if _rule == ["apc", "decision"]

_parts contains ["/result/call", input.result.call, _kept.profile]

_parts contains ["/result/approval", input.result.approval, _kept.approval]

_parts contains ["/result/next", input.result.next, _kept.next]

_parts contains ["/result/next/state", input.result.next.state, _kept.state]

_parts contains [sprintf("%s/%d", [pointer, index]), item, kept] if {
	some [pointer, items, kept] in _lists
	_all_plain(items)
	some index, item in items
}

_lists contains ["/input/chain", input.input.chain, _kept.hop]

_lists contains ["/result/reasons", input.result.reasons, _kept.reason]

_kept := {
	"input": {
		"action", "agent", "approval", "call", "chain", "decision_id", "digest",
		"earlier_blast_ceiling", "fits", "halted", "intent", "now", "state",
	},
	"call": {"tool", "valid"},
	"intent": {"kind", "name"},
	"approval": {"action", "admits_at", "approved_at", "ends_at", "status", "ttl"},
	"state": {"blast", "classes", "cursors", "domains", "irreversible", "properties"},
	"hop": {"agent", "blast_ceiling", "denials", "properties", "spend", "started_at", "status", "steps", "tokens"},
	"result": {"approval", "call", "digest", "effect", "next", "reasons", "revision", "suspend"},
	"profile": {"blast", "class", "cost", "domains", "irreversible", "properties", "sensitivity"},
	"next": {"confined", "labels", "state", "usage"},
	"reason": {"code", "effect", "id", "policy", "source"},
}

_erased(parent, value, kept) := {concat("/", [parent, key]) | some key in (object.keys(value) - kept)} if {
	_is_plain(value)
} else := {parent}

_all_plain(items) if {
	is_array(items)
	every item in items {
		_is_plain(item)
	}
}

# OPA skips a pointer that needs escaping, so an object with such a key goes as a whole.
_is_plain(value) if {
	is_object(value)
	regex.match(`^\w*$`, concat("", object.keys(value)))
}
