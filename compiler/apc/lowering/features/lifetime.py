"""`session.max_lifetime_spend_usd`: what an agent may spend over all its sessions."""

from collections.abc import Iterator

from apc.ir.atoms import LifetimeFits
from apc.ir.checks import Check
from apc.ir.program import Occasion
from apc.language.units import to_millionths
from apc.lowering.feature import STOP, Advice, Call, Feature
from apc.lowering.findings import finding, session_origin
from apc.manifest.model import Document


class Lifetime(Feature):
    advice = {"budget_lifetime": Advice(STOP)}

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.session is not None and self.policy.session.max_lifetime_spend_usd is not None

    def checks(self, call: Call) -> Iterator[Check]:
        return self._within(call.agent, call.profile.cost)

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        if occasion in ("start", "delegate", "credential"):
            yield from self._within(agent, 0)

    def _within(self, agent: Document, cost: int) -> Iterator[Check]:
        if self.policy.session and (dollars := self.policy.session.max_lifetime_spend_usd) is not None:
            limit = to_millionths(dollars)
            found = finding(
                session_origin(self.policy, "max_lifetime_spend_usd"),
                "budget_lifetime",
                "{agent} is paused at max_lifetime_spend_usd: {dollars}, until an operator raises or resets it",
                detail={"agent": agent.name, "limit": limit},
                agent=agent.name,
                dollars=f"{dollars:f}",
            )
            yield Check(LifetimeFits(agent.name, cost, limit), found)
