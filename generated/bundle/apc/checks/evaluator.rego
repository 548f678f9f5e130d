# METADATA
# description: |
#   Evaluates check tables. A table is a list of keys of checks, and a check raises its finding
#   unless its test, or all the atoms of one of its waivers, are shown to hold.
package apc.checks

import rego.v1

import data.apc.atoms
import data.apc.chain

# `tables` has one for each hop that is in question, by its index.
raised(tables) := {found |
	some [hop, check] in failed(tables)
	some found in _findings_of(check, hop)
}

failed(tables) := [[hop, checks[key]] |
	checks := chain.compiled.checks
	some hop, table in tables
	some key in table
	test := checks[key].test
	not atoms.holds(test.kind, test, hop)
	not _is_waived(key, hop)
]

# The findings of every hop on something other than a call.
on(occasion) := raised([chain.compiled.agents[hop.agent].checks[occasion] | some hop in input.chain])

_is_waived(key, hop) if {
	some waiver in chain.compiled.checks[key].unless
	_all_hold(waiver, hop)
}

_all_hold(conjunction, hop) if {
	every atom in conjunction {
		atoms.holds(atom.kind, atom, hop)
	}
}

# A check that failed must raise something, so nothing from here down may be undefined or empty.
_findings_of(check, hop) := [finding] if {
	not check.alternatives
	finding := _finding(check, check.finding)
	not finding.quotes
	not finding.shows
} else := [_with_witness(finding, object.union(witness, {"hop": hop})) | some witness in found] if {
	chosen := [each.finding | some each in check.alternatives; _all_hold(each.when, hop)]
	finding := _finding(check, array.concat(chosen, [check.finding])[0])
	found := _witnesses(check.test, hop)
}

_finding(check, key) := object.union(chain.compiled.findings[key], object.filter(check, ["policy", "source"]))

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
