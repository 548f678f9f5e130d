"""`credentials`: a token has only scopes that every agent of the chain lists, and every role and layer that speaks."""

from collections.abc import Iterator

from apc.ir.atoms import HasDelegated, HasScopes, ScopesAmong
from apc.ir.checks import Check
from apc.ir.program import Occasion
from apc.lowering.feature import Advice, Feature
from apc.lowering.findings import agent_origin, finding, key_origin
from apc.manifest.model import Document


class Credentials(Feature):
    advice = {
        "credential_scope": Advice(
            operator="Ask only for scopes that every agent of the chain lists, or list them at {at}."
        )
    }

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.credentials is not None

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        if occasion != "credential":
            return
        stated = self.policy.credentials
        if stated is not None or self.policy is agent:
            at = agent_origin(agent) if stated is None else key_origin(self.policy, "credentials")
            scopes = {str(system): tuple(sorted(set(listed))) for system, listed in (stated or {}).items()}
            message = "a scope that was asked for is not among this policy's credentials for that system"
            yield Check(ScopesAmong(scopes), finding(at, "credential_scope", message, shows=("scopes",)))
        if self.policy is agent:
            message = "no scope of that system is permitted by every policy in force"
            yield Check(HasScopes(), finding(agent_origin(agent), "credential_scope", message), ((HasDelegated(),),))
