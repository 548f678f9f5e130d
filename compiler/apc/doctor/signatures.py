"""Whether a running OPA is of a release that cannot be made to skip a bundle's signature."""

import re

from apc.doctor.check import Check, ok, warn
from apc.errors import OpaUnavailable
from apc.opa.client import OpaClient

_FIRST_SAFE = (1, 21, 3)
_RISK = (
    "OPA before 1.21.3 accepts an unsigned delta bundle (GHSA-g2pf-6v5v-qcc8), "
    "so whoever can answer as its bundle server can change the policy"
)
_REMEDY = "Run OPA 1.21.3 or later. Until then, trust the bundle server as you would the signing key, and use https://."
_LET_IT_ASK = "Let the token query `revision` with `?provenance=true`, as the system.authz of docs/opa.md does."


def check_signatures(client: OpaClient) -> Check:
    try:
        provenance = client.evaluate("apc/revision?provenance=true", {}).get("provenance")
    except OpaUnavailable as error:
        return warn("signatures", f"cannot learn OPA's version: {error}. {_RISK}", f"{_LET_IT_ASK} {_REMEDY}")
    version = provenance.get("version") if isinstance(provenance, dict) else None
    found = re.fullmatch(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?P<early>-[\w.-]+)?(?:\+[\w.-]+)?", str(version), re.ASCII)
    if found is None:
        return warn("signatures", f"cannot learn OPA's version from its answer. {_RISK}", _REMEDY)
    release = tuple(map(int, found.groups()[:3]))
    if release < _FIRST_SAFE or (release == _FIRST_SAFE and found["early"]):
        return warn("signatures", f"this is OPA {version}. {_RISK}", _REMEDY)
    return ok("signatures", f"OPA {version} has the fix for unsigned delta bundles")
