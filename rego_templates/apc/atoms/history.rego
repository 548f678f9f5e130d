package apc.atoms

import rego.v1

import data.apc.call
import data.apc.history

holds("not_seen", atom, _) if not atom.class in input.state.classes

holds("only_domain", atom, _) if {
	every domain in input.state.domains {
		domain == atom.domain
	}
}

holds("short_of", atom, _) if input.state.cursors[atom.sequence] < atom.steps

holds("properties_among", atom, _) if sort(history.held | history.added) in atom.allowed

holds("adds_no_property", atom, _) if {
	every name in call.profile.properties {
		not history.is_new_to(atom.policy, name)
	}
}

witnesses("properties_among", _, _) := [{"held": sort(history.held), "together": concat(" + ", together)}] if {
	together := [name |
		some name in ["untrusted_input", "sensitive_data", "state_change_or_egress"]
		name in (history.held | history.added)
	]
}
