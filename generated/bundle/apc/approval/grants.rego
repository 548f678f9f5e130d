package apc.approval

import rego.v1

import data.apc.call

_covering_grants contains index if {
	some index, grant in input.grants
	grant.class == call.profile.class
	grant.uses < _offer.max_uses
	_is_current(grant.approved_at, _offer.ttl)
	_suffice(grant.reviewers)

	# Other arguments bring other facts, so a grant is bound to neither.
	shown := {array.slice(item, 0, 3) | some item in grant.shown}
	every found in questions {
		_identity(found) in shown
	}
}

# Every policy that asks must offer a grant itself, and the narrowest terms hold.
# None covers `provenance`, since its next value would be one that no reviewer has seen.
_offer := {"class": call.profile.class, "max_uses": max_uses, "ttl": ttl} if {
	offers := [_terms(found.policy).grants[call.profile.class] | some found in questions; found.code != "provenance"]
	count(offers) == count(questions)
	max_uses := min([offer.max_uses | some offer in offers])
	ttl := min([offer.ttl | some offer in offers])
}
