package apc.shape

import rego.v1

import data.apc.chain
import data.apc.guards

# Limits and lifetime spend are not here, since they raise their findings unless the call is shown to fit.
fits_guards if {
	not chain.root.guarded
} else if {
	every rails in guards.by_policy {
		_has_hosts_for(rails)
		_has_content_for(rails)
		_has_texts_for(rails)
	}
}

_callers_reading := chain.compiled.readings[chain.caller.tools[input.call.tool].reading]

_takes_text if _callers_reading.texts

_has_hosts_for(rails) if not rails.egress

_has_hosts_for(_) if {
	not _takes_text
	not _callers_reading.urls
}

_has_hosts_for(_) if _is_texts(input.call.hosts)

_has_content_for(rails) if not rails.content

_has_content_for(_) if {
	is_array(input.call.content)
	every found in input.call.content {
		_is_texts([found.kind, found.field])
	}
}

_has_texts_for(rails) if count({1 | rails.style.bounds[_]}) == 0

_has_texts_for(_) if not _takes_text

_has_texts_for(rails) if {
	call := input.call
	_is_count(call.style_denials[rails.style.origin.policy])
	is_array(call.texts)
	every text in call.texts {
		_is_measured(text, object.keys(rails.style.bounds))
	}
}

_is_measured(text, metrics) if {
	is_string(text.argument)
	_is_count(text.words)
	every metric in metrics {
		every key in ["value", "lowest_in", "highest_in"] {
			_is_count(text.metrics[metric][key])
		}
	}
}

_denials_are_counted if {
	not chain.root.guarded
} else if {
	count({1 | guards.by_policy[_].denials}) == 0
} else if {
	every hop in input.chain {
		_is_count(hop.denials)
	}
}
