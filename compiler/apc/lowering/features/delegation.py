"""`entry`, `delegation` and `returns`: who may start an agent, what it inherits, and what it may hand back."""

from collections.abc import Iterator
from functools import cached_property

from apc.ir.atoms import AnswerFits, CalleeIsListed, DepthFits, HasDelegated, InheritedBlastFits, Never
from apc.ir.checks import Check, Origin
from apc.ir.program import Occasion
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import agent_origin, finding, key_origin, origin
from apc.manifest.model import Document

DEEPEST_HOP = 16
# Only the caller's own check counts.
_ABOVE_THE_CALLER = ((HasDelegated(),),)


class Delegation(Feature):
    advice = {
        "entry": Advice(operator="Open a session for an agent that may call this one, and delegate."),
        "may_call": Advice(
            "This agent may not start that sub-agent. Do the work another way.",
            "Add the sub-agent to delegation.may_call at {at}.",
        ),
        "returns": Advice(
            "The answer must fit this agent's `returns` schema exactly, with no other text.",
            "Pass nothing up. Have the agent answer again, within the `returns` at {at}.",
        ),
    }

    def checks(self, call: Call) -> Iterator[Check]:
        if self.policy is call.agent and call.may_inherit and call.at_most.blast:
            yield self._inherited_blast

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        if self.policy is not agent:
            return
        at = agent_origin(agent)
        if occasion == "open" and not agent.entry:
            yield Check(Never(), finding(at, "entry", "{name} can only be delegated to", name=agent.name))
        elif occasion == "delegate":
            at = origin(agent, "delegation", (agent.delegation or agent).span)
            unlisted = finding(at, "may_call", "{name} may not delegate to {agent}", name=agent.name)
            yield Check(CalleeIsListed(), unlisted, _ABOVE_THE_CALLER)
            too_deep = finding(Origin(), "budget_depth", f"a chain is never more than {DEEPEST_HOP} hops deep")
            yield Check(DepthFits(DEEPEST_HOP), too_deep)
        elif occasion == "answer" and agent.returns:
            misfit = finding(key_origin(agent, "returns"), "returns", "the answer does not fit `returns`")
            yield Check(AnswerFits(), misfit, _ABOVE_THE_CALLER)
        elif occasion == "answer":
            yield Check(Never(), finding(at, "returns", "{name} has no `returns`", name=agent.name), _ABOVE_THE_CALLER)

    @cached_property
    def _inherited_blast(self) -> Check:
        message = "this would pass the blast ceiling that this agent inherited"
        found = finding(agent_origin(self.policy), "budget_blast", message, detail={"inherited": True})
        return Check(InheritedBlastFits(), found, _ABOVE_THE_CALLER)
