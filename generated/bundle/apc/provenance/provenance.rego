# METADATA
# description: Which values of this call are vouched for. The gateway says where it found each, and no more.
package apc.provenance

import rego.v1

import data.apc.call
import data.apc.chain

# By the index of a value, and then by each hop that checks it: what vouches for it on that hop's terms.
_sources := [by_hop |
	some value in input.call.values
	by_hop := {hop: _source(kinds, value) | some hop, kinds in _terms[value.is_link]}
]

# Each is a hop, and the index of a value that nothing vouches for on that hop's terms.
doubts contains [hop, index] if {
	some index, hop
	_sources[index][hop] == "nothing"
}

doubted contains index if some [_, index] in doubts

# What vouched() comes to for the chain, and on the terms of each hop alone.
default vouched := {false}

vouched := {count(doubts) == 0} | {true | some hop, _ in _terms[false]; not hop in doubting} if {
	call.reading.trusted
	input.call.values[_].is_link == false
	doubting := {hop | some [hop, _] in doubts}
}

profile["sources"] := [_told(by_hop) | some by_hop in _sources] if input.call.values[0]

# A result that was stored under an injection vouches for nothing.
profile["vouches"] := vouches if {
	vouches := call.tool.vouches
	not "untrusted_input" in object.get(input.call, "labels", [])
}

# By whether the value is a link, and then by hop. Trusted arguments never go unchecked, and delegating never
# loosens the check of an agent that may call the tool.
_terms := {true: _declared, false: object.union({0: {}}, _declared)} if {
	not _declared[0]
	call.reading.trusted
	not _is_left_to_sub_agents
} else := {true: _declared, false: _declared}

_declared[index] := chain.compiled.agents[hop.agent].provenance if some index, hop in input.chain

_is_left_to_sub_agents if {
	first := min(object.keys(_declared))
	every name in array.slice(chain.names, 0, first) {
		input.call.tool in chain.compiled.agents[name].reserves
	}
}

_source(given, value) := "request" if {
	value.in_request
	given[value.kind].from_request
} else := "allow" if {
	value.is_plain
	regex.match(given[value.kind].allow.regex, value.text)
} else := min(usable) if {
	usable := {index | some index, voucher in value.vouchers; voucher.class in {"", call.profile.class}}
	count(usable) > 0
} else := "nothing"

_told(by_hop) := "nothing" if {
	"nothing" in by_hop
} else := by_hop[min(object.keys(by_hop))]
