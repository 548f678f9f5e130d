package apc.history

import rego.v1

import data.apc.call

# The Rule of Two spares a call that adds no property. So that one policy's `resources` cannot spare a call from
# another's finding, the state says who added each property that no tool has brought in yet.

is_new_to(_, name) if not held[name]

is_new_to(policy, name) if {
	earlier := _added_so_far[name]
	some source in call.sources_of(name)
	not _would_hold(name, earlier, {policy, source})
}

_would_hold(name, earlier, sources) if {
	_shared[name]
	count(earlier & sources) > 0
}

# The state does not say which hand-off had it from which source, so each of them must do.
_would_hold(name, earlier, sources) if {
	not _shared[name]
	count(earlier - sources) == 0
}

_added_so_far[name] := {source | some source in sources} if some name, sources in input.state.added_by

_may_have_sources if input.state.added_by

_may_have_sources if call.additions != set()

_added_by[name] := sources if {
	some name, sources in input.state.added_by
	not added[name]
}

_added_by[name] := sort(_added_after(name)) if some name in (added - {"state_change_or_egress"})

# Undefined once the property is held whichever policies are in force.
_added_after(name) := _added_so_far[name] if {
	_is_confined(name)
	not _adds_to_the_confined(name)
} else := object.get(_added_so_far, name, set()) | call.sources_of(name) if {
	_is_confined(name)
	_adds_to_the_confined(name)
} else := earlier | call.sources_of(name) if {
	not _is_certain(name)
	earlier := {source | _shared[name]; some source in _added_so_far[name]}
}

_is_confined("untrusted_input") if _confining_hop

_adds_to_the_confined(name) if {
	not _shared[name]
	not _is_certain(name)
}

_is_certain(name) if "tool" in call.sources_of(name)

_is_certain(name) if {
	held[name]
	not _added_so_far[name]
}

_is_certain(name) if {
	not held[name]
	"labels" in call.sources_of(name)
}
