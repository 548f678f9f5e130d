# METADATA
# description: |
#   A finding is one objection of one policy. Its message never holds an argument, a fact,
#   a context value or a resource, so a host may pass it on; those go in its detail.
package apc.finding

import rego.v1

# An origin says which manifest entry objects: its policy, its identity and its position.
new(origin, code, effect, message, detail) := object.union(origin, {
	"code": code,
	"effect": effect,
	"message": message,
	"detail": detail,
})

deny(origin, code, message, detail) := new(origin, code, "deny", message, detail)

with_effect(findings, effect) := {found | some found in findings; found.effect == effect}
