package apc.atoms_test

import rego.v1

import data.apc.atoms

_holds(atom, hop, given) if atoms.holds(atom.kind, atom, hop) with input as given

test_a_ceiling_may_be_reached_exactly if {
	atom := {"kind": "usage_fits", "meter": "spend", "adds": 3, "max": 10}
	_holds(atom, 0, {"chain": [{"spend": 7}]})
	not _holds(atom, 0, {"chain": [{"spend": 8}]})
}

test_each_hop_has_its_own_counter if {
	atom := {"kind": "usage_fits", "meter": "steps", "adds": 1, "max": 5}
	given := {"chain": [{"steps": 5}, {"steps": 1}]}
	_holds(atom, 1, given)
	not _holds(atom, 0, given)
}

test_a_count_with_a_final_zero_keeps_its_size if {
	atom := {"kind": "usage_fits", "meter": "tokens", "adds": 0, "max": 1}
	not _holds(atom, 0, json.unmarshal(`{"chain": [{"tokens": 10.0}]}`))
}

test_a_missing_count_does_not_fit if {
	atom := {"kind": "usage_fits", "meter": "denials", "adds": 1, "max": 5}
	not _holds(atom, 0, {"chain": [{}]})
	not _holds(atom, 0, {"chain": [{"denials": null}]})
}

test_the_time_ceiling_itself_is_too_late if {
	atom := {"kind": "time_fits", "max": 60}
	_holds(atom, 0, {"now": 159, "chain": [{"started_at": 100}]})
	not _holds(atom, 0, {"now": 160, "chain": [{"started_at": 100}]})
}

test_a_paused_agent_fits_only_under_a_higher_ceiling if {
	atom := {"kind": "lifetime_fits", "agent": "a", "adds": 0, "max": 10}
	not _holds(atom, 0, {"spent": {"a": {"spent": 0, "allowance": 0, "paused_below": 11}}})
	_holds(atom, 0, {"spent": {"a": {"spent": 0, "allowance": 1, "paused_below": 11}}})
}
