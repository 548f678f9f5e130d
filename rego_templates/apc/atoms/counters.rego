package apc.atoms

import rego.v1

import data.apc.call
import data.apc.limits

# A sum also turns a count written as 10.0 into 10, which OPA 1.17 would otherwise take for 1.
holds(kind, atom, hop) if {
	kind == "usage_fits"
	sum([_input.chain[hop][atom.meter], atom.adds]) <= atom.max
}

# The extra microsecond makes the ceiling itself too late.
holds(kind, atom, hop) if {
	kind == "time_fits"
	sum([_input.now, 1]) <= sum([_input.chain[hop].started_at, atom.max])
}

holds(kind, atom, hop) if {
	kind == "depth_fits"
	count(_input.chain) - hop <= atom.max
}

holds(kind, atom, _) if {
	kind == "irreversible_fits"
	true in {call.profile.irreversible == false, sum([_input.state.irreversible, 1]) <= atom.max}
}

holds(kind, atom, _) if {
	kind == "blast_fits"
	sum([_input.state.blast, call.profile.blast]) <= atom.max
}

holds(kind, _, _) if {
	kind == "inherited_blast_fits"
	sum([_input.state.blast, call.profile.blast]) <= min([hop.blast_ceiling | some hop in _input.chain])
}

holds(kind, _, _) if {
	kind == "blast_fits"
	call.profile.blast == 0
}

holds(kind, _, _) if {
	kind == "inherited_blast_fits"
	call.profile.blast == 0
}

holds(kind, atom, _) if {
	kind == "lifetime_fits"
	limits.lifetime_room(atom) >= 0
}

holds(kind, atom, _) if {
	kind == "tally_fits"
	limits.room(atom.tally) >= 0
}

holds(kind, atom, _) if {
	kind == "tally_is_measured"
	limits.is_measured(atom.tally)
}

holds(kind, atom, _) if {
	kind == "style_has_denied"
	_input.call.style_denials[atom.policy] >= atom.times
}
