"""The terms on which one side's questions about a call can be answered. approval/ says the same for OPA."""

from collections.abc import Callable, Iterator
from functools import cached_property

from apc.analysis.solver.terms import Term, all_of, and_, any_of, greatest, implies, least, less, not_
from apc.analysis.system.side import Side, is_any
from apc.analysis.system.world import World
from apc.ir.checks import conditions_of
from apc.ir.program import Condition
from apc.ir.reviews import GrantTerms, ReviewerRule, ReviewTerms
from apc.language.units import MILLION, UNBOUNDED

_DEFAULT_TTL = 300 * MILLION
_NO_TERMS = ReviewTerms()


class Reviews:
    def __init__(self, world: World, side: Side) -> None:
        self._world, self._side, self._root = world, side, world.roots[side.index]
        delays = [
            (each.when, self._terms(each.finding.policy).delay if each.finding.code == "irreversible" else None)
            for each in side.questions
        ]
        timed = [(when, delay) for when, delay in delays if delay is not None]
        # Silence answers every question, after this long.
        self.counts_down = and_(bool(timed), not_(any_of(when for when, delay in delays if delay is None)))
        self.delay = greatest(timed)

    @cached_property
    def ttl(self) -> Term:
        """Any policy can shorten it. Only the root agent can lengthen it for another policy's finding."""
        stated = [(in_force, ttl) for in_force, terms in self._in_force() if (ttl := terms.ttl) is not None]
        at_the_root = [name for name in self._root.policies if self._terms(name).ttl is not None]
        asking = is_any(each for each in self._side.questions if each.finding.policy not in at_the_root)
        return least([*stated, (and_(self._root.origin.policy not in at_the_root, asking), _DEFAULT_TTL)], UNBOUNDED)

    @cached_property
    def rules(self) -> list[tuple[Term, ReviewerRule]]:
        """Each with whether it is in force."""
        return [(in_force, terms.reviewers) for in_force, terms in self._in_force() if terms.reviewers]

    @cached_property
    def offers_a_grant(self) -> Term:
        def offers(policy: str | None) -> Term:
            return any_of(self._side.profile.classes.get(action, False) for action in self._terms(policy).grants)

        offered = [(q.when, q.finding.code != "provenance" and offers(q.finding.policy)) for q in self._side.questions]
        return any(term is not False for _, term in offered) and all_of(implies(*each) for each in offered)

    @cached_property
    def offers(self) -> list[tuple[Term, GrantTerms]]:
        """Each with whether its policy asks about a call of its class."""
        return [
            (and_(each.when, self._side.profile.classes.get(action, False)), terms)
            for each in self._side.questions
            for action, terms in self._terms(each.finding.policy).grants.items()
        ]

    def grant(self, part: Callable[[GrantTerms], int]) -> Term:
        """The narrowest among those of the policies that ask."""
        return least(((applies, part(terms)) for applies, terms in self.offers), 0)

    @cached_property
    def grants_several_uses(self) -> Term:
        return and_(self.offers_a_grant, less(1, self.grant(lambda own: own.max_uses)))

    def conditions(self) -> Iterator[tuple[Term, Condition]]:
        """An approval is bound to what these read. Each comes with whether a question about the call rests on it."""
        side, tool = self._side, self._world.call.tool
        by_cases = [(tool.is_(name), case.when) for name, own in side.profile.tools.items() for case in own.cases]
        for when, check in ((each.when, each.check) for each in side.questions if each.check):
            read = [*((True, name) for name in conditions_of(check)), *(by_cases if check.rests_on_case else ())]
            yield from ((and_(when, holds), side.program.conditions[name]) for holds, name in read)

    def _terms(self, policy: str | None) -> ReviewTerms:
        known = self._side.program.policies
        return known[policy].review if policy and policy in known else _NO_TERMS

    def _in_force(self) -> Iterator[tuple[Term, ReviewTerms]]:
        agents = self._side.agents
        for policy in dict.fromkeys(policy for agent in agents.values() for policy in agent.policies):
            bound = [name for name, agent in agents.items() if policy in agent.policies]
            yield self._world.chain.includes(bound), self._terms(policy)
