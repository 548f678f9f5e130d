# METADATA
# description: Which values of this call are vouched for. The gateway says where it found each, and no more.
package apc.provenance

import rego.v1

import data.apc.call
import data.apc.chain

# By hop: what vouches for each kind of value, besides results and reviewers.
terms[hop] := kinds if some hop, kinds in _declared

# Trusted arguments never go unchecked, and delegating never loosens the check of an agent that may call the tool.
terms[0] := {} if {
	call.reading.trusted
	not _declared[0]
	not _is_left_to_sub_agents
}

# Each is a hop, and the index of a value that nothing vouches for on that hop's terms.
doubts contains [hop, index] if {
	some index, value in input.call.values
	some hop, _ in terms
	_is_checked_at(hop, value)
	_source(terms[hop], value) == "nothing"
}

doubted contains index if some [_, index] in doubts

# What vouched() comes to for the chain, and on the terms of each hop alone.
default vouched := {false}

vouched := {count(doubts) == 0} | {true | some hop, _ in terms; not hop in doubting} if {
	call.reading.trusted
	input.call.values[_].is_link == false
	doubting := {hop | some [hop, _] in doubts}
}

profile["sources"] := [_told(index, value) | some index, value in input.call.values] if input.call.values[0]

# A result that was stored under an injection vouches for nothing.
profile["vouches"] := vouches if {
	vouches := call.tool.vouches
	not "untrusted_input" in object.get(input.call, "labels", [])
}

_declared[hop] := chain.compiled.agents[name].provenance if some hop, name in chain.names

_is_left_to_sub_agents if {
	first := min(object.keys(_declared))
	every name in array.slice(chain.names, 0, first) {
		input.call.tool in chain.compiled.agents[name].reserves
	}
}

_is_checked_at(hop, _) if _declared[hop]

_is_checked_at(_, value) if value.is_link == false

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

_told(index, value) := "nothing" if {
	index in doubted
} else := _source(terms[min({hop | some hop, _ in terms; _is_checked_at(hop, value)})], value)
