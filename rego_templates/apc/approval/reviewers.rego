package apc.approval

import rego.v1

import data.apc.chain

_reviewer_rules := [_terms(name).reviewers | some name in chain.in_force]

# Each policy in force must find enough reviewers of its own, whichever policy asked.
_suffice(reviewers) if {
	every rule in _reviewer_rules {
		count({lower(reviewer.name) | some reviewer in reviewers; _counts_for(rule, reviewer)}) >= rule.quorum
	}
}

_counts_for(rule, reviewer) if {
	reviewer.name in object.get(rule, "names", [reviewer.name])
	false in {rule.exclude_user, reviewer.is_user}
}
