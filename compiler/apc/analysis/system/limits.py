"""The limits and lifetime ceilings of one side."""

import itertools
from collections import defaultdict
from collections.abc import Collection

from apc.analysis.calls import templates, texts
from apc.analysis.calls.numbers import MILLIONTH
from apc.analysis.calls.operands import Number
from apc.analysis.solver.terms import (
    Term,
    all_of,
    and_,
    any_of,
    at_most,
    equal,
    greatest,
    implies,
    ite,
    less,
    lesser,
    not_,
    or_,
    plus,
)
from apc.analysis.solver.variables import Register
from apc.analysis.system.counts import Count
from apc.analysis.system.profile import Kind, Profile, tables_of
from apc.analysis.system.world import World
from apc.ir.atoms import LifetimeFits
from apc.ir.registers import Tally
from apc.language import automata
from apc.language.units import MILLION
from apc.language.vocabulary import ALL_UNDER

_FOLDER = f".*{ALL_UNDER}"
_MOST_NAMED = 20
# Names the register of the resource that could be any.
CHOSEN = ()


def spend_counter(agent: str) -> str:
    return f"spend of {agent}"


def maximum_of(stated: Number, most: int) -> tuple[Term, Term]:
    """Whether a limit can use it, and its millionths."""
    millionths = stated.units // MILLIONTH if isinstance(stated.units, int) else stated.units / MILLIONTH
    return and_(stated.is_one, at_most(0, stated.units)), lesser(millionths, most)


class StoredLimits:
    def __init__(self, world: World, side: int, profile: Profile) -> None:
        self._world, self._side, self._profile, self._variables = world, side, profile, world.variables
        self.counts: dict[tuple[str, str | None, int | None], Count] = {}
        self.pauses: dict[str, Register] = {}
        # The call has the resources of the last one that was counted. Otherwise a played call has new ones.
        self.repeats_resources = world.variables.of_each_step("step").flag("the same resources")
        self._variables.preferences.append(not_(self.repeats_resources))
        self._counted: dict[Tally, dict[str, list[Kind]]] = defaultdict(lambda: defaultdict(list))
        for name, agent in world.agents[side].items():
            listed = (item for item in agent.tools.items() if item[0] in profile.tools)
            for kind, table in (each for item in listed for each in tables_of(*item)):
                for tally in table.counts:
                    self._counted[tally][name].append(kind)
        self._distinct: list[tuple[Count, Collection[str]]] = []

    def fits(self, tally: Tally, source: str | None) -> Term:
        is_known, most = self._maximum(tally)
        terms = [self.is_measured(tally), is_known]
        for holder in self._counted[tally] if tally.per == "agent" else [None]:
            count = self._count(tally, holder, source)
            if tally.distinct:
                has_room = or_(equal(count.new, 0), at_most(MILLION * plus(count.used, count.new), most))
            else:
                has_room = at_most(plus(count.used, self._amount(tally)[1]), most)
            terms.append(implies(self._binds(tally, holder), has_room))
        return all_of(terms)

    def is_measured(self, tally: Tally) -> Term:
        resources, tools = self._world.call.resources, self._tools(tally)
        terms = [self._amount(tally)[0], "resource" not in tally.per or resources.exist(self._side)]
        if tally.distinct:
            regexes = tally.distinct.regex, _FOLDER
            # Where only some resources match each, one that matches both may be there or not.
            may_be_apart = all_of(resources.miss(self._side, regex, tools) for regex in regexes)
            is_apart = and_(may_be_apart, self._variables.of_each_step("call").flag("apart", regexes))
            terms.append(or_(is_apart, *(not_(resources.hit(self._side, regex, tools)) for regex in regexes)))
        return all_of(terms)

    def lifetime_fits(self, atom: LifetimeFits, source: str | None) -> Term:
        world = self._world
        if (key := (spend_counter(atom.agent), None, None)) not in self.counts:
            is_in_chain = world.chain.includes([atom.agent])
            charged = ite(and_(is_in_chain, world.roots[self._side].guarded), world.move.before("spend"), 0)
            adds = ite(is_in_chain, self._profile.cost, 0)
            count = self.counts[key] = Count(world, self._side, key[0], "agent", atom.max, source, adds, charged)
            count.used = plus(count.kept(adds), count.more)
            self.pauses[atom.agent] = self._variables.counter(self._side, "pause", atom.agent, lasts=True)
        is_paused = less(atom.max, self.pauses[atom.agent].now)
        return and_(at_most(plus(self.counts[key].used, atom.adds), atom.max), not_(is_paused))

    def finish(self) -> None:
        for count, tools in self._distinct:
            self._tell_resources_apart(count, tools)

    def _tell_resources_apart(self, count: Count, tools: Collection[str]) -> None:
        """A resource is new to a `distinct` count if it matches a regex that none of those counted does."""
        resources, variables, distinct = self._world.call.resources, self._variables, str(count.distinct)
        regexes = {r for own in resources.texts.values() for tool in tools for r in own.regexes(tool)}
        outlines = {templates.outline(template) for tool in tools for _, template in resources.parts.of(tool)}
        regexes |= outlines if 1 < len(outlines) <= _MOST_NAMED else set()
        seen, is_new = dict[str, Term](), dict[str, Term]()
        for regex in sorted(regexes - {_FOLDER, distinct}):
            flag = variables.flag(self._side, "counted", *count.key, regex, lasts=count.lasts)
            matches = and_(less(0, count.adds), resources.hit(self._side, regex, tools))
            flag.set_when(and_(self._world.move.admitted, matches, count.stays))
            is_counted = texts.is_within(regex, distinct) or not_(resources.miss(self._side, distinct, tools))
            seen[regex], is_new[regex] = flag.now, and_(matches, is_counted, not_(flag.now), equal(count.more, 0))
        pairs = itertools.combinations(seen, 2) if len(seen) <= _MOST_NAMED else ()
        for some in (*zip(seen), *(pair for pair in pairs if not automata.overlap(*pair))):
            variables.facts.append(implies(all_of(map(is_new.get, some)), at_most(len(some), count.new)))
            variables.guesses.append(implies(all_of(map(seen.get, some)), at_most(len(some), count.so_far())))

    def _maximum(self, tally: Tally) -> tuple[Term, Term]:
        """Whether it is determined, and what it is."""
        if not tally.max_by:
            return True, tally.max
        condition = self._world.programs[self._side].conditions[tally.max_by]
        return maximum_of(self._world.call.outcome(self._side, condition, self._tools(tally)).number, tally.max)

    def _tools(self, tally: Tally) -> list[str]:
        return list(dict.fromkeys(tool for kinds in self._counted[tally].values() for tool, _ in kinds))

    def _binds(self, tally: Tally, holder: str | None) -> Term:
        own = (item for item in self._counted[tally].items() if holder in (None, item[0]))
        return any_of(and_(self._world.chain.includes([name]), self._profile.is_among(kinds)) for name, kinds in own)

    def _amount(self, tally: Tally) -> tuple[Term, Term]:
        return self._world.call.amount(tally.sum, self._tools(tally)) if tally.sum else (True, MILLION)

    def _count(self, tally: Tally, holder: str | None, source: str | None) -> Count:
        if (key := (tally.counter, holder, tally.window)) in self.counts:
            return self.counts[key]
        sharing = [each for each in self._counted if each.counter == tally.counter]
        binding = [(self._binds(each, holder), each.max + 1) for each in sharing]
        most = min(each.max for each in sharing if each.window == tally.window)
        if tally.distinct:
            amount = self._world.call.resources.count(self._side, [tally.distinct.regex], self._tools(tally))
        else:
            # An amount that was let through unread could have been anything.
            amount = ite(*self._amount(tally), greatest(binding))
        adds = ite(any_of(binds for binds, _ in binding), amount, 0)
        count = Count(self._world, self._side, tally.counter, tally.per, most, source, adds, 0, holder, tally.window)
        count.except_failed = any(each.except_failed for each in sharing)
        self.counts[key] = count
        if tally.distinct:
            count.distinct, count.most = tally.distinct.regex, most // MILLION
            self._count_distinct(count, self._tools(tally))
        else:
            own = self._by_resource(count, self._tools(tally)) if count.is_by_resource else count.kept(adds)
            count.used = plus(own, count.more)
        return count

    def _by_resource(self, count: Count, tools: Collection[str]) -> Term:
        """A register for each resource that the manifests or the questions name, and one for the last of the others."""
        readings = (self._profile.tools[tool].reading for tool in tools)
        names = [name for each in readings for own in each.templates for name in templates.constants(own, each.args)]
        found = count.kept(count.adds, None, goes_on=self.repeats_resources)
        for name in list(dict.fromkeys([*self._world.named_resources, *names]))[:_MOST_NAMED]:
            if name is None:
                is_named = self._world.touches_the_chosen_one
            else:
                is_named = self._profile.hits(f"(?i:{automata.literal(name)})", tools)
            own = ite(is_named, count.kept(ite(is_named, count.adds, 0), CHOSEN if name is None else name), 0)
            found = ite(at_most(found, own), own, found)
        return found

    def _count_distinct(self, count: Count, tools: Collection[str]) -> None:
        count.new = self._variables.of_each_step("step").amount("new", count.side, *count.key)
        count.used = plus(count.kept(count.new), count.more)
        self._variables.facts.append(at_most(count.new, count.adds))
        self._variables.facts.append(implies(equal(count.used, 0), equal(count.new, count.adds)))
        is_plain = equal(count.new, ite(and_(self.repeats_resources, less(0, count.used)), 0, count.adds))
        self._variables.approximate(is_plain, "which resources were counted before", count.source)
        self._distinct.append((count, tools))
        if count.per == "session" and not (count.window or count.except_failed or self._world.may_be_carried_over):
            self._count_constants_once(count, tools)

    def _count_constants_once(self, count: Count, tools: Collection[str]) -> None:
        """A tool whose templates have no placeholder has the same resources each time."""
        call, is_counted = self._world.call, less(0, count.adds)
        for tool in tools:
            if not any(map(templates.placeholders, self._profile.tools[tool].reading.templates)):
                flag = self._variables.flag(self._side, "counted tool", *count.key, tool)
                flag.set_when(and_(self._world.move.admitted, call.tool.is_(tool), is_counted))
                self._variables.facts.append(implies(and_(call.tool.is_(tool), flag.now), equal(count.new, 0)))
