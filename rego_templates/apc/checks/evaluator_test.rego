package apc.checks_test

import rego.v1

import data.apc.checks

_never := {"kind": "never"}

_unseen := {"kind": "not_seen", "class": "read"}

_seen := {"kind": "not_seen", "class": "send"}

_finding := {"entry": "e", "code": "rule", "effect": "deny", "message": "no", "detail": {"fixed": 1}}

_raised(check) := findings if {
	findings := checks.raised([["row"]]) with data.apc.compiled as {"checks": {"row": check}}
		with input as {"state": {"classes": ["send"]}, "call": {"resources": ["doc:a", "hr:b"]}}
}

test_a_check_whose_test_is_shown_raises_nothing if _raised({"test": _unseen, "finding": _finding}) == set()

test_any_other_raises_its_finding if _raised({"test": _seen, "finding": _finding}) == {_finding}

test_an_unknown_atom_is_not_shown if _raised({"test": {"kind": "later"}, "finding": _finding}) == {_finding}

test_an_atom_that_cannot_be_evaluated_is_not_shown if {
	_raised({"test": {"kind": "avoids", "regex": "("}, "finding": _finding}) == {_finding}
}

test_one_waiver_is_enough if _raised({"test": _never, "unless": [[_seen], [_unseen]], "finding": _finding}) == set()

test_a_waiver_needs_all_its_atoms if {
	_raised({"test": _never, "unless": [[_unseen, _seen]], "finding": _finding}) == {_finding}
}

test_the_first_alternative_that_applies_counts if {
	alternatives := [
		{"when": [_seen], "finding": {"code": "first"}},
		{"when": [_unseen], "finding": {"code": "second"}},
		{"when": [], "finding": {"code": "third"}},
	]

	_raised({"test": _never, "alternatives": alternatives, "finding": _finding}) == {{"code": "second"}}
}

test_a_finding_takes_only_what_it_names_from_a_witness if {
	quoting := object.union(_finding, {"quotes": [{"name": "hop", "then": "%d!"}], "shows": ["resources"]})
	_raised({"test": {"kind": "avoids", "regex": "^hr:.*$"}, "finding": quoting}) == {object.union(_finding, {
		"message": "no0%d!",
		"detail": {"fixed": 1, "resources": ["hr:b"]},
	})}
}

test_a_failed_check_without_a_witness_still_raises if {
	showing := object.union(_finding, {"shows": ["kind"]})
	_raised({"test": {"kind": "lacks_content", "content": "iban"}, "finding": showing}) == {_finding}
}
