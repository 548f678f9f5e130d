package apc.approval_test

import rego.v1

import data.apc.approval

_two := {"policy": "role:r", "quorum": 2, "exclude_user": true}

_cy := {"policy": "global:g", "quorum": 1, "exclude_user": false, "names": ["cy"]}

_review(rules, names) := [review.last_counts, review.is_met] if {
	reviewers := [{"name": name, "is_user": name == "uma"} | some name in names]
	review := approval.review with input as {"rules": rules, "reviewers": reviewers}
}

test_a_quorum_needs_so_many_people if {
	_review([_two], ["ann"]) == [true, false]
	_review([_two], ["ann", "bob"]) == [true, true]
}

test_letter_case_makes_no_second_person if _review([_two], ["ann", "ANN"]) == [true, false]

test_the_user_does_not_count_where_excluded if _review([_two], ["ann", "uma"]) == [false, false]

test_every_rule_must_be_met if _review([_two, _cy], ["ann", "bob"]) == [true, false]

test_one_person_may_count_for_several_rules if _review([_two, _cy], ["ann", "cy"]) == [true, true]
