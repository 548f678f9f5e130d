package apc.approval

import rego.v1

import data.apc.chain

# A hash of all that a request rests on: its tool, the terms of review, and the checks behind the findings shown.
basis(names, tool, shown) := crypto.sha256(json.marshal([meanings, reviews, checks, vouching, intents])) if {
	agents := [agent | some name in names; agent := chain.compiled.agents[name]]
	found := {array.slice(each, 0, 3) | some each in shown}
	meanings := [listing.meaning | some agent in agents; listing := agent.tools[tool]]
	reviews := {[name, terms] | some agent in agents; some name in agent.policies; terms := _terms(name); terms != {}}
	checks := {object.filter(check, ["policy", "test", "unless"]) |
		some agent in agents
		some check in _checks_of(agent.tools[tool])
		[check.policy, chain.compiled.findings[check.finding].code, chain.compiled.findings[check.finding].entry] in found
	}
	vouching := [agent.provenance | some [_, "provenance", _] in found; some agent in agents]
	intents := [each.terms | some [_, "intent", _] in found; each := agents[0].intents[input.intent.name]]
}

_checks_of(tool) := [check |
	some listed in array.concat(
		[table.checks | some table in chain.tables_of(tool)],
		[object.get(tool, "advisories", [])],
	)
	some key in listed
	check := chain.compiled.checks[key]
]
