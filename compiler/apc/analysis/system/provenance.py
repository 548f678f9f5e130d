"""Which of the call's values one side doubts, as provenance.rego has it."""

import itertools
from functools import cached_property

from apc.analysis.solver.terms import Term, all_of, and_, any_of, implies, not_, or_
from apc.analysis.system.profile import Profile
from apc.analysis.system.values import Cell
from apc.analysis.system.world import World
from apc.ir.program import ValueKind


class Provenance:
    def __init__(self, world: World, side: int, profile: Profile) -> None:
        self._world, self._side, self._profile, self._agents = world, side, profile, world.agents[side]
        self._vouched = {
            cell: {
                action: world.variables.flag(side, "vouched", cell.key, action, cell=cell.key)
                for action in world.values.classes(side, cell.kind)
            }
            for cells in world.values.cells.values()
            for cell in cells
        }
        # By hop, and by whether they are links.
        self._doubts = {
            (hop, is_link): {
                cell: and_(is_held, self._checks(hop, is_link), not_(self._has_a_source(hop, cell)))
                for cell, is_held in world.values.checked_by(side, is_link=is_link)
            }
            for hop in world.chain.hops
            for is_link in (False, True)
        }

    def doubts(self, hop: int, *, is_link: bool) -> Term:
        return any_of(self._doubts[hop, is_link].values())

    @cached_property
    def answers(self) -> dict[bool, Term]:
        """Whether `vouched()` comes to this for the chain, or on the terms of some hop."""
        hops, values = self._world.chain.hops, self._world.values
        has_values = any_of(is_held for _, is_held in values.checked_by(self._side, is_link=False))
        doubts = [or_(self.doubts(hop, is_link=False), self.doubts(hop, is_link=True)) for hop in hops]
        is_content = (and_(self._checks(hop, False), not_(doubts[hop])) for hop in hops)
        return {True: and_(has_values, or_(not_(any_of(doubts)), *is_content)), False: or_(not_(has_values), *doubts)}

    def remember(self, is_asked_about: Term) -> None:
        """A reviewer who was asked about provenance vouches for every value that was doubted."""
        variables, is_approved = self._world.variables, and_(self._world.move.admitted, is_asked_about)
        has_approved = variables.flag(self._side, "has approved")
        has_approved.set_when(is_approved)
        variables.guesses.append(not_(has_approved.now))
        for cell, by_class in self._vouched.items():
            is_doubted = any_of(doubts.get(cell, False) for doubts in self._doubts.values())
            by_class[""].set_when(and_(is_approved, is_doubted, cell.is_readable))
            for action, register in by_class.items():
                by_result, by_earlier = self._world.values.vouching(self._side, cell, action)
                register.set_when(by_result)
                could_be = or_(by_earlier, not action and has_approved.now)
                variables.facts.append(implies(register.now, and_(cell.is_readable, could_be)))

    def guess_against(self, other: "Provenance") -> None:
        """What this side has had vouched for, the other has too, or accepts anyway."""
        for cell, theirs in other._vouched.items():
            kinds = {(agent.provenance or {}).get(cell.kind): None for agent in other._agents.values()}
            for own, kind, their in itertools.product(self._vouched[cell].values(), kinds, theirs.values()):
                is_accepted = or_(theirs[""].now, their.now, _is_accepted(cell, kind))
                self._world.variables.guesses.append(implies(own.now, is_accepted))

    def _declares(self, hop: int) -> Term:
        return self._world.chain.has_at(hop, [n for n, agent in self._agents.items() if agent.provenance is not None])

    def _checks(self, hop: int, is_link: bool) -> Term:
        """A root without `provenance` checks trusted arguments too, unless it leaves the tool to an agent with it."""
        if hop or is_link:
            return self._declares(hop)
        chain, tool = self._world.chain, self._world.call.tool
        reserves = [
            chain.of_agent(each, {name: tool.among(agent.reserves) for name, agent in self._agents.items()})
            for each in chain.hops
        ]
        is_left = any_of(and_(self._declares(each), all_of(reserves[:each])) for each in chain.hops[1:])
        return or_(self._declares(0), not_(is_left))

    def _has_a_source(self, hop: int, cell: Cell) -> Term:
        agents = (self._agents[name] for name in self._world.chain.agents[hop].options)
        by_terms = {agent.name: _is_accepted(cell, (agent.provenance or {}).get(cell.kind)) for agent in agents}
        vouchers = (
            and_(register.now, not action or self._profile.classes.get(action, False))
            for action, register in self._vouched[cell].items()
        )
        return or_(self._world.chain.of_agent(hop, by_terms), *vouchers)


def _is_accepted(cell: Cell, kind: ValueKind | None) -> Term:
    return kind is not None and or_(kind.from_request and cell.is_in_request, cell.texts.hit(kind.allow.regex))
