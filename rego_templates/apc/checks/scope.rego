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

# The findings as they count. Style is looked at only in a call that nothing else stops or asks about.
enforced := _boundaries | monitor.applied(style.findings) if {
	chain.root.guarded
	finding.with_effect(_boundaries, "allow") == _boundaries
} else := _boundaries

_boundaries := monitor.applied(findings)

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
	not call.profile.sensitivity in permitted.names
	message := sprintf("%s data is not in scope.data", [call.profile.sensitivity])
}
