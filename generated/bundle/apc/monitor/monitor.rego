# METADATA
# description: An agent in monitor mode has its own findings recorded, and they stop nothing.
package apc.monitor

import rego.v1

import data.apc.chain

applied(findings) := findings if {
	[found.policy | some found in findings; chain.policy[found.policy].monitors] == []
} else := {_softened(found) | some found in findings}

is_on(policy) if chain.policy[policy].monitors

_softened(found) := object.union(found, {"effect": "allow", "message": message, "detail": {"would": found.effect}}) if {
	is_on(found.policy)
	not _serves_another(found)
	message := sprintf("monitor mode; this would have %s: %s", [_outcomes[found.effect], found.message])
} else := found

_outcomes := {"deny": "been denied", "require_approval": "needed approval"}

# These have the agent's name on them, but a parent, a role, a layer or the host relies on them.
_serves_another(found) if found.detail.inherited

_serves_another(found) if found.code in {"credential_scope", "entry", "may_call", "user_required"}

_serves_another(found) if found.detail.unknown

_serves_another(found) if {
	found.code == "intent"
	not found.detail.required
	some name in chain.in_force
	chain.policy[name].require_intent
	not is_on(name)
}
