# An OPA that polls a bundle server for apc's bundle and for someone else's. The tests in
# tests/deployment/ run this file, and docs/opa.md goes through it step by step.
#
# OPA takes TLS and authentication only as flags, and a PEM key is easiest to give as a file:
#
#   opa run --server --addr 127.0.0.1:8181 --config-file opa-config.yaml \
#     --set-file keys.apc.key=apc.pub --set-file keys.platform.key=platform.pub \
#     --tls-cert-file opa.crt --tls-private-key-file opa.key \
#     --authentication token --authorization basic examples/opa/system
#
# Without the last line, whoever can reach OPA can replace its policy, and the log below is not masked.

services:
  bundles:
    # Any server of static files will do. Use https:// unless it is on this machine.
    url: http://127.0.0.1:8282

bundles:
  # Written by `apc compile --signing-key`. It owns the one root `apc`.
  apc:
    service: bundles
    resource: bundle.tar.gz
    # A new bundle takes effect without a restart. If OPA refuses one, it keeps the last
    # and stays healthy; `apc doctor` finds that.
    polling: {min_delay_seconds: 5, max_delay_seconds: 10}
    # Always name the key. Without `keyid`, OPA accepts a bundle that has no signature at all.
    # Before 1.21.3 it accepts an unsigned delta bundle even so; see "Signing" in docs/opa.md.
    signing: {keyid: apc}

  # Stands for the bundles that your OPA has already; its source is examples/opa/platform/.
  # Each must list its roots, since one that lists none claims everything. Each should be signed too,
  # since a forged one could claim `apc` or `system`.
  platform:
    service: bundles
    resource: platform.tar.gz
    polling: {min_delay_seconds: 5, max_delay_seconds: 10}
    signing: {keyid: platform}

keys:
  # `apc compile` prints the algorithm: RS256 for an RSA key, and ES256, ES384 or ES512 by the curve.
  apc: {algorithm: ES256}
  platform: {algorithm: ES256}

decision_logs:
  # Or name a `service` to send them to. Either way an event holds the whole input, less what
  # data.system.log.mask erases. examples/opa/system/log/ adds apc's mask to the host's own.
  console: true
