"""The counters of a session and of its principals on one side."""

from functools import cached_property
from typing import assert_never

from apc.analysis.solver.terms import Term, all_of, and_, at_most, equal, greatest, implies, ite, lesser, or_, plus
from apc.analysis.solver.variables import Register
from apc.analysis.system.chain import cell_of
from apc.analysis.system.profile import Profile
from apc.analysis.system.world import World
from apc.ir.atoms import UsageFits
from apc.language.units import MILLION, UNBOUNDED


class Budgets:
    def __init__(self, world: World, side: int, profile: Profile) -> None:
        self._world, self._side, self._profile, self._move = world, side, profile, world.move
        # These change on a denial, so they are set once the side has all its findings.
        self.denials: dict[int, Register] = {}
        self.style_denials: dict[tuple[str, str], Register] = {}

    def usage_fits(self, atom: UsageFits, hop: int) -> Term:
        move, is_above, counter = self._move, self._world.chain.has(hop), self._counter(atom.meter, atom.max, hop)
        match atom.meter:
            case "steps":
                used = move.count(counter, ite(and_(is_above, move.kind.among(("call", "delegate"))), 1, 0))
            case "spend":
                used = self._spent(counter, hop)
            case "tokens":
                used = move.count(counter, 0, ite(is_above, move.before("tokens"), 0))
            case "denials":
                self.denials[hop], used = counter, plus(counter.now, move.denials_skipped)
            case _:
                assert_never(atom.meter)
        return at_most(plus(used, atom.adds), atom.max)

    def irreversible_fits(self, most: int) -> Term:
        used = self._move.count(self._counter("irreversible", most), ite(self._profile.is_irreversible, 1, 0))
        return implies(self._profile.is_irreversible, at_most(plus(used, 1), most))

    def blast_fits(self, most: Term) -> Term:
        blast = self._profile.blast
        return or_(equal(blast, 0), at_most(plus(self._move.count(self._counter("blast", most), blast), blast), most))

    @cached_property
    def inherited_blast_fits(self) -> Term:
        chain, agents = self._world.chain, self._world.agents[self._side]
        ceiling, fits = UNBOUNDED, []
        for hop in chain.hops[1:]:
            parents = (agents[name] for name in chain.agents[hop - 1].options)
            handed = {each.name: handed_down(ceiling, each.blast_ceiling, each.blast_factor) for each in parents}
            if (is_unbounded := equal(ceiling := chain.of_agent(hop - 1, handed), UNBOUNDED)) is not True:
                fits.append(implies(chain.has(hop), or_(is_unbounded, self.blast_fits(ceiling))))
        return all_of(fits)

    def style_has_denied(self, policy: str, tool: str, times: int) -> Term:
        counter = self.style_denials[policy, tool] = self._world.variables.counter(self._side, "style", policy, tool)
        return and_(self._world.call.tool.is_(tool), at_most(times, counter.now))

    def _spent(self, counter: Register, hop: int) -> Term:
        """A carry-over does not price calls again, so the new side may find them at the lower of the two prices."""
        world, cost, is_above = self._world, self._profile.cost, self._world.chain.has(hop)
        charged = ite(is_above, self._move.before("spend"), 0)
        spent = self._move.count(counter, ite(is_above, cost, 0), charged)
        if not (self._side and world.may_be_carried_over):
            return spent
        tools = world.roots[0].tools.items()
        earlier = greatest((world.call.tool.is_(name), tool.table.profile.cost) for name, tool in tools)
        lowest = world.variables.counter(self._side, "spend", hop, "at least", cell=cell_of(hop))
        at_least = self._move.count(lowest, ite(is_above, lesser(cost, earlier), 0), charged)
        unpriced = world.variables.of_each_step("step").amount("unpriced", hop)
        world.variables.approximate(equal(unpriced, 0), "what a session spent before it was carried over")
        return ite(at_most(at_least + unpriced, spent), spent - unpriced, spent)

    def _counter(self, meter: str, most: Term, hop: int = 0) -> Register:
        counter = self._world.variables.counter(self._side, meter, hop, cell=cell_of(hop))
        if isinstance(most, int):
            self._world.variables.ceilings[counter, most] = None
        return counter


def handed_down(inherited: Term, own: int, factor: int) -> Term:
    """The blast ceiling of a sub-agent, from those of its parent."""
    lowest = lesser(inherited, own)
    scaled = lowest * factor // MILLION if isinstance(lowest, int) else lowest * factor / MILLION
    return ite(equal(lowest, UNBOUNDED), UNBOUNDED, scaled)
