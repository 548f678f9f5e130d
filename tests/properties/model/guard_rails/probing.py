"""`session.max_denials`."""

from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.policies import name_of, setting

# A denial for a pause includes that of the call which brings it about.
UNCOUNTED = ("closed", "revoked", "suspended", "budget_lifetime", "style")


def counts(denials):
    return any(denial.code not in UNCOUNTED for denial in denials)


def of_denial(policy, hop, earlier):
    """`earlier` is how many denials the principal at that hop and its descendants have had."""
    most = setting(policy, "session", "max_denials")
    if most is not None:
        yield Finding("budget_denials", DENY if earlier >= most else PASS, policy=name_of(policy), suspends_hop=hop)
