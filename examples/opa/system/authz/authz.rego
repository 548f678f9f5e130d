# METADATA
# description: |
#   Who may use OPA's API, under `--authentication token --authorization basic`. Nobody may write:
#   policy arrives only in bundles. OPA's environment holds the SHA-256 of each token, never a token.
package system.authz

import rego.v1

# METADATA
# entrypoint: true
default allow := false

allow if {
	input.method == "GET"
	input.path == ["health"]
}

# The sidecar asks apc's three rules.
allow if {
	_holds("APC_SIDECAR_TOKEN_SHA256")
	_asks_apc
}

# `apc doctor` works with the sidecar's token. With one of its own it can also try out the log's mask.
allow if {
	_holds("APC_DOCTOR_TOKEN_SHA256")
	_examines
}

# Stands for the clients that your OPA has already.
allow if {
	_holds("PLATFORM_TOKEN_SHA256")
	_asks(["platform", "deploys", "allow"])
}

_holds(variable) if crypto.sha256(input.identity) == opa.runtime().env[variable]

# Without parameters, since `?explain` answers with a trace of the policy and its data.
_asks(rule) if {
	input.method == "POST"
	input.path == array.concat(["v1", "data"], rule)
	count(input.params) == 0
}

_asks_apc if {
	some name in {"decision", "description", "revision"}
	_asks(["apc", name])
}

# `apc doctor` learns OPA's version from this one parameter.
_asks_apc if {
	input.method == "POST"
	input.path == ["v1", "data", "apc", "revision"]
	input.params == {"provenance": ["true"]}
}

_examines if _asks_apc

_examines if _asks(["system", "log", "mask"])

_examines if {
	input.method == "GET"
	input.path == ["v1", "config"]
}
