# METADATA
# description: |
#   Evaluates check tables. A table is a list of keys of checks, and a check raises its finding
#   unless its test, or all the atoms of one of its waivers, are shown to hold.
package apc.checks

import rego.v1

import data.apc.atoms
import data.apc.chain

raised(table, hop) := {found |
	some key in failed(table, hop)
	check := chain.compiled.checks[key]
	some found in _completed(_chosen(check, hop), check.test, hop)
}

failed(table, hop) := [key |
	some key in table
	test := chain.compiled.checks[key].test
	not atoms.holds(test.kind, test, hop)
	not _is_waived(key, hop)
]

# The findings of every hop on something other than a call.
on(occasion) := {found |
	some hop, name in chain.names
	some found in raised(chain.compiled.agents[name].checks[occasion], hop)
}

_is_waived(key, hop) if {
	some waiver in chain.compiled.checks[key].unless
	every atom in waiver {
		atoms.holds(atom.kind, atom, hop)
	}
}

_chosen(check, hop) := check.alternative.finding if {
	test := check.alternative.test
	atoms.holds(test.kind, test, hop)
} else := check.finding

# A check that failed must raise something, so nothing from here down may be undefined or empty.
_completed(finding, test, hop) := [finding] if {
	not finding.quotes
	not finding.shows
} else := [_with_witness(finding, object.union(witness, {"hop": hop})) | some witness in _witnesses(test, hop)]

_witnesses(test, hop) := found if {
	found := atoms.witnesses(test.kind, test, hop)
	count(found) > 0
} else := [{}]

_with_witness(finding, witness) := object.union(object.remove(finding, ["quotes", "shows"]), {
	"message": concat("", array.concat([finding.message], quoted)),
	"detail": object.filter(witness, object.get(finding, "shows", [])),
	"entry": object.get(witness, "entry", finding.entry),
}) if {
	quoted := [sprintf("%v%s", [witness[quote.name], quote.then]) | some quote in finding.quotes]
}
