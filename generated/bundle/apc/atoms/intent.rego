package apc.atoms

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent
import data.apc.patterns

# regal ignore:argument-always-wildcard
holds(kind, _, _) if {
	kind == "class_is_intended"
	_permitted
}

holds(kind, _, _) if {
	kind == "call_is_intended"
	_input.call.resources[0]
	every text in _input.call.resources {
		regex.match(_permitted.regex, text)
	}
}

holds(kind, _, _) if {
	kind == "call_is_intended"
	_permitted.limited == false
}

holds(kind, _, _) if {
	kind == "call_is_intended"
	_permitted
	call.tool.touches_nothing
}

holds(kind, _, _) if {
	kind == "avoids_denied_resources"
	every text in _input.call.resources {
		regex.match(intent.terms.deny.regex, text) == false
	}
}

holds(kind, atom, _) if {
	kind == "intent_among"
	_input.chain[0].agent == atom.agent
	_input.intent.kind == "named"
	_input.intent.name in atom.names
}

holds(kind, _, _) if {
	kind == "intent_exists"
	intent.exists
}

holds(kind, _, _) if {
	kind == "intent_is_enforced"
	intent.terms.mode in {"strict", "require_approval"}
}

holds(kind, _, _) if {
	kind == "intent_is_not_inline"
	_input.intent.kind in {"none", "named"}
}

holds(kind, _, _) if {
	kind == "intent_is_required"
	some name in chain.names
	chain.compiled.agents[name].requires_intent
}

witnesses("call_is_intended", _, _) := [{"class": call.profile.class, "resources": _outside}]

# regal ignore:argument-always-wildcard
witnesses("avoids_denied_resources", _, _) := [{"resources": hits}] if {
	hits := patterns.hits(intent.terms.deny.regex, _input.call.resources)
}

witnesses("intent_exists", _, _) := [{"name": _input.intent.name}]

_permitted := intent.terms.actions[call.profile.class]

default _outside := []

_outside := patterns.unmatched(_permitted.regex, _input.call.resources)
