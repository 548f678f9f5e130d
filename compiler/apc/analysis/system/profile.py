"""What one side takes the call to be: its case, class, properties, sensitivity and damage."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import TypeVar

from apc.analysis.solver.terms import (
    Term,
    all_of,
    and_,
    any_of,
    at_most,
    equal,
    first_of,
    greatest,
    implies,
    less,
    not_,
    total,
)
from apc.analysis.system.world import World
from apc.errors import OutOfReach
from apc.ir import updates
from apc.ir.program import Table, Tool
from apc.ir.registers import Step
from apc.ir.updates import Risk
from apc.language.vocabulary import LABELS, PROPERTIES, SENSITIVITIES, Property
from apc.manifest.linking import default_sensitivity

# A tool and one of its cases, or None where no case applies.
Kind = tuple[str, int | None]
Value = TypeVar("Value")
TOOL, LABELLED = "tool", "labels"
_MOST_GROUPS_OF_RISKS = 6


def tables_of(name: str, tool: Tool) -> Iterator[tuple[Kind, Table]]:
    yield (name, None), tool.table
    yield from (((name, number), case.table) for number, case in enumerate(tool.cases))


class Profile:
    def __init__(self, world: World, side: int) -> None:
        self._world, self._side, self._agents = world, side, world.agents[side]
        # The agents of a chain agree on a tool's facts, and every chain has the root.
        self.tools = world.roots[side].tools
        self._stated = {kind: table.profile for each in self.tools.items() for kind, table in tables_of(*each)}
        self.cases: dict[Kind, Term] = {}
        # A value that decides the call's case is missing or mistyped.
        self.is_undetermined = any_of(self._choose_case(name, tool) for name, tool in self.tools.items() if tool.cases)
        self.classes = self._split(lambda profile: profile.action)
        self.tools_of: dict[str, set[str]] = defaultdict(set)
        for (tool, _), profile in self._stated.items():
            self.tools_of[profile.action].add(tool)
        self._holders: dict[Risk, list[str]] = defaultdict(list)
        for name, risk in ((name, risk) for name, agent in self._agents.items() for risk in agent.risks):
            self._holders[risk].append(name)
        self.risks = {r: and_(world.chain.includes(names), self._is_at(r)) for r, names in self._holders.items()}
        # For each property, what may give it to the call: its tool, stored labels, or a policy's `resources`.
        self.sources = {name: self._sources_of(name) for name in PROPERTIES}
        self.has = {name: any_of(sources.values()) for name, sources in self.sources.items()}

    def is_among(self, kinds: Collection[Kind]) -> Term:
        tool, by_tool = self._world.call.tool, defaultdict[str, list[Kind]](list)
        for kind in kinds:
            by_tool[kind[0]].append(kind)
        whole = {name for name, own in by_tool.items() if len(own) > len(self.tools[name].cases)}
        some = (and_(tool.is_(kind[0]), self.cases[kind]) for kind in kinds if kind[0] not in whole)
        return any_of([tool.among(whole), *some])

    def hits(self, regex: str, tools: Collection[str] | None = None) -> Term:
        return self._world.call.resources.hit(self._side, regex, self.tools if tools is None else tools)

    def fills(self, step: Step) -> Term:
        has_it = step.resource is None or self.hits(step.resource.regex, self.tools_of.get(step.action, ()))
        return and_(self.classes.get(step.action, False), has_it)

    @cached_property
    def domains(self) -> dict[str, Term]:
        by_set = self._split(lambda profile: profile.domains)
        names = sorted({name for domains in by_set for name in domains})
        return {name: any_of(holds for domains, holds in by_set.items() if name in domains) for name in names}

    @cached_property
    def cost(self) -> Term:
        return self._amount(lambda profile: profile.cost)

    @cached_property
    def is_irreversible(self) -> Term:
        listed = {
            n: [t for t, own in a.tools.items() if own.table.profile.irreversible] for n, a in self._agents.items()
        }
        return any_of(
            and_(self._world.chain.includes([n]), self._world.call.tool.among(own)) for n, own in listed.items()
        )

    @cached_property
    def blast(self) -> Term:
        """Its tool's, and for each resource the highest among the risks that the chain has."""
        groups = defaultdict[tuple[str, ...], list[Risk]](list)
        for risk, names in ((risk, names) for risk, names in self._holders.items() if risk.adds.blast):
            groups[() if self._world.root in names else tuple(names)].append(risk)
        everywhere = groups.pop((), [])
        if len(groups) > _MOST_GROUPS_OF_RISKS:
            raise OutOfReach(f"over {_MOST_GROUPS_OF_RISKS} sets of sub-agents add a blast of their own to resources")
        subsets = (some for size in range(len(groups), 0, -1) for some in itertools.combinations(groups, size))
        cases = (
            (
                all_of(map(self._world.chain.includes, some)),
                self._blast_of([*everywhere, *(risk for names in some for risk in groups[names])]),
            )
            for some in subsets
        )
        return total([self._amount(lambda profile: profile.blast), first_of(cases, self._blast_of(everywhere))])

    def has_sensitivity_among(self, levels: Collection[str]) -> Term:
        return _is_among(greatest(itertools.chain(*self._levels.values())), levels)

    def has_sources_among(self, policy: str, levels: Collection[str]) -> Term:
        own = greatest([*self._levels[TOOL], *self._levels.get(policy, ())])
        others = [greatest(each) for source, each in self._levels.items() if source not in (TOOL, policy)]
        return and_(_is_among(own, levels), *(implies(less(own, each), _is_among(each, levels)) for each in others))

    @cached_property
    def _levels(self) -> dict[str, list[tuple[Term, int]]]:
        """By source, each sensitivity that it may give the call."""
        stated, found = self._split(lambda profile: profile.sensitivity), self._world.labels.found[self._side]
        levels = {
            TOOL: [(holds, SENSITIVITIES.index(level)) for level, holds in stated.items()],
            LABELLED: [(found[label], SENSITIVITIES.index(default_sensitivity([label]))) for label in LABELS],
        }
        for risk, applies in self.risks.items():
            levels.setdefault(str(risk.adds.origin.policy), []).append((applies, risk.adds.sensitivity))
        return levels

    def _is_at(self, risk: Risk) -> Term:
        """Some resource matches it, and is not excepted."""
        hit, resources = self.hits(risk.regex), self._world.call.resources
        if not risk.excepted:
            return hit
        is_spared, is_left = self.hits(risk.excepted), resources.miss(self._side, risk.excepted, self.tools)
        is_mixed = and_(hit, is_spared, is_left, resources.miss(self._side, risk.regex, self.tools))
        key = risk.regex, risk.excepted, *resources.parts.seen_by(self._side)
        self._world.variables.approximate(
            not_(is_mixed), "which of several resources are excepted", risk.adds.origin.source
        )
        return and_(hit, is_left, implies(is_mixed, self._world.variables.of_each_step("call").flag("at risk", key)))

    def _count_at(self, risks: Collection[Risk]) -> Term:
        """The resources at any of these."""
        resources, variables = self._world.call.resources, self._world.variables
        most = resources.count(self._side, {risk.regex for risk in risks}, self.tools)
        if not (excepting := [risk.excepted for risk in risks if risk.excepted]):
            return most
        key = frozenset((risk.regex, risk.excepted) for risk in risks), *resources.parts.seen_by(self._side)
        count, is_any = variables.of_each_step("call").amount("count at risk", key), any_of(map(self._is_at, risks))
        is_whole = implies(not_(any_of(map(self.hits, excepting))), equal(count, most))
        variables.facts += [is_whole, at_most(count, most), equal(is_any, less(0, count))]
        variables.approximate(implies(is_any, equal(count, most)), "how many resources are excepted")
        return count

    def _choose_case(self, name: str, tool: Tool) -> Term:
        none_so_far, undetermined = True, []
        for number, case in enumerate(tool.cases):
            condition = self._world.programs[self._side].conditions[case.when]
            truth = self._world.call.outcome(self._side, condition, [name], of_a_case=True).truth
            self.cases[name, number] = and_(none_so_far, not_(truth.false))
            undetermined.append(and_(self.cases[name, number], not_(truth.true)))
            none_so_far = and_(none_so_far, truth.false)
        self.cases[name, None] = none_so_far
        return and_(self._world.call.tool.is_(name), any_of(undetermined))

    def _sources_of(self, name: Property) -> dict[str, Term]:
        stated = self._split(lambda profile: name in profile.properties).get(True, False)
        sources = defaultdict[str, list[Term]](list, {TOOL: [stated]})
        sources[LABELLED] += (found for label, found in self._world.labels.found[self._side].items() if label == name)
        for risk in (risk for risk in self.risks if name in risk.adds.properties):
            sources[str(risk.adds.origin.policy)].append(self.risks[risk])
        return {source: any_of(terms) for source, terms in sources.items()}

    def _split(self, by: Callable[[updates.Profile], Value]) -> dict[Value, Term]:
        kinds = defaultdict[Value, list[Kind]](list)
        for kind, profile in self._stated.items():
            kinds[by(profile)].append(kind)
        return {value: self.is_among(own) for value, own in kinds.items()}

    def _amount(self, of: Callable[[updates.Profile], int]) -> Term:
        return greatest((holds, amount) for amount, holds in self._split(of).items() if amount)

    def _blast_of(self, risks: Collection[Risk]) -> Term:
        """Each resource adds each rise from one blast to the next, up to its own."""
        rises = itertools.pairwise([0, *sorted({risk.adds.blast for risk in risks})])
        return total((high - low) * self._count_at([r for r in risks if r.adds.blast >= high]) for low, high in rises)


def _is_among(level: Term, names: Collection[str]) -> Term:
    return any_of(equal(level, number) for number, name in enumerate(SENSITIVITIES) if name in names)
