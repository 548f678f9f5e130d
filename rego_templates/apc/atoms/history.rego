package apc.atoms

import rego.v1

import data.apc.call
import data.apc.history

# regal ignore:argument-always-wildcard
holds(kind, atom, _) if {
	kind == "not_seen"
	not atom.class in _input.state.classes
}

holds(kind, atom, _) if {
	kind == "only_domain"
	every domain in _input.state.domains {
		domain == atom.domain
	}
}

holds(kind, atom, _) if {
	kind == "short_of"
	_input.state.cursors[atom.sequence] < atom.steps
}

holds(kind, atom, _) if {
	kind == "properties_among"
	sort(history.held | history.added) in atom.allowed
}

holds(kind, atom, _) if {
	kind == "adds_no_property"
	every name in call.profile.properties {
		not history.is_new_to(atom.policy, name)
	}
}

# regal ignore:argument-always-wildcard
witnesses("properties_among", _, _) := [{"held": sort(history.held), "together": concat(" + ", together)}] if {
	together := [name |
		some name in ["untrusted_input", "sensitive_data", "state_change_or_egress"]
		name in (history.held | history.added)
	]
}
