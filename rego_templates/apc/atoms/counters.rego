package apc.atoms

import rego.v1

import data.apc.call
import data.apc.limits

# A sum also turns a count written as 10.0 into 10, which OPA 1.17 would otherwise take for 1.
holds("usage_fits", atom, hop) if sum([input.chain[hop][atom.meter], atom.adds]) <= atom.max

# The extra microsecond makes the ceiling itself too late.
holds("time_fits", atom, hop) if sum([input.now, 1]) <= sum([input.chain[hop].started_at, atom.max])

holds("depth_fits", atom, hop) if count(input.chain) - hop <= atom.max

holds("damage_fits", atom, _) if call.damage[atom.meter] == 0

holds("damage_fits", atom, _) if sum([input.state[atom.meter], call.damage[atom.meter]]) <= atom.max

holds("inherited_blast_fits", _, _) if call.damage.blast == 0

holds("inherited_blast_fits", _, _) if {
	needed := sum([input.state.blast, call.damage.blast])
	every hop in input.chain {
		needed <= hop.blast_ceiling
	}
}

holds("lifetime_fits", atom, _) if limits.lifetime_room(atom) >= 0

holds("tally_fits", atom, _) if limits.room(atom.tally) >= 0

holds("tally_is_measured", atom, _) if limits.is_measured(atom.tally)

holds("style_has_denied", atom, _) if input.call.style_denials[atom.policy] >= atom.times
