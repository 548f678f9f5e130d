package apc.limits_test

import rego.v1

import data.apc.limits

_sum := {"key": "k", "counter": "c", "max": 10}

_distinct := {"key": "k", "counter": "c", "max": 2000000, "distinct": {"regex": "^repo:.*$"}}

_given(counters) := {"call": {"resources": ["doc:a", "repo:b"], "tallies": {"k": {"amount": 3, "counters": counters}}}}

_room(tally, counters) := room if room := limits.room(tally) with input as _given(counters)

_headroom(counters) := headroom if {
	headroom := limits.headroom.tallies.k with input as _given(counters)
		with data.apc.call.tables as [{"counts": [_sum]}]
}

test_the_fullest_counter_gives_the_room if _room(_sum, [{"used": 1}, {"used": 6}]) == 1

test_a_counter_that_cannot_be_read_gives_none if not _room(_sum, [{"used": 1}, {"used": null}])

test_only_new_resources_that_match_take_room if _room(_distinct, [{"used": 0, "new": [0, 1]}]) == 1000000

test_a_counted_resource_fits_even_over_the_limit if _room(_distinct, [{"used": 3000000, "new": []}]) == 0

test_the_headroom_is_what_others_may_add if _headroom([{"used": 5}]) == 2

test_a_limit_that_is_reached_exactly_has_no_headroom if _headroom([{"used": 7}]) == 0

test_a_limit_that_is_passed_stays_passed if _headroom([{"used": 8}]) == 9000000000000000

test_the_highest_limit_on_a_counter_says_what_it_gains if {
	tables := [{"counts": [_sum, object.union(_sum, {"key": "higher", "max": 20})]}]
	counted := limits.counted with input as _given([]) with data.apc.call.tables as tables
	counted == {"higher": {"amount": 21, "resources": []}}
}
