"""`rules`: calls that a policy forbids, or wants a reviewer to see."""

from collections.abc import Iterator
from functools import cached_property

from apc.ir.atoms import Avoids, Never
from apc.ir.checks import Check
from apc.ir.expressions import Operation
from apc.language import globs
from apc.lowering.feature import CAUSES, Advice, Call, Feature, text_of
from apc.lowering.findings import entry_origin, finding, show_list, told
from apc.manifest.diagnostics import Name
from apc.manifest.expressions import Condition
from apc.manifest.model import Rule


class Rules(Feature):
    advice = {"rule": Advice(operator="Make a call that the rule does not match, or change the rule at {at}.")}

    def checks(self, call: Call) -> Iterator[Check]:
        return (check for rule, tools, check in self._rules if call.is_selected(tools, rule.classes))

    @cached_property
    def _rules(self) -> list[tuple[Rule, str | None, Check]]:
        return [
            (rule, globs.forbidding(rule.tools) if rule.tools else None, self._check(rule))
            for rule in self.policy.rules
        ]

    def _check(self, rule: Rule) -> Check:
        """A rule fires unless one of its selectors is shown to miss."""
        lists = (("tools", rule.tools), ("classes", rule.classes), ("resources", rule.resources))
        words = [f"{key} [{show_list(names)}]" for key, names in lists if names]
        stated = (("calls where", rule.when), ("unless", rule.unless))
        words += (f"{word} {text_of(condition).text}" for word, condition in stated if condition)
        fires = _firing(rule)
        found = finding(
            entry_origin(self.policy, rule),
            "rule",
            "the call matches a rule on {selectors}",
            effect=rule.effect,
            detail={**told(rule), **({"condition": text_of(fires)} if fires else {})},
            shows=CAUSES if fires else (),
            selectors=", ".join(words),
        )
        return Check(
            self.context.evaluates(fires, False) if fires else Never(),
            found,
            unless=((Avoids(globs.forbidding(rule.resources, trees=self.context.trees)),),) if rule.resources else (),
            rests_on_case=bool(rule.classes),
        )


def _firing(rule: Rule) -> Condition | None:
    """`when` and `unless` as one condition."""
    if rule.unless is None:
        return rule.when
    expression, text = Operation("negate", (rule.unless.expression,)), f"not ({rule.unless.text.strip()})"
    if rule.when:
        expression, text = Operation("all_of", (rule.when.expression, expression)), f"({rule.when.text}) and {text}"
    return Condition(expression, Name(text), (*(rule.when.mentions if rule.when else ()), *rule.unless.mentions))
