"""The findings that one side's check tables raise on a step. checks/ says the same for OPA."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from apc.analysis.solver.terms import Term, all_of, and_, any_of, not_, or_
from apc.analysis.system.atoms import Atoms, Where
from apc.analysis.system.profile import Kind, tables_of
from apc.analysis.system.world import World
from apc.ir.atoms import Atom
from apc.ir.checks import Check, Finding
from apc.ir.node import encode
from apc.ir.program import Agent, Checks, Occasion, Table, Tool
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL


class Raised(NamedTuple):
    finding: Finding
    when: Term
    hop: int = 0
    # None for a stop, which no table has.
    check: Check | None = None
    # For each entry of its `unless`, whether that spares the step.
    waivers: Sequence[Term] = ()


def stop(code: str, source: str | None, when: Term) -> Raised:
    return Raised(Finding(source=source, code=code, effect=DENY, message="", detail={}), when)


class Tables:
    def __init__(self, world: World, side: int, atoms: Atoms) -> None:
        self._world, self._side, self._atoms = world, side, atoms
        self._program, self._agents, self._root = world.programs[side], world.agents[side], world.roots[side]

    @cached_property
    def stops(self) -> list[Raised]:
        """What keeps a call from reaching its tables."""
        return [*self._unread(), *self._of_tools(lambda tool, _: tool.preconditions, only_the_callers=True)]

    def of_calls(self) -> list[Raised]:
        raised = [*self.stops, *self._of_tools(lambda _, table: table.checks), *self._of_intents()]
        return [*raised, *self._advice(raised)]

    def of_openings(self) -> Iterator[Raised]:
        for check in (*self._root.checks["open"], *self._root.checks["start"]):
            yield from self._evaluated(check, self._world.move.kind.is_("open"), 0, [self._root.name])

    def of_delegations(self) -> Iterator[Raised]:
        chain, move = self._world.chain, self._world.move
        yield from self.of_each_hop("delegate", move.kind.is_("delegate"))
        for hop in chain.hops:
            listed = sorted({callee for name in chain.agents[hop].options for callee in self._program.callees[name]})
            for check, names in _holders({name: self._program.agents[name] for name in listed}, "start"):
                starts = and_(move.kind.is_("delegate"), chain.caller.is_(hop), move.callee.among(names))
                yield from self._evaluated(check, starts, hop + 1, names)

    def of_each_hop(self, occasion: Occasion, applies: Term) -> Iterator[Raised]:
        chain = self._world.chain
        for hop in chain.hops:
            for check, names in _holders({name: self._agents[name] for name in chain.agents[hop].options}, occasion):
                yield from self._evaluated(check, and_(applies, chain.has_at(hop, names)), hop, names)

    def _evaluated(
        self, check: Check, applies: Term, hop: int, agents: Sequence[str], tools: Sequence[str] = ()
    ) -> Iterator[Raised]:
        def all_hold(conjunction: Iterable[Atom]) -> Term:
            return all_of(
                self._atoms.holds(atom, Where(hop, agents, tools, check.finding.source)) for atom in conjunction
            )

        waivers = [all_hold(waiver) for waiver in check.unless]
        if (fails := and_(applies, not_(any_of(waivers)))) is False:
            return
        fails = and_(fails, not_(all_hold([check.test])))
        for each in check.alternatives:
            is_chosen = all_hold(each.when)
            yield Raised(each.finding, and_(fails, is_chosen), hop, check)
            fails = and_(fails, not_(is_chosen))
        yield Raised(check.finding, fails, hop, check, [and_(applies, each) for each in waivers])

    def _unread(self) -> Iterator[Raised]:
        world, tool, profile = self._world, self._world.call.tool, self._atoms.profile
        for name, agent in self._agents.items():
            is_unlisted = and_(world.move.kind.is_("call"), world.chain.includes([name]), not_(tool.among(agent.tools)))
            yield stop("unknown_tool", agent.origin.source, is_unlisted)
        is_invalid = or_(not_(world.validity.is_valid[self._side]), profile.is_undetermined)
        yield stop("invalid_arguments", None, and_(tool.among(profile.tools), is_invalid))

    def _of_tools(self, listed: Callable[[Tool, Table], Checks], *, only_the_callers: bool = False) -> Iterator[Raised]:
        """Each check is encoded once for each hop, however many agents and tools have it."""
        chain, profile, checks = self._world.chain, self._atoms.profile, dict[bytes, Check]()
        holders: dict[bytes, dict[str, list[Kind]]] = defaultdict(lambda: defaultdict(list))
        for agent in self._agents.values():
            for name, tool in (item for item in agent.tools.items() if item[0] in profile.tools):
                for kind, table in tables_of(name, tool):
                    checks |= (own := {encode(check): check for check in listed(tool, table)})
                    for key in own:
                        holders[key][agent.name].append(kind)
        for key, by_agent in holders.items():
            is_called = {name: profile.is_among(kinds) for name, kinds in by_agent.items()}
            tools = list(dict.fromkeys(tool for kinds in by_agent.values() for tool, _ in kinds))
            for hop in chain.hops:
                names = [name for name in chain.agents[hop].options if name in by_agent]
                applies = any_of(and_(chain.has_at(hop, [name]), is_called[name]) for name in names)
                applies = and_(applies, not only_the_callers or chain.caller.is_(hop))
                yield from self._evaluated(checks[key], applies, hop, names, tools) if names else ()

    def _of_intents(self) -> Iterator[Raised]:
        given, named, is_call = self._world.intents.given, self._root.intents, self._world.move.kind.is_("call")
        for each in given.options:
            inline = self._program.inline_intents[each.inline_mode] if each.inline_mode else ()
            for check in named[each.name].checks if each.name and each.name in named else inline:
                yield from self._evaluated(check, and_(is_call, given.is_(each)), 0, (), list(self._root.tools))

    def _advice(self, others: Sequence[Raised]) -> Iterator[Raised]:
        """It is skipped where the call is denied, or where its own policy, the root or an inline intent asks."""
        is_denied = any_of(each.when for each in others if each.finding.effect == DENY)
        for each in self._of_tools(lambda tool, _: tool.advisories):
            sparing = (each.finding.policy, self._root.origin.policy, "intent:inline")
            asking = (o.when for o in others if o.finding.effect == REQUIRE_APPROVAL and o.finding.policy in sparing)
            yield each._replace(when=and_(each.when, not_(or_(is_denied, *asking))))


def _holders(agents: Mapping[str, Agent], occasion: Occasion) -> Iterable[tuple[Check, list[str]]]:
    found: dict[bytes, tuple[Check, list[str]]] = {}
    for name, check in ((name, check) for name, agent in agents.items() for check in agent.checks[occasion]):
        found.setdefault(encode(check), (check, []))[1].append(name)
    return found.values()
