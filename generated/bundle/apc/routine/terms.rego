package apc.routine

import rego.v1

import data.apc.call
import data.apc.intent
import data.apc.outcomes
import data.apc.patterns
import data.apc.selectors

# `about` is a class, a sequence, a condition, a pin, a pattern or a rule, by the kind of term.
_meets("not_after", about) if not about in input.state.classes

_meets("short_of", about) if input.state.cursors[about.key] < about.last

_meets("true", about) if outcomes.of(about) == true

_meets("false", about) if outcomes.of(about) == false

_meets("pinned", about) if input.call.definition in {about, ""}

_meets("avoids", about) if patterns.hits({"regex": about}, input.call.resources) == []

_meets("within", about) if call.within({"regex": about})

_meets("spared_by", about) if selectors.spares(about)

_is_intended(class, resources) if {
	current := intent.current
	permitted := current.actions[class]
	resources[0]
	every resource in resources {
		regex.match(permitted.regex, resource)
		regex.match(current.deny.regex, resource) == false
	}
} else if {
	input.intent.kind == "none"
} else if {
	current := intent.current
	current.actions[class].limited == false
	patterns.hits(current.deny, resources) == []
}
