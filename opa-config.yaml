# A stock OPA that serves the compiled examples. From the repository's root:
#
#   opa run --server --addr 127.0.0.1:8181 --config-file opa-config.yaml
#
# and then Gate.local("manifests/", opa_url="http://127.0.0.1:8181").
#
# OPA's API is writable unless it is started with authentication and authorization, and whoever
# can write to it can change the policy. Keep it where the agent's tools cannot reach it.

bundles:
  # The bundle owns the one root `apc`, so it can stand beside bundles with other roots.
  apc:
    # OPA takes only an absolute path here, and fills in ${PWD} from the environment.
    resource: file://${PWD}/generated/bundle

# Decision logs stay off: they would hold each call's arguments, facts and context in full.
