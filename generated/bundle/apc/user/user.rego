# METADATA
# description: A policy that keeps the session's user from approving must know who that is.
package apc.user

import rego.v1

import data.apc.chain
import data.apc.finding

required_by(policies) := {finding.deny(origin, "user_required", message, {}) |
	not _is_named
	message := "this agent runs only for a named user, since its reviewers must be someone else"
	some name in policies
	origin := chain.policy[name].require_user
}

_is_named if count(trim_space(input.user)) > 0
