# METADATA
# description: The intent that the host gave at opening, if it gave one.
package apc.intent

import rego.v1

import data.apc.chain

terms := _named.terms if input.intent.kind == "named"

terms := input.intent if input.intent.kind == "inline"

checks := [] if input.intent.kind == "none"

checks := _named.checks if input.intent.kind == "named"

checks := chain.compiled.inline_intents[input.intent.mode] if input.intent.kind == "inline"

exists if is_array(checks)

_named := chain.compiled.agents[input.agent].intents[input.intent.name] if {
	input.action == "open"
} else := chain.root.intents[input.intent.name]
