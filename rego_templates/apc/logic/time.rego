# Times are seconds since the epoch, to the microsecond.
package apc.logic

import rego.v1

now := input.now / 1000000

default age(_) := null

age(record) := max([input.now - record.at, 0]) / 1000000

default instant(_) := null

# OPA reads only the years 1678 to 2262, so the date is moved there by whole cycles of the calendar.
instant(value) := add(time.parse_rfc3339_ns(moved) / 1000000000, cycles * 12622780800) if {
	[_, year, month, day, hour, minute, second, fraction, hours, minutes] := regex.find_all_string_submatch_n(
		_iso,
		value,
		1,
	)[0]
	since := to_number(concat("", ["1", year])) - 11800

	# OPA's floor takes -0.5 to 0.
	cycles := floor((since + 2000) / 400) - 5
	moved := sprintf("%d-%s-%sT%s:%s:%s.%s%s:%s", [
		(since - (cycles * 400)) + 1800, month, day, _or(hour, "00"), _or(minute, "00"), _or(second, "00"),
		_or(fraction, "0"), _or(hours, "+00"), _or(minutes, "00"),
	])
}

_iso := concat("", [
	`\A(\d{4})-?(\d\d)-?(\d\d)(?:[Tt ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d{1,6})\d*)?)?)?`,
	`(?:[Zz]|([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?)?)?\z`,
])

_or(given, otherwise) := otherwise if {
	given == ""
} else := given
