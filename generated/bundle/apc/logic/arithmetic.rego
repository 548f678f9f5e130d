# OPA's own arithmetic rounds, so this works on a number's whole part and its millionths.
# A number is exact if it is whole and at most 9e15 in size, or has at most six places and is below 1e12.
package apc.logic

import rego.v1

default number(_) := null

number(value) := value if is_number(value)

add(left, right) := sum_of([left, right])

default subtract(_, _) := null

subtract(left, right) := _joined(one[0] - other[0], one[1] - other[1]) if {
	one := parts(left)
	other := parts(right)
}

default multiply(_, _) := null

multiply(left, right) := _joined(whole * other_whole, millionths) if {
	[whole, fraction] := parts(left)
	[other_whole, other_fraction] := parts(right)
	(fraction * other_fraction) % 1000000 == 0
	millionths := sum([whole * other_fraction, fraction * other_whole, (fraction * other_fraction) / 1000000])
}

default sum_of(_) := null

sum_of(values) := _joined(sum(wholes), sum([each[1] | some each in halves])) if {
	halves := [parts(value) | some value in values]
	count(halves) == count(values)
	wholes := [each[0] | some each in halves]
	sum([abs(whole) | some whole in wholes]) <= 9000000000000000000
}

absolute(value) := choose(less(value, 0), subtract(0, value), value)

least(left, right) := choose(less(right, left), right, left)

greatest(left, right) := choose(less(left, right), right, left)

# Undefined for a number that is not exact.
parts(value) := [floor(value), 0] if {
	_is_whole(value)
	abs(floor(value)) <= 9000000000000000
} else := [whole, millionths - (whole * 1000000)] if {
	abs(value) < 1000000000000
	millionths := round(value * 1000000)
	same(millionths / 1000000, value)
	whole := floor(value)
}

_is_whole(value) if same(floor(value), value)

_joined(whole, millionths) := result if {
	abs(millionths) <= 9000000000000000000
	millionths % 1000000 == 0
	result := whole + (millionths / 1000000)
	abs(result) <= 9000000000000000
} else := total / 1000000 if {
	abs(whole) <= 9000000000000
	abs(millionths) <= 9000000000000000000
	total := sum([whole * 1000000, millionths])
	abs(total) < 1000000000000000000
}
