package apc.routine

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.intent
import data.apc.outcomes
import data.apc.patterns
import data.apc.selectors
import data.apc.shape

# The compiler gives each term as its kind and what it is about. A kind that is unknown here is never met.
_meets("not_after", about) if not about in input.state.classes

_meets("short_of", about) if input.state.cursors[about.key] < about.last

_meets("true", about) if outcomes.of(about) == true

_meets("false", about) if outcomes.of(about) == false

_meets("pinned", about) if input.call.definition in {about, ""}

_meets("avoids", about) if patterns.hits({"regex": about}, input.call.resources) == []

_meets("within", about) if call.within({"regex": about})

_meets("spared_by", about) if selectors.spares(about)

# The usual case is written out: a named intent that lists its resources.
_is_intended(given, root, class, resources) if {
	given.kind == "named"
	named := chain.compiled.agents[root].intents[given.name]
	resources[0]
	every resource in resources {
		regex.match(named.actions[class].regex, resource)
		regex.match(named.deny.regex, resource) == false
	}
} else if {
	given.kind == "none"
} else if {
	_is_otherwise_intended
}

_is_otherwise_intended if {
	shape.in_session
	_is_within(intent.current.actions[call.class])
	patterns.hits(intent.current.deny, input.call.resources) == []
}

_is_within(permitted) if permitted.limited == false

_is_within(permitted) if call.within(permitted)
