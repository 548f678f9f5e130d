package apc.atoms

import rego.v1

import data.apc.provenance

holds(kind, atom, _) if {
	kind == "recipients_match"
	_all_may_receive(atom)
}

holds(kind, atom, _) if {
	kind == "recipients_listed"
	_all_may_receive(atom)
}

holds(kind, atom, _) if {
	kind == "hosts_match"
	_refused_hosts(atom) == set()
}

holds(kind, atom, hop) if {
	kind == "values_vouched"
	_doubted(atom, hop) == []
}

holds(kind, atom, _) if {
	kind == "lacks_content"
	every found in _input.call.content {
		found.kind != atom.content
	}
}

holds(kind, atom, _) if {
	kind == "style_fits"
	_off_style(atom) == []
}

witnesses("recipients_match", atom, _) := [{"recipients": _strangers(atom)}]

witnesses("recipients_listed", atom, _) := [{"recipients": _strangers(atom)}]

witnesses("hosts_match", atom, _) := [{"hosts": sort(_refused_hosts(atom))}]

witnesses("values_vouched", atom, hop) := _doubted(atom, hop)

witnesses("lacks_content", atom, _) := [found | some found in _input.call.content; found.kind == atom.content]

witnesses("style_fits", atom, _) := _off_style(atom)

# A gateway sends no address at all if there is one that it cannot read.
_all_may_receive(atom) if {
	_input.call.recipients[0]
	_strangers(atom) == []
}

_strangers(atom) := [address | some address in _input.call.recipients; not _may_receive(atom, address)]

_may_receive(atom, address) if regex.match(atom.regex, address)

_may_receive(atom, address) if {
	is_array(_input.context[atom.list])
	some known in _input.context[atom.list]
	trim_suffix(lower(known), ".") in {address, object.get(_input.call, ["unicode_recipients", address], address)}
}

_refused_hosts(atom) := {host |
	some host in array.concat(_host_resources, [linked | atom.links; some linked in _input.call.hosts])
	not _may_reach(atom.regex, host)
}

_host_resources := [regex.replace(authority, `^([^:]*?)\.?(?::[0-9]+)?$`, "$1") |
	some resource in _input.call.resources
	startswith(lower(resource), "host:")
	authority := split(substring(lower(resource), 5, -1), "/")[0]
]

# A template without the filter `host` can give `evil.example?.corp.example`.
_may_reach(pattern, host) if {
	regex.match(`^(?:[a-z0-9_.-]+|[0-9a-f:]+)$`, host)
	regex.match(pattern, host)
}

# A reviewer answers for each argument, so each is an entry of its own.
_doubted(atom, hop) := [{"argument": value.argument, "kind": value.kind, "entry": entry} |
	some [doubting, index] in provenance.doubts
	doubting == hop
	value := _input.call.values[index]
	value.is_link == atom.links
	entry := concat(".", ["provenance", value.argument])
]

_off_style(atom) := [{"argument": text.argument, "value": round(measured.value / 10000) / 100, "paragraph": paragraph} |
	some text in _input.call.texts
	text.words >= atom.fewest_words
	measured := text.metrics[atom.metric]
	paragraph := _worst_paragraph(measured, atom)
]

_worst_paragraph(measured, atom) := measured.highest_in if {
	measured.value >= atom.below
} else := measured.lowest_in if {
	measured.value <= atom.above
}
