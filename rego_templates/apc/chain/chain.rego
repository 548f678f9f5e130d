# METADATA
# description: The caller's chain, from the root agent down, and the policies in force along it.
package apc.chain

import rego.v1

# METADATA
# description: The only way in to what the compiler wrote.
# schemas:
#   - data: schema["data.schema"]
compiled := data.apc.compiled # regal ignore:unresolved-reference

root := compiled.agents[input.chain[0].agent]

# Whether a session with this digest goes on.
is_under(digest) if digest == root.digest

is_under(digest) if digest == root.digest_without_formats

# Names only: putting an agent itself into a collection would make OPA convert all its tools.
names := [hop.agent | some hop in input.chain]

caller := compiled.agents[array.reverse(names)[0]]

in_force contains policy if {
	some name in names
	some policy in compiled.agents[name].policies
}

# One for each case, and one for when none applies.
tables_of(tool) := [compiled.tables[each.table] | some each in array.concat([tool], object.get(tool, "cases", []))]

counts_denials if compiled.agents[input.chain[_].agent].checks.denial[0]
