package apc

import rego.v1

import data.apc.chain

# METADATA
# description: |
#   How to read the arguments of each tool, for each agent in input.chain, the caller's `returns`, and what to
#   count and measure. The digest comes in the same answer, so that a gateway never reads by one policy and
#   decides by another.
# entrypoint: true
description := {
	"digest": _digest,
	"agents": _readings_by_hop,
	"returns": [chain.caller.returns | chain.caller.returns],
	"guards": [_guard_rails | _guard_rails],
}

_digest := input.digest if {
	chain.is_under(input.digest)
} else := chain.root.digest

_readings_by_hop := [_readings(agent) | some agent in chain.names]

_readings(agent) := {name: chain.compiled.readings[tool.reading] |
	some name, tool in chain.compiled.agents[agent].tools
}

_guard_rails := {
	"limits": limits,
	"lifetime": sort(lifetime),
	"egress": count(_checks_of("hosts_match")) > 0,
	"style": sort(style),
	"kinds": sort(kinds),
	"patterns": patterns,
	"acting": sort(acting),
} if {
	count([name | some name in chain.names; chain.compiled.agents[name].has_guard_rails]) > 0
	limits := {name: _limits_on(name) | some name, _ in chain.caller.tools}
	lifetime := {check.test.agent | some check in _checks_of("lifetime_fits")}
	style := {check.policy | some check in _checks_of("style_fits")}
	kinds := {kind.content | some kind in _content}
	patterns := {kind.content: kind.pattern | some kind in _content}
	acting := {name | some name, tool in chain.caller.tools; _may_act(tool)}
}

_content contains kind if {
	some name in chain.in_force
	some kind in chain.compiled.policies[name].content
}

_checks_of(kind) := {check | some key in _keys; check := chain.compiled.checks[key]; check.test.kind == kind}

_keys contains key if {
	some tool in _tools
	some table in chain.tables_of(tool)
	some key in table.checks
}

_keys contains key if {
	some tool in _tools
	some key in tool.advisories
}

_tools contains tool if {
	some name in chain.names
	some tool in chain.compiled.agents[name].tools
}

_limits_on(tool) := [object.union(tally, {"agents": sort(agents)}) |
	bound := {[agent, tally] |
		some agent in chain.names
		some table in chain.tables_of(chain.compiled.agents[agent].tools[tool])
		some tally in table.counts
	}

	some tally in {tally | some [_, tally] in bound}
	agents := {agent | some [agent, other] in bound; other == tally}
]

_may_act(tool) if {
	some table in chain.tables_of(tool)
	"state_change_or_egress" in chain.compiled.profiles[table.profile].properties
}

_may_act(_) if {
	some name in chain.names
	some key in chain.compiled.agents[name].risks
	"state_change_or_egress" in chain.compiled.risks[key].adds.properties
}
