# METADATA
# description: |
#   The operators of manifest conditions. Each is total, and gives null for "undetermined":
#   a missing value, a wrong type, or a result that depends on one.
package apc.logic

import rego.v1

import data.apc.chain

argument(path) := object.get(input.call.args, path, null)

context(path) := object.get(input.context, path, null)

fact(path) := object.get(input.call.facts, path, null)

# Constants, and text that is long or not plain ASCII, stay in data.
text(id) := chain.compiled.texts[id]

default field(_, _) := null

field(value, path) := object.get(value, path, null) if is_object(value)

default index(_, _) := null

index(value, key) := value[key] if {
	is_object(value)
	is_string(key)
}

index(value, key) := value[((floor(key) % size) + size) % size] if {
	is_array(value)
	_is_whole(key)
	size := count(value)
	floor(key) < size
	floor(key) + size >= 0
}

default can_index(_, _) := null

can_index(value, key) if {
	is_object(value)
	is_string(key)
}

can_index(value, key) if {
	is_array(value)
	_is_whole(key)
}

default zip(_, _) := null

zip(lefts, rights) := [{"left": left, "right": rights[place]} | some place, left in lefts] if {
	is_array(lefts)
	is_array(rights)
	count(lefts) == count(rights)
}

default choose(_, _, _) := null

choose(true, value, _) := value

choose(false, _, value) := value

default items(_) := []

items(values) := values if is_array(values)

default has(_) := false

has(value) if value != null

default truth(_) := null

truth(value) := value if is_boolean(value)

default length(_) := null

length(value) := count(value) if type_name(value) in {"string", "array"}

default lowercase(_) := null

lowercase(value) := lower(value) if is_string(value)

default matches(_, _) := null

matches(value, pattern) := regex.match(pattern, value) if is_string(value)

default same(_, _) := null

same(left, right) := {-1: false, 0: true, 1: false}[_order(left, right)]

same(left, right) := _identical(left, right) if {
	type_name(left) in {"string", "boolean"}
	type_name(left) == type_name(right)
}

default less(_, _) := null

less(left, right) := {-1: true, 0: false, 1: false}[_order(left, right)]

default at_most(_, _) := null

at_most(left, right) := {-1: true, 0: true, 1: false}[_order(left, right)]

default member(_, _) := null

# This is any(value == other for other in values), without a step of the evaluator for each item.
member(value, values) if {
	is_array(values)
	_is_among(value, values)
} else := false if {
	is_array(values)
	_compares_with_all(value, sort(values))
}

default negate(_) := null

negate(true) := false

negate(false) := true

all_of(values) := _settle(values, false)

any_of(values) := _settle(values, true)

# all(...) and any(...) are undetermined over anything but a list.
default over(_, _) := null

over(values, result) := result if is_array(values)

# One decisive value settles the result, whatever the others are.
_settle(values, decisive) := decisive if {
	decisive in values
} else := negate(decisive) if {
	every value in values {
		is_boolean(value)
	}
} else := null

_is_among(value, values) if {
	type_name(value) in {"string", "boolean"}
	value in values
}

_is_among(value, values) if {
	is_number(value)
	value in values
	some other in values
	other == value
	same(value, other)
}

_compares_with_all(value, []) if value != null

# Sorting groups values by type, so the two ends speak for the rest.
_compares_with_all(value, sorted) if {
	is_boolean(same(value, sorted[0]))
	type_name(sorted[count(sorted) - 1]) == type_name(value)
}

default _identical(_, _) := false

_identical(value, value) := true

# OPA 1.17 takes 10.0 and 1 to be equal, so a tie is confirmed by subtraction.
_order(left, right) := _compare(left, right) if {
	is_number(left)
	is_number(right)
	left != right
} else := _compare(left - right, 0) if {
	is_number(left)
	is_number(right)
}

_compare(left, right) := -1 if {
	left < right
} else := 1 if {
	left > right
} else := 0
