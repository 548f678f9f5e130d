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

# The digest under which the session goes on.
digest := input.digest if {
	input.digest == root.digest_without_formats
} else := root.digest

# Names only: putting an agent itself into a collection would make OPA convert all its tools.
names := [hop.agent | some hop in input.chain]

caller := compiled.agents[array.reverse(names)[0]]

# Each policy binds from the highest hop that has it. That hop has done at least as much work
# as any below it, and suspending it stops them too.
highest_hop := object.union_n(array.reverse([at_this_hop |
	some index, agent in names
	at_this_hop := {name: index | some name in compiled.agents[agent].policies}
]))

in_force := object.keys(highest_hop)

# Every policy of the bundle. To collect those in force would make OPA convert them whole.
policy := compiled.policies
