package apc.approval

import rego.v1

# Only a request that was opened with a countdown has one, so a reviewer always knows if silence admits.
_is_counting_down if {
	input.approval.status == "pending"
	input.approval.admits_at > 0
}

default _admits_at := 0

_admits_at := input.now + _delay

# One finding without a delay needs a reviewer, so no policy can put another's question on a timer.
# Nor is there one after a rejection, or a model would only have to vary its call until nobody looked.
_delay := max(delays) if {
	input.approval.tool_rejected == false
	delays := [_terms(found.policy).delay | some found in questions; found.code == "irreversible"]
	count(delays) == count(questions)
}
