# METADATA
# description: |
#   The counts that a store keeps, for limits and for lifetime spend. The gateway counts, in millionths, and this
#   compares. A room is what would be left once the call is admitted, and is undefined where that cannot be told.
package apc.limits

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.patterns
import data.apc.updates

# Limits that differ only in their maximum or window share a counter, and the highest says what it gains.
counted[tally.key] := {"amount": _amount(tally), "resources": sort(_matching(tally))} if {
	some tally in _tallies
	[other | some other in (_tallies - {tally}); _outranks(other, tally)] == []
}

are_kept if call.tables[_].counts[0]

are_kept if count(input.spent) > 0

headroom := {"tallies": tallies, "spent": spent} if {
	tallies := {tally.key: _least([left | left := room(tally)]) | some tally in _tallies}
	spent := {agent: _least(_lifetime_rooms(agent)) | some agent, _ in input.spent}
}

room(tally) := min(rooms) if {
	is_measured(tally)
	counts := input.call.tallies[tally.key]
	most := _maximum(tally)
	rooms := [_room(tally, most, counts.amount, counter) | some counter in counts.counters; counter.used >= 0]
	count(rooms) == count(counts.counters)
}

is_measured(tally) if {
	counts := input.call.tallies[tally.key]
	counts.amount >= 0
	is_array(counts.counters)
	count(counts.counters) > 0

	# A whole folder, which ends in this mark, could hold any number of resources.
	every index in _matching(tally) {
		not regex.match(`\x{22ef}$`, input.call.resources[index])
	}
}

lifetime_room(atom) := ceiling - sum([spend.spent, atom.adds]) if {
	spend := input.spent[atom.agent]
	spend.paused_below >= 0
	ceiling := sum([atom.max, spend.allowance])
	spend.paused_below <= ceiling
}

_tallies contains tally if {
	some table in call.tables
	some tally in table.counts
}

_outranks(one, other) if {
	one.counter == other.counter
	[one.max, one.key] > [other.max, other.key]
}

# A check that has failed, and was answered or only monitored, fails however much more is counted.
_least(rooms) := min({updates.unbounded} | {floor(left) | some left in rooms; left >= 0})

_lifetime_rooms(agent) := [lifetime_room(test) |
	test := chain.compiled.checks[call.tables[_].checks[_]].test
	test.kind == "lifetime_fits"
	test.agent == agent
]

# An amount that was let through unread could have been anything.
_amount(tally) := amount if {
	amount := input.call.tallies[tally.key].amount
	amount >= 0
} else := tally.max + 1

_maximum(tally) := tally.max if not tally.max_by

_maximum(tally) := min([millionths, tally.max]) if {
	most := call.outcome(tally.max_by)
	is_number(most)
	most >= 0

	# The product may be a hair below the whole number that it should be.
	millionths := max({each | some each in {floor(most * 1000000), round(most * 1000000)}; each / 1000000 <= most})
}

_room(tally, most, amount, counter) := most - sum([counter.used, amount]) if not tally.distinct

# A `distinct` limit counts each resource once, so a call that brings no new one always fits.
_room(tally, most, _, counter) := max([most - counter.used, 0]) - (added * 1000000) if {
	tally.distinct
	is_array(counter.new)
	every index in counter.new {
		input.call.resources[index]
	}

	added := count(_matching(tally) & {index | some index in counter.new})
}

_matching(tally) := {index |
	pattern := tally.distinct.regex
	some index, resource in input.call.resources
	not patterns.misses(pattern, resource)
}
