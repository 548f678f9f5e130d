# METADATA
# description: Every finding that the policies in force raise against a call. Each file adds one kind.
package apc.checks

import rego.v1

import data.apc.call
import data.apc.chain
import data.apc.finding
import data.apc.monitor
import data.apc.patterns
import data.apc.style

# The findings as they count. Style is not looked at in a call that is denied anyway.
enforced := _boundaries | monitor.applied(_style) if {
	chain.root.guarded
	count(finding.with_effect(_boundaries, "deny")) == 0
} else := _boundaries

_boundaries := monitor.applied(findings)

# A reviewer will read the text, but a question from some other role or hop must not lift a policy's denial.
_style contains found if {
	some found in style.findings
	asking := {question.policy | some question in finding.with_effect(_boundaries, "require_approval")}
	count(asking & {found.policy, chain.root.origin.policy, "intent:inline"}) == 0
}

# Unless its agent only monitors, this has ended the decision already.
findings contains call.reserved

findings contains finding.deny(denied.origin, "resource_scope", message, {"resources": hits}) if {
	some name in chain.in_force
	denied := chain.policy[name].scope.deny
	hits := patterns.hits(denied, input.call.resources)
	count(hits) > 0
	message := sprintf("the call touches a resource that scope.deny forbids (%s)", [denied.text])
}

findings contains finding.deny(permitted.origin, "resource_scope", message, detail) if {
	some name in chain.in_force
	permitted := chain.policy[name].scope.resources
	not call.within(permitted)
	message := sprintf("the call does not stay within scope.resources (%s)", [permitted.text])
	detail := {"resources": patterns.unmatched(permitted, input.call.resources)}
}

findings contains finding.deny(permitted.origin, "action_scope", message, {}) if {
	some name in chain.in_force
	permitted := chain.policy[name].scope.actions
	not call.class in permitted.names
	message := sprintf("the class %s is not in scope.actions", [call.class])
}

findings contains finding.deny(permitted.origin, "data_scope", message, {}) if {
	some name in chain.in_force
	permitted := chain.policy[name].scope.data
	refused := [level | some level in call.sensitivities_for(name); not level in permitted.names]
	message := sprintf("%s data is not in scope.data", [array.reverse(refused)[0]])
}
