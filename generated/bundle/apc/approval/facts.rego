package apc.approval

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.checks
import data.apc.records

# The finding, and a hash of the facts and records that it read. The salt keeps a small one from being guessed.
_with_facts(found, facts) := array.concat(_identity(found), [hash]) if {
	ids := {id | some check in _checks_behind(found); some id in _conditions_of(check)}
	read := [[path, _fact_at(facts, path)] | some path in sort(_fact_paths(ids))]
	values := array.concat(read, sort(records.read_by(ids)))
	count(values) > 0
	hash := crypto.hmac.sha256(json.marshal(values), object.get(input.call, "salt", ""))
} else := _identity(found)

_fact_paths(ids) := {array.slice(read, 1, count(read)) |
	some id in ids
	some read in chain.compiled.conditions[id].reads
	read[0] == "facts"
}

_checks_behind(found) := [check |
	some [_, check] in checks.failures
	check.policy == found.policy
	chain.compiled.findings[check.finding].code == found.code
	chain.compiled.findings[check.finding].entry == found.entry
]

_conditions_of(check) := union({
	{id | id := check.test.condition},
	{id | id := check.test.tally.max_by},
	{id | id := check.unless[_][_].condition},
	{case.when | check.rests_on_case; some case in call.tool.cases},
})

# A null step is each item of a list. What lies on the way counts by its type, so that a new item is a change.
_fact_at(facts, path) := object.get(facts, path, null) if {
	not null in path
} else := {[place, _as_read(value, count(place) == count(path))] |
	walk(facts, [place, value])
	_leads_along(place, path)
}

_leads_along(place, path) if [_as_step(key) | some key in place] == array.slice(path, 0, count(place))

_as_read(value, true) := value

_as_read(value, false) := type_name(value)

default _as_step(_) := null

_as_step(key) := key if is_string(key)
