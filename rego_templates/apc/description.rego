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
	"digest": chain.digest,
	"agents": _readings_by_hop,
	"returns": [schema | schema := chain.caller.returns],
	"guards": [described | described := _guard_rails],
}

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
	chain.compiled.agents[chain.names[_]].has_guard_rails
	limits := {name: _limits_on(name) | some name, _ in chain.caller.tools}
	lifetime := {check.test.agent | some check in _checks_of("lifetime_fits")}
	style := {check.finding.policy | some check in _checks_of("style_fits")}
	kinds := {check.test.content | some check in _checks_of("lacks_content")}
	patterns := {check.test.content: check.test.pattern | some check in _checks_of("lacks_content")}
	acting := {name | some name, tool in chain.caller.tools; _may_act(tool)}
}

_checks_of(kind) := {check | some key in _keys; check := chain.compiled.checks[key]; check.test.kind == kind}

_keys contains key if some key in chain.compiled.agents[chain.names[_]].tools[_].advisories

_keys contains key if {
	some tool in chain.compiled.agents[chain.names[_]].tools
	some table in chain.tables_of(tool)
	some key in table.checks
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
	some key in chain.compiled.agents[chain.names[_]].risks
	"state_change_or_egress" in chain.compiled.risks[key].adds.properties
}
