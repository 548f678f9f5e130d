"""For each chain of an agent: which tools it may reach, and its blast ceiling at each hop."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from apc.analysis.limits import Limits
from apc.analysis.questions import Sessions
from apc.analysis.solver.terms import Term, all_of, and_, equal
from apc.analysis.solver.transitions import Goal
from apc.analysis.system.budgets import handed_down
from apc.analysis.system.chain import Chain
from apc.errors import OutOfReach
from apc.ir.program import Agent
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED, show_millionths

MOST_CHAINS = 200


@dataclass
class Reach:
    """Like a proof, this errs toward more tools."""

    agents: list[Agent]
    # Each with whether it always needs a reviewer.
    tools: dict[str, bool]

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    def to_json(self) -> Json:
        inherited, ceilings = UNBOUNDED, []
        for agent in self.agents:
            ceilings.append(min(inherited, agent.blast_ceiling))
            inherited = handed_down(inherited, agent.blast_ceiling, agent.blast_factor)
        return {
            "chain": self.names,
            "tools": sorted(name for name, asks in self.tools.items() if not asks),
            "tools_with_approval": sorted(name for name, asks in self.tools.items() if asks),
            "blast_ceilings": [None if each == UNBOUNDED else show_millionths(each) for each in ceilings],
        }


def reach_of(sessions: Sessions, limits: Limits) -> list[Reach]:
    """Raises OutOfReach."""
    system, world, found = sessions.system, sessions.system.world, []
    paths = list(itertools.islice(paths_of(world.chain, [world.root]), MOST_CHAINS + 1))
    if len(paths) > MOST_CHAINS:
        raise OutOfReach(f"it has over {MOST_CHAINS} chains")
    is_admitted = and_(world.move.admits("call"), system.goes_on)
    # Most tools are admitted before anything has happened, which is quick to see.
    is_fresh = all_of(equal(each.now, each.initial) for each in system.transitions.registers if each.side is not None)

    def may_admit(call: Term, throughout: Term) -> bool:
        return not sessions.is_excluded(Goal([call], is_admitted, throughout), limits)

    for path in paths:
        is_it, agents = world.chain.is_path(path), [world.agents[0][name] for name in path]
        if sessions.may_propose(and_(is_it, world.move.kind.is_("call")), limits):
            found.append(Reach(agents, {}))
            tools = [tool for tool in agents[-1].tools if all(tool in agent.tools for agent in agents)]
            first = and_(is_it, is_admitted, system.unreviewed, is_fresh)
            at_once = sessions.prover.possible(first, map(world.call.tool.is_, tools), limits)
            for tool, is_free in zip(tools, at_once, strict=True):
                call = and_(is_it, world.call.tool.is_(tool))
                if is_free or may_admit(call, system.unreviewed):
                    found[-1].tools[tool] = False
                elif may_admit(call, True):
                    found[-1].tools[tool] = True
    return found


def paths_of(chain: Chain, path: list[str]) -> Iterator[list[str]]:
    """The shortest first."""
    for each in (waiting := [path]):
        yield each
        waiting += ([*each, callee] for callee in chain.callees[each[-1]] if len(each) < len(chain.hops))
