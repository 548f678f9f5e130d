package apc.atoms

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent
import data.apc.patterns

holds("class_is_intended", _, _) if intent.terms.actions[call.profile.class]

holds("resources_are_intended", _, _) if {
	permitted := intent.terms.actions[call.profile.class]
	_is_covered_by(permitted)
} else if {
	not intent.terms.actions[call.profile.class]
}

holds("avoids_denied_resources", _, _) if _avoids(intent.terms.deny.regex)

holds("intent_among", atom, _) if {
	input.chain[0].agent == atom.agent
	input.intent.kind == "named"
	input.intent.name in atom.names
}

holds("intent_exists", _, _) if intent.exists

holds("intent_is_enforced", _, _) if intent.terms.mode in {"strict", "require_approval"}

holds("intent_is_required", _, _) if chain.compiled.agents[chain.names[_]].requires_intent

witnesses("class_is_intended", _, _) := [{"class": call.profile.class}]

witnesses("resources_are_intended", _, _) := [{
	"class": call.profile.class,
	"resources": patterns.unmatched(intent.terms.actions[call.profile.class].regex, input.call.resources),
}]

witnesses("avoids_denied_resources", _, _) := [{"resources": hits}] if {
	hits := patterns.hits(intent.terms.deny.regex, input.call.resources)
}

witnesses("intent_exists", _, _) := [{"name": input.intent.name}]

_is_covered_by(permitted) if {
	_is_within(permitted.regex)
} else if {
	permitted.limited == false
} else if {
	call.tool.touches_nothing
}
