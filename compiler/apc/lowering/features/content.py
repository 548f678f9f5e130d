"""`content`: kinds of text that may not be in a call which changes or sends something."""

from functools import cached_property

from apc.ir.atoms import DoesNotAct, LacksContent
from apc.ir.checks import Check
from apc.language.vocabulary import STATE_CHANGE_OR_EGRESS, Effect
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import finding, origin
from apc.manifest import model
from apc.manifest.meaning import fingerprint


class Content(Feature):
    advice = {"content": Advice("Leave that out: {message}.", "Leave that content out, or change the kinds at {at}.")}

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.content is not None

    def checks(self, call: Call) -> list[Check]:
        return self._checks if STATE_CHANGE_OR_EGRESS in call.at_most.properties else []

    @cached_property
    def _checks(self) -> list[Check]:
        content = self.policy.content
        return [self._check(test, name, content.effect) for test, name in kinds_of(content).items()] if content else []

    def _check(self, test: LacksContent, name: str, effect: Effect) -> Check:
        """The gateway says where it found which kind, and never what."""
        at = origin(self.policy, f"content.{test.content}", self.policy.given["content"])
        message = "the field {field} holds content of the kind {name}"
        found = finding(at, "content", message, effect=effect, shows=("field", "kind"), name=name)
        return Check(test, found, unless=((DoesNotAct(),),), rests_on_case=True)


def kinds_of(content: model.Content) -> dict[LacksContent, str]:
    """Each with the name that a message gives it."""
    return {LacksContent(kind): kind for kind in content.deny if isinstance(kind, str)} | {
        LacksContent(f"pattern:{fingerprint(kind)[:16]}", kind.pattern): kind.name
        for kind in content.deny
        if isinstance(kind, model.Pattern)
    }
