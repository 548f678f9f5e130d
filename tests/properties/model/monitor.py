"""`enforcement: monitor`: the findings of an agent's own policy stop nothing."""

from tests.properties.model.findings import ALLOW, ASK, DENY
from tests.properties.model.policies import name_of


def monitors(policy):
    return policy.get("enforcement") == "monitor"


def applied(policies, found):
    """Findings that deny in this mode too carry no policy's name."""
    names = {name_of(policy) for policy in policies if monitors(policy)}
    return [
        each._replace(effect=ALLOW) if each.policy in names and each.effect in (ASK, DENY) else each for each in found
    ]
