"""The session's intent: none, one that the root names, or any that a host could pass inline."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from apc.analysis.calls.call import Call
from apc.analysis.solver.terms import Term, and_, any_of, equal, implies, not_, or_
from apc.analysis.solver.variables import Variables
from apc.ir.intents import IntentTerms
from apc.ir.program import Agent, Tool
from apc.language.vocabulary import INTENT_MODES, IntentMode

_ENFORCED: Collection[IntentMode] = ("strict", "require_approval")


class Given(NamedTuple):
    name: str | None = None
    inline_mode: IntentMode | None = None


class Intents:
    def __init__(self, variables: Variables, call: Call, roots: Sequence[Agent]) -> None:
        self._variables, self._call, self._roots = variables, call, roots
        self._opening = variables.of_the_session("opening")
        named = [Given(name) for name in sorted({name for root in roots for name in root.intents})]
        inline = [Given(inline_mode=mode) for mode in INTENT_MODES]
        self.given = self._opening.choice([Given(), *named, *inline], "intent")
        self.is_inline = self.given.among(inline)
        shared = [tool for tool in roots[0].tools if tool in roots[-1].tools]
        self._is_alike = all(len(sides) == len(roots) for sides in call.resources.texts) and all(
            _classing(roots[0].tools[tool]) == _classing(roots[-1].tools[tool]) for tool in shared
        )
        # An inline intent's globs can be any. So for each side: whether the call's class has some, whether the
        # call stays within them, and whether it touches a denied resource.
        scopes = [variables.of_each_step("step", "inline", 0 if self._is_alike else n) for n in range(len(roots))]
        self.is_limited, self.is_within, self.is_denied = (
            [scope.flag(key) for scope in scopes] for key in ("limited", "within", "denied")
        )
        variables.preferences += [not_(self.is_inline), self.given.is_(Given()), self.given.is_(inline[0])]
        variables.preferences += [not_(term) for term in (*self.is_limited, *self.is_denied)]

    def permits(self, action: str) -> Term:
        """An inline intent lists this class."""
        return self._opening.flag("permits", action)

    def relate(self, classes: Sequence[Mapping[str, Term]]) -> None:
        """The same globs make the same of the same resources."""
        facts, resources = self._variables.facts, self._call.resources
        facts += (implies(is_denied, resources.exist(side)) for side, is_denied in enumerate(self.is_denied))
        if self._is_alike:
            return
        same_class = any_of(and_(holds, classes[1].get(action, False)) for action, holds in classes[0].items())
        facts.append(implies(same_class, equal(*self.is_limited)))
        for side, other in ((0, 1), (1, 0)):
            stays = implies(and_(same_class, self.is_within[other]), self.is_within[side])
            is_denied_too = implies(self.is_denied[side], self.is_denied[other])
            facts.append(implies(resources.has_no_more(side), and_(stays, is_denied_too)))

    def exists(self, side: int) -> Term:
        return self.given.among(g for g in self.given.options if g.name is None or g.name in self._roots[side].intents)

    def is_enforced(self, side: int) -> Term:
        named = (Given(name) for name, terms in self._named(side).items() if terms.mode in _ENFORCED)
        return self.given.among([*named, *(Given(inline_mode=mode) for mode in _ENFORCED)])

    def lists_class(self, side: int, classes: Mapping[str, Term]) -> Term:
        named = (
            and_(self.given.is_(Given(name)), any_of(classes.get(action, False) for action in terms.actions))
            for name, terms in self._named(side).items()
        )
        inline = any_of(and_(holds, self.permits(action)) for action, holds in classes.items())
        return or_(*named, and_(self.is_inline, inline))

    def covers(self, side: int, classes: Mapping[str, Term], tools_of: Mapping[str, Collection[str]]) -> Term:
        """Given that it lists the call's class."""
        resources, tools = self._call.resources, self._roots[side].tools
        limits = [(and_(self.is_inline, self.is_limited[side]), not_(self.is_within[side]))] + [
            (and_(self.given.is_(Given(name)), classes[action]), resources.miss(side, own.regex, tools_of[action]))
            for name, terms in self._named(side).items()
            for action, own in terms.actions.items()
            if own.limited and action in classes
        ]
        strays = any_of(and_(applies, or_(misses, not_(resources.exist(side)))) for applies, misses in limits)
        return or_(not_(strays), self._call.tool.among(name for name, tool in tools.items() if tool.touches_nothing))

    def denies_a_resource(self, side: int) -> Term:
        named = (
            and_(self.given.is_(Given(name)), self._call.resources.hit(side, terms.deny.regex, self._call.tools))
            for name, terms in self._named(side).items()
        )
        return or_(*named, and_(self.is_inline, self.is_denied[side]))

    def _named(self, side: int) -> dict[str, IntentTerms]:
        return {name: intent.terms for name, intent in self._roots[side].intents.items()}


def _classing(tool: Tool) -> object:
    return tool.table.profile.action, [(case.when, case.table.profile.action) for case in tool.cases]
