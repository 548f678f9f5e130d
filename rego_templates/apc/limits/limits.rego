# METADATA
# description: Ceilings on calls, sums and distinct resources. The gateway counts, in millionths, and this compares.
package apc.limits

import rego.v1

import data.apc.call
import data.apc.guards
import data.apc.patterns

binding contains limit if {
	some rails in guards.by_policy
	some limit in rails.limits
	not guards.spares(limit, input.call.tool, {call.class})
}

# Limits that differ only in their maximum or window share a counter, and the highest says what it gains.
counted[limit.key] := {"amount": _amount(limit), "resources": sort(_matching(limit))} if {
	some limit in binding
	[limit.max, limit.key] == max({[other.max, other.key] | some other in binding; other.counter == limit.counter})
}

fits(limit) if {
	is_measured(limit)
	tally := input.call.tallies[limit.key]
	every counter in tally.counters {
		counter.used >= 0
		_has_room(limit, tally, counter)
	}
}

is_measured(limit) if {
	tally := input.call.tallies[limit.key]
	tally.amount >= 0
	is_array(tally.counters)
	count(tally.counters) > 0

	# A whole folder, which ends in this mark, could hold any number of resources.
	every index in _matching(limit) {
		not regex.match(`\x{22ef}$`, input.call.resources[index])
	}
}

# An amount that was let through unread could have been anything.
_amount(limit) := amount if {
	amount := input.call.tallies[limit.key].amount
	amount >= 0
} else := limit.max + 1

_has_room(limit, tally, counter) if {
	not limit.distinct
	counter.used + tally.amount <= limit.max
}

# Coming back to a resource that is counted already is free.
_has_room(limit, _, counter) if {
	limit.distinct
	is_array(counter.new)
	every index in counter.new {
		input.call.resources[index]
	}

	added := count(_matching(limit) & {index | some index in counter.new})
	added * 1000000 <= max([limit.max - counter.used, 0])
}

_matching(limit) := {index |
	pattern := limit.distinct
	some index, resource in input.call.resources
	not patterns.misses(pattern, resource)
}
