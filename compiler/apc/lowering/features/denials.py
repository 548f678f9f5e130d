"""`session.max_denials`: each denial tells a model something of the policy, so one that keeps probing is suspended."""

from collections.abc import Iterator

from apc.ir.atoms import InForceAbove, UsageFits
from apc.ir.checks import Check
from apc.ir.program import Occasion
from apc.lowering.feature import STOP, Advice, Feature
from apc.lowering.findings import finding, session_origin
from apc.manifest.model import Document


class Denials(Feature):
    advice = {
        "budget_denials": Advice(STOP, "Look at what was denied with `apc sessions show`. The ceiling is at {at}.")
    }

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.session is not None and self.policy.session.max_denials is not None

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        if occasion == "denial" and self.policy.session and (most := self.policy.session.max_denials) is not None:
            at, message = session_origin(self.policy, "max_denials"), f"this denial passes max_denials: {most}"
            found = finding(at, "budget_denials", message, detail={"meter": "denials"}, shows=("hop",))
            yield Check(UsageFits("denials", 1, most), found, unless=((InForceAbove(self.policy.label),),))
