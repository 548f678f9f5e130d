package apc

import rego.v1

import data.apc.chain
import data.apc.guards

# METADATA
# description: |
#   How to read the arguments of each tool, for each agent in input.chain, and the caller's
#   `returns`, if any. The digest comes in the same answer,
#   so that a gateway never reads by one policy and decides by another.
# entrypoint: true
description := {
	"digest": chain.digest,
	"agents": _readings_by_hop,
	"returns": [chain.caller.returns.schema | chain.caller.returns],
	"guards": [guards.description | guards.description],
}

_readings_by_hop := [_readings(agent) | some agent in chain.names]

_readings(agent) := {name: chain.compiled.readings[tool.reading] |
	some name, tool in chain.compiled.agents[agent].tools
}
