package apc.approval

import rego.v1

import data.apc.call
import data.apc.patterns

_covering_grants contains index if {
	some index, grant in input.grants
	grant.class == call.profile.class
	grant.uses < _offer.max_uses
	_is_current(grant.approved_at, _offer.ttl)
	not _has_ended(grant)
	_suffice(grant.reviewers)
	every pattern in object.get(grant, "resources", []) {
		_is_within(pattern)
	}

	# Other arguments bring other facts, so a grant is bound to neither.
	shown := {array.slice(item, 0, 3) | some item in grant.shown}
	every found in questions {
		_identity(found) in shown
	}
}

_is_within(pattern) if {
	unmatched := patterns.unmatched(pattern, input.call.resources)
	count(unmatched) < count(input.call.resources)
	every resource in unmatched {
		_is_ignored(resource)
	}
}

_is_ignored(resource) if {
	ignored := _offer.ignored
	every pattern in ignored {
		regex.match(pattern, resource)
	}
}

# Every policy that asks must offer a grant itself, and the narrowest terms hold.
# None covers `provenance`, since its next value would be one that no reviewer has seen.
_offer := object.union({"class": call.profile.class, "max_uses": max_uses, "ttl": ttl}, _ignored(offers)) if {
	offers := [_terms(found.policy).grants[call.profile.class] | some found in questions; found.code != "provenance"]
	count(offers) == count(questions)
	max_uses := min([offer.max_uses | some offer in offers])
	ttl := min([offer.ttl | some offer in offers])
}

_ignored(offers) := {"ignored": regexes} if {
	every offer in offers {
		offer.ignored
	}
	regexes := sort({pattern | some offer in offers; some pattern in offer.ignored})
} else := {}
