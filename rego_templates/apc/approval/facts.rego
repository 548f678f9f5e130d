package apc.approval

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.patterns

# The finding, and a hash of the facts that it read. The salt keeps a small fact from being guessed from its hash.
_with_facts(found, facts) := array.concat(_identity(found), [hash]) if {
	paths := _fact_paths(found)
	count(paths) > 0
	values := [[path, _fact_at(facts, path)] | some path in sort(paths)]
	hash := crypto.hmac.sha256(json.marshal(values), object.get(input.call, "salt", ""))
} else := _identity(found)

_fact_paths(found) := {array.slice(read, 1, count(read)) |
	some id in (_own_conditions(found) | _deciding_cases(found))
	some read in chain.compiled.conditions[id].reads
	read[0] == "facts"
}

default _own_conditions(_) := set()

_own_conditions(found) := {rule.when | some rule in _rules(found)} if found.code == "rule"

_own_conditions(found) := {exemption.when |
	some exemption in chain.policy[found.policy].rule_of_two.exempt
	not patterns.misses(object.get(exemption, "tools", {}), input.call.tool)
	call.class in object.get(exemption, "classes", [call.class])
} if {
	found.code == "rule_of_two"
}

_rules(found) := [rule | some rule in chain.policy[found.policy].rules; rule.origin.entry == found.entry]

default _deciding_cases(_) := set()

_deciding_cases(found) := {case.when | some case in call.tool.cases} if _rests_on_the_case(found)

_rests_on_the_case(found) if {
	found.code in {"content", "intent", "limit", "prohibited_pair", "prohibited_sequence", "rule_of_two"}
}

_rests_on_the_case(found) if _rules(found)[_].classes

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
