package apc.checks

import rego.v1

import data.apc.chain
import data.apc.finding
import data.apc.patterns

findings contains finding.deny(limit.origin, "recipients", message, detail) if {
	some agent in chain.names
	limit := chain.compiled.agents[agent].tools[input.call.tool].recipients
	strangers := [address | some address in input.call.recipients; not _may_receive(limit, address)]
	not _all_may_receive(strangers)
	message := sprintf("%s needs readable addresses, all of them in %s", [input.call.tool, limit.text])
	detail := object.union(object.filter(limit, ["list"]), {"recipients": strangers})
}

# A gateway sends no address at all if there is one that it cannot read.
_all_may_receive(strangers) if {
	count(input.call.recipients) > 0
	count(strangers) == 0
}

_may_receive(limit, address) if patterns.matches(limit, address)

_may_receive(limit, address) if {
	is_array(input.context[limit.list])
	some known in input.context[limit.list]
	is_string(known)
	trim_suffix(lower(known), ".") in {address, object.get(input.call, ["unicode_recipients", address], address)}
}
