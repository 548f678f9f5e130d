package apc.shape

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent

# The chain, the intent and the cursors are ones that this policy could have produced.
fits_policy if {
	intent.exists
	count(input.state.cursors) == chain.root.sequence_count
	sequences := chain.compiled.sequences
	[key | some key, cursor in input.state.cursors; not sequences[key][cursor]] == []
	every index, hop in input.chain {
		_was_started(index, hop.agent)
		_is_marked(hop)
		_has_denials(hop)
	}
}

# What a gateway looks up or measures is needed only where a table reads it, so a simple gateway serves simple policies.
fits_tool if {
	every need in {need | some listing in call.listings; some need in listing.needs} {
		_has(need)
	}
}

_was_started(0, _) := true

_was_started(index, agent) if agent in chain.compiled.callees[input.chain[index - 1].agent]

_is_marked(hop) if {
	_is_properties(hop.properties)
} else if {
	not "properties" in object.keys(hop)
	not chain.root.marks_hops
}

_has_denials(hop) if {
	_is_count(hop.denials)
} else if {
	not chain.counts_denials
}

_has("definition") if is_string(input.call.definition)

_has("labels") if _is_properties(input.call.labels)

_has("hosts") if _is_texts(input.call.hosts)

_has("values") if {
	is_array(input.call.values)
	every value in input.call.values {
		_is_texts([value.argument, value.kind, value.text])
		is_boolean(value.is_link)
		is_boolean(value.is_plain)
		is_boolean(value.in_request)
		is_array(value.vouchers)
	}
}

_has("content") if {
	is_array(input.call.content)
	every found in input.call.content {
		_is_texts([found.kind, found.field])
	}
}

_has("texts") if {
	is_array(input.call.texts)
	every check in _style_checks {
		_is_count(input.call.style_denials[check.finding.policy])
		every text in input.call.texts {
			measured := text.metrics[check.test.metric]
			is_string(text.argument)
			_are_counts([text.words, measured.value, measured.lowest_in, measured.highest_in])
		}
	}
}

_style_checks contains check if {
	check := chain.compiled.checks[call.listings[_].advisories[_]]
	check.test.kind == "style_fits"
}
