"""`scope`: the resources, classes and data that a policy keeps its agents to."""

from collections.abc import Iterator
from functools import cached_property

from apc.ir.atoms import Avoids, Never, SourcesAmong, Within
from apc.ir.checks import Check, Origin
from apc.language import globs
from apc.language.vocabulary import SENSITIVITIES
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import finding, origin, show_list
from apc.manifest import model


class Scope(Feature):
    advice = {
        "resource_scope": Advice(
            "What it would touch is out of scope. Keep to what the task is about.",
            "Keep to permitted resources, or change the scope at {at}.",
        ),
        "action_scope": Advice(operator="Use a tool of a permitted class, or add this class at {at}."),
        "data_scope": Advice(operator="Keep to permitted data, or add this sensitivity at {at}."),
    }

    def checks(self, call: Call) -> Iterator[Check]:
        if (scope := self.policy.scope) is None:
            return
        yield from self._denied
        if call.facts.resource != ():
            yield from self._permitted
        if scope.actions is not None and call.profile.action not in scope.actions:
            message = "the class {action} is not in scope.actions"
            yield Check(
                Never(), finding(self._at(scope, "actions"), "action_scope", message, action=call.profile.action)
            )
        if scope.data is not None:
            test = SourcesAmong(self.policy.label, tuple(level for level in SENSITIVITIES if level in scope.data))
            yield Check(test, finding(self._at(scope, "data"), "data_scope", "{level} data is not in scope.data"))

    @cached_property
    def _denied(self) -> list[Check]:
        if not ((scope := self.policy.scope) and scope.deny):
            return []
        message = "the call touches a resource that scope.deny forbids ({globs})"
        at, listed = self._at(scope, "deny"), show_list(scope.deny)
        test = Avoids(globs.forbidding(scope.deny, trees=self.context.trees))
        return [Check(test, finding(at, "resource_scope", message, shows=("resources",), globs=listed))]

    @cached_property
    def _permitted(self) -> list[Check]:
        if not (scope := self.policy.scope) or scope.resources is None:
            return []
        message = "the call does not stay within scope.resources ({globs})"
        at, listed = self._at(scope, "resources"), show_list(scope.resources)
        test = Within(globs.permitting(scope.resources, trees=self.context.trees))
        return [Check(test, finding(at, "resource_scope", message, shows=("resources",), globs=listed))]

    def _at(self, scope: model.Scope, key: str) -> Origin:
        return origin(self.policy, f"scope.{key}", scope.given[key])
