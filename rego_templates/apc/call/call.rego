# METADATA
# description: What this call is, once its tool's cases and the risks of its resources are applied.
package apc.call

import rego.v1

import data.apc.chain
import data.apc.finding
import data.apc.monitor
import data.apc.outcomes
import data.apc.patterns

# Each agent of the chain has its own limits on the tool, but the compiler makes sure that their facts agree.
tool := chain.caller.tools[input.call.tool]

reading := chain.compiled.readings[tool.reading]

# The first that applies is the only reason given.
stop := finding.deny(agent.origin, "unknown_tool", sprintf("%s does not list this tool", [agent.name]), {}) if {
	agent := chain.compiled.agents[_agents_without_tool[0]]
} else := reserved if {
	not monitor.is_on(reserved.policy)
} else := finding.deny(tool.pin.origin, "tool_changed", message, {"pin": tool.pin.sha256}) if {
	pin := tool.pin.sha256
	not input.call.definition in {pin, ""}
	message := sprintf("%s is not the tool that was pinned", [input.call.tool])
} else := finding.deny(tool.origin, "invalid_arguments", input.call.problem, {}) if {
	input.call.valid == false
} else := finding.deny(_case.origin, "invalid_arguments", _undetermined, outcomes.detail(_case)) if {
	outcomes.of(_case.when) != true
}

reserved := finding.deny(origin, "delegate_only", message, {}) if {
	origin := tool.delegate_only
	message := sprintf("only the sub-agents of %s may call %s", [chain.caller.name, input.call.tool])
}

class := _kind.class

properties := {name | some name in _weighed.properties}

sensitivity := _weighed.sensitivity

blast := _weighed.blast

default irreversible := false

irreversible if {
	some name in chain.in_force
	listed_as_irreversible(chain.policy[name].irreversible)
}

profile := {
	"class": class,
	"properties": _weighed.properties,
	"sensitivity": _levels[sensitivity],
	"domains": tool.domains,
	"blast": blast,
	"cost": tool.cost,
	"irreversible": irreversible,
	"basis": _basis,
	"risks": _weighed.risks,
}

default _basis := {}

_basis := reading.basis

# What its tool and this policy take the call for, and each higher level that another policy or a label gives it.
sensitivities_for(policy) := [_levels[level] | some level in sort(levels)] if {
	levels := _from_its_own_up(_sensitivity_by_source, policy)
}

sources_of(name) := {source | some source, parts in _by_source; name in parts[_].properties}

listed_as_irreversible(globs) if not patterns.misses(globs, input.call.tool)

# A call without resources could touch anything, unless its tool says that it touches none.
within(permitted) if {
	input.call.resources[0]
	patterns.unmatched(permitted, input.call.resources) == []
} else if {
	tool.touches_nothing
}

_agents_without_tool := [agent |
	some agent in chain.names
	not chain.compiled.agents[agent].tools[input.call.tool].class
]

# The first case that is not plainly false either applies or, if undetermined, stops the call.
_case := [case | some case in cases; outcomes.of(case.when) != false][0] if cases := tool.cases

_undetermined := "a value that decides what kind of call this is was missing or of the wrong type"

_kind := _case if {
	_case
} else := tool

_levels := ["public", "internal", "confidential", "restricted"]

_weighed := {"properties": names, "sensitivity": level, "blast": total, "risks": risks} if {
	_has_added
	sources := [part | some parts in _by_source; some part in parts]
	names := sort({name | some source in sources; some name in source.properties})
	level := max([source.sensitivity | some source in sources])
	total := tool.blast + sum([max(blasts) | some blasts in _blasts])
	risks := sort({object.remove(risk, ["regex"]) | some [_, risk] in _risks})
} else := {"properties": _kind.properties, "sensitivity": _kind.sensitivity, "blast": tool.blast, "risks": []}

_has_added if input.call.labels[0]

_has_added if count(_risks) > 0

_from_its_own_up(by_source, policy) := {level | some level in by_source; level >= own} if {
	own := max({level | some source, level in by_source; source in {"tool", policy}})
}

_sensitivity_by_source[source] := max({part.sensitivity | some part in parts}) if some source, parts in _by_source

# What gives the call its properties and sensitivity: its tool, stored labels, and each policy's `resources`.
_by_source.tool contains object.filter(_kind, ["properties", "sensitivity"])

_by_source[risk.origin.policy] contains risk if some [_, risk] in _risks

# What an earlier writer held counts as a property of the resource, with the default sensitivity.
_by_source.labels contains {"properties": [label], "sensitivity": level} if {
	some label in input.call.labels
	level := {"untrusted_input": 0, "sensitive_data": 2}[label]
}

_blasts[resource] contains risk.blast if some [resource, risk] in _risks

_risks contains [resource, risk] if {
	some name in chain.in_force
	some risk in chain.policy[name].risks
	some resource in patterns.hits(risk, input.call.resources)
}
