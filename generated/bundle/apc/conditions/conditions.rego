# METADATA
# description: |
#   The manifests' conditions, named after their meaning, so that equal ones share a rule.
#   Each is true, false or null (undetermined).
package apc.conditions

import rego.v1

import data.apc.logic

# Condition: customer_id == session.customer
when_0094e79d20115b97be4c5945 := logic.truth(value) if {
	value := logic.same(logic.argument(["customer_id"]), logic.context(["customer"]))
}

# Condition: to in ["legal@corp.example", "team@corp.example"]
when_0c39aece9766b361567e2aa0 := logic.truth(value) if {
	value := logic.member(logic.argument(["to"]), ["legal@corp.example", "team@corp.example"])
}

# Condition: facts.owner == session.user
when_114b7ed62f0d5aad071954eb := logic.truth(value) if {
	value := logic.same(logic.fact(["owner"]), logic.context(["user"]))
}

# Condition: facts.owner == session.user and revision == facts.revision
when_189758da8ce30945f7fcce3f := logic.all_of(parts) if {
	part1 := logic.same(logic.fact(["owner"]), logic.context(["user"]))
	part2 := logic.same(logic.argument(["revision"]), logic.fact(["revision"]))
	parts := [part1, part2]
}

# Condition: facts.owner == session.user and len(text) <= 2000
when_4f528a48363b0972b2ed044a := logic.all_of(parts) if {
	part1 := logic.same(logic.fact(["owner"]), logic.context(["user"]))
	part2 := logic.at_most(logic.length(logic.argument(["text"])), 2000)
	parts := [part1, part2]
}

# Condition: vouched()
when_9b910dd35b9097c314031e0a[vouched] := vouched if {
	some vouched in {true, false}
}
