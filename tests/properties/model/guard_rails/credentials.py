"""Which scopes of a back end a chain may have a token for."""

from typing import NamedTuple

from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.policies import setting

LIFE_SECONDS = 300


class Token(NamedTuple):
    holder: int
    system: str
    scopes: frozenset
    # In whole seconds, as a JWT gives it.
    issued_at: int


def permitted(policies, system):
    speaking = [policy for policy in policies if "agent" in policy or "credentials" in policy]
    return frozenset.intersection(*(frozenset(setting(policy, "credentials", system, [])) for policy in speaking))


def of_request(policies, system, scopes):
    yield Finding("credential_scope", PASS if scopes and scopes <= permitted(policies, system) else DENY)
