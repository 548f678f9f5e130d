package apc.shape

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent

# The chain, the intent and the cursors are ones that this policy could have produced.
fits_policy if {
	intent.checks
	count(input.state.cursors) == chain.root.sequence_count
	sequences := chain.compiled.sequences
	[key | some key, cursor in input.state.cursors; not sequences[key][cursor]] == []
	not _has_a_stray_hop
}

_has_a_stray_hop if {
	input.chain[1]
	some index, hop in input.chain
	not _may_start(input.chain[index - 1], hop)
}

_has_a_stray_hop if {
	chain.root.marks_hops
	some hop in input.chain
	not hop.properties
}

_has_a_stray_hop if {
	some hop in input.chain
	not hop.denials

	# Last, since it walks the chain and nearly every gateway sends the count.
	# regal ignore:non-loop-expression
	chain.counts_denials
}

# What a gateway looks up or measures is needed only where a table reads it, so a simple gateway serves simple policies.
fits_tool if [need | some listing in call.listings; some need in listing.needs; not _has(need)] == []

_may_start(hop, callee) if callee.agent in chain.compiled.callees[hop.agent]

_has(need) if {
	need == "definition"
	is_string(input.call.definition)
}

_has(need) if {
	need == "records"
	is_object(input.call.records)
	every answer in input.call.records {
		is_array(answer.found)
		_is_count(answer.count)
		every record in answer.found {
			_is_count(record.at)
		}
	}
}

_has(need) if {
	need == "labels"
	_is_properties(input.call.labels)
}

_has(need) if {
	need == "hosts"
	_is_texts(input.call.hosts)
}

_has(need) if {
	need == "values"
	is_array(input.call.values)
	every value in input.call.values {
		is_string(concat(value.argument, [value.kind, value.text]))
		{value.is_link, value.is_plain, value.in_request} - {true, false} == set()
		is_array(value.vouchers)
	}
}

_has(need) if {
	need == "content"
	is_array(input.call.content)
	every found in input.call.content {
		_is_texts([found.kind, found.field])
	}
}

_has(need) if {
	need == "texts"
	_has_texts
}

_has_texts if {
	is_array(input.call.texts)
	every check in _style_checks {
		_is_count(input.call.style_denials[check.policy])
		every text in input.call.texts {
			is_string(text.argument)
			measured := text.metrics[check.test.metric]
			_are_counts([text.words, measured.value, measured.lowest_in, measured.highest_in])
		}
	}
}

_style_checks contains check if {
	check := chain.compiled.checks[call.listings[_].advisories[_]]
	check.test.kind == "style_fits"
}
