# METADATA
# description: |
#   `opa build -O1` would write the data into the rules, and then refuse every field that these manifests do not use.
#   It leaves a document alone if a rule that asks an entrypoint replaces it. Nothing evaluates this rule.
package apc.optimizer

import rego.v1

_entrypoints := answers if {
	# regal ignore:with-outside-test-context,unresolved-reference
	answers := [data.apc.decision, data.apc.description, data.apc.revision, data.apc.log.mask] with data.apc.compiled as {}
}
