package apc.logic_test

import rego.v1

import data.apc.logic

test_values_of_different_types_are_neither_equal_nor_unequal if {
	logic.same(1, "1") == null
	logic.same(null, null) == null
}

test_null_is_not_below_a_number if logic.at_most(null, 5) == null

test_a_final_zero_changes_no_number if {
	logic.same(json.unmarshal("10.0"), 1) == false
	logic.same(json.unmarshal("10.0"), 10) == true
}

test_one_decisive_value_settles_a_junction if {
	logic.all_of([null, false]) == false
	logic.any_of([null, true]) == true
}

test_without_one_an_undetermined_value_spreads if {
	logic.all_of([null, true]) == null
	logic.any_of([null, false]) == null
	logic.negate(null) == null
}

test_a_value_is_shown_absent_only_from_a_list_of_its_own_type if {
	logic.member("a", ["b"]) == false
	logic.member("a", ["b", 1]) == null
	logic.member("a", ["a", 1]) == true
}
