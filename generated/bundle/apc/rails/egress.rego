package apc.rails

import rego.v1

import data.apc.call
import data.apc.finding
import data.apc.guards
import data.apc.patterns

findings contains finding.deny(permitted.origin, "egress", message, {"hosts": refused}) if {
	some stated in guards.by_policy
	permitted := stated.egress
	refused := sort({host | some host in _hosts; not _may_reach(permitted, host)})
	count(refused) > 0
	message := sprintf("the call names a host outside egress.allow (%s), or one that cannot be read", [permitted.text])
}

_hosts contains regex.replace(authority, `^([^:]*?)\.?(?::[0-9]+)?$`, "$1") if {
	some resource in input.call.resources
	startswith(lower(resource), "host:")
	authority := split(substring(lower(resource), 5, -1), "/")[0]
}

_hosts contains host if {
	object.keys(call.reading) & {"texts", "urls"} != set()
	some host in input.call.hosts
}

# A template without the filter `host` can give `evil.example?.corp.example`.
_may_reach(permitted, host) if {
	regex.match(`^(?:[a-z0-9_.-]+|[0-9a-f:]+)$`, host)
	patterns.matches(permitted, host)
}
