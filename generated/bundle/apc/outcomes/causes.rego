package apc.outcomes

import rego.v1

import data.apc.logic

# Why a condition is undetermined. A type is the cause if it would not be once the mistyped values were let pass.
cause(id) := "limit" if {
	is_past_a_limit(id)
} else := "type" if {
	some forced in [true, false]
	_with_any_type(id, forced) != null
} else := "missing"

# Each operator takes a mistyped value here, and comes to `guess` or to nought.
_with_any_type(id, forced) := result if {
	result := of(id) with guess as forced # regal ignore:with-outside-test-context,external-reference
		with logic.same as _same # regal ignore:with-outside-test-context,external-reference
		with logic.less as _less # regal ignore:with-outside-test-context,external-reference
		with logic.at_most as _at_most # regal ignore:with-outside-test-context,external-reference
		with logic.member as _member # regal ignore:with-outside-test-context,external-reference
		with logic.matches as _matches # regal ignore:with-outside-test-context,external-reference
		with logic.truth as _truth # regal ignore:with-outside-test-context,external-reference
		with logic.over as _over # regal ignore:with-outside-test-context,external-reference
		with logic.parts as _parts # regal ignore:with-outside-test-context,external-reference
		with logic.instant as _instant # regal ignore:with-outside-test-context,external-reference
		with logic.length as _length # regal ignore:with-outside-test-context,external-reference
		with logic.number as _number # regal ignore:with-outside-test-context,external-reference
		with logic.lowercase as _lowercase # regal ignore:with-outside-test-context,external-reference
		with logic.can_index as _can_index # regal ignore:with-outside-test-context,external-reference
		with logic.if_keys as _if_keys # regal ignore:with-outside-test-context,external-reference
}

guess := true

_or(result, operands, otherwise) := otherwise if {
	result == null
	not null in operands
} else := result

_same(left, right) := _or(logic.same(left, right), [left, right], guess)

_less(left, right) := _or(logic.less(left, right), [left, right], guess)

_at_most(left, right) := _or(logic.at_most(left, right), [left, right], guess)

_member(value, values) := _or(logic.member(value, values), [value, values], guess)

_matches(value, pattern) := _or(logic.matches(value, pattern), [value], guess)

_truth(value) := _or(logic.truth(value), [value], guess)

default _over(_, _) := null

_over(values, result) := result if values != null

_parts(value) := found if {
	found := logic.parts(value)
} else := [0, 0] if {
	not type_name(value) in {"null", "number"}
}

_instant(value) := _or(logic.instant(value), [value], 0)

_length(value) := _or(logic.length(value), [value], 0)

_number(value) := _or(logic.number(value), [value], 0)

_lowercase(value) := _or(logic.lowercase(value), [value], "")

_if_keys(key, result) := _or(logic.if_keys(key, result), key, guess)

_can_index(value, key) := _or(logic.can_index(value, key), [value, key], true)

# Whether the condition would come out as it does, even if what `has` misses were there.
is_settled(id) if {
	of(id) != null
	of(id) != null with logic.has as _has_or_open # regal ignore:with-outside-test-context,external-reference
}

default _has_or_open(_) := null

_has_or_open(value) if value != null
