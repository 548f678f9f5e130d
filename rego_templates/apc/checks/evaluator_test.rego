package apc.checks_test

import rego.v1

import data.apc.checks

_never := {"kind": "never"}

_unseen := {"kind": "not_seen", "class": "read"}

_seen := {"kind": "not_seen", "class": "send"}

_finding := {"entry": "e", "code": "rule", "effect": "deny", "message": "no", "detail": {"fixed": 1}}

_findings := {
	"plain": _finding,
	"second": object.union(_finding, {"code": "second"}),
	"quoting": object.union(_finding, {"quotes": [{"name": "hop", "then": "%d!"}], "shows": ["resources"]}),
	"showing": object.union(_finding, {"shows": ["kind"]}),
}

_raised(check) := findings if {
	compiled := {"checks": {"row": check}, "findings": _findings}
	findings := checks.raised([["row"]]) with data.apc.compiled as compiled
		with input as {"state": {"classes": ["send"]}, "call": {"resources": ["doc:a", "hr:b"]}}
}

test_a_check_whose_test_is_shown_raises_nothing if _raised({"test": _unseen, "finding": "plain"}) == set()

test_any_other_raises_its_finding if _raised({"test": _seen, "finding": "plain"}) == {_finding}

test_a_finding_gets_its_policy_and_source_from_the_check if {
	origin := {"policy": "role:r", "source": "r.yaml:1:1"}
	_raised(object.union(origin, {"test": _never, "finding": "plain"})) == {object.union(_finding, origin)}
}

test_an_unknown_atom_is_not_shown if _raised({"test": {"kind": "later"}, "finding": "plain"}) == {_finding}

test_an_atom_that_cannot_be_evaluated_is_not_shown if {
	_raised({"test": {"kind": "avoids", "regex": "("}, "finding": "plain"}) == {_finding}
}

test_one_waiver_is_enough if _raised({"test": _never, "unless": [[_seen], [_unseen]], "finding": "plain"}) == set()

test_a_waiver_needs_all_its_atoms if {
	_raised({"test": _never, "unless": [[_unseen, _seen]], "finding": "plain"}) == {_finding}
}

test_the_first_alternative_that_applies_counts if {
	alternatives := [
		{"when": [_seen], "finding": "first"},
		{"when": [_unseen], "finding": "second"},
		{"when": [], "finding": "third"},
	]

	_raised({"test": _never, "alternatives": alternatives, "finding": "plain"}) == {_findings.second}
}

test_a_finding_takes_only_what_it_names_from_a_witness if {
	_raised({"test": {"kind": "avoids", "regex": "^hr:.*$"}, "finding": "quoting"}) == {object.union(_finding, {
		"message": "no0%d!",
		"detail": {"fixed": 1, "resources": ["hr:b"]},
	})}
}

test_a_failed_check_without_a_witness_still_raises if {
	_raised({"test": {"kind": "lacks_content", "content": "iban"}, "finding": "showing"}) == {_finding}
}
