"""The principals of a session. The state has a cell for one principal at each depth, and a step names its caller."""

from collections.abc import Collection, Mapping, Sequence

from apc.analysis.solver.terms import Term, and_, any_of, first_of, implies
from apc.analysis.solver.variables import Choice, Key, Register, Variables
from apc.ir.atoms import DepthFits
from apc.ir.program import Program
from apc.language.vocabulary import DENY

HOP = "hop"


def cell_of(hop: int) -> Key | None:
    """There is only one root."""
    return (HOP, hop) if hop else None


class Chain:
    def __init__(self, variables: Variables, programs: Sequence[Program], root: str, deepest: int) -> None:
        self._variables = variables
        # Only a sub-agent that every side starts has a history in common.
        self.callees = {
            name: [callee for callee in listed if all(callee in each.callees.get(name, ()) for each in programs)]
            for name, listed in programs[0].callees.items()
        }
        levels, deepest = [[root]], min(deepest, *(_deepest(program, root) for program in programs))
        while len(levels) <= deepest and (below := sorted({c for name in levels[-1] for c in self.callees[name]})):
            levels.append(below)
        self.hops = range(len(levels))
        self.names = list(dict.fromkeys(name for level in levels for name in level))
        # For each hop, the registers that say which agent is there.
        self.identities: list[list[Register]] = [[] for _ in levels]
        self.agents = [self._agent_at(hop, level) for hop, level in enumerate(levels)]
        self.caller = variables.of_each_step("call").choice(self.hops, "caller")
        self.alive = {hop: variables.flag(None, "alive", hop, cell=cell_of(hop)) for hop in self.hops[1:]}
        for hop, alive in self.alive.items():
            parents, has_a_parent = self.agents[hop - 1], hop == 1 or self.alive[hop - 1].now
            listed = (and_(parents.is_(each), self.agents[hop].among(self.callees[each])) for each in parents.options)
            variables.facts += [
                implies(self.has(hop), alive.now),
                implies(alive.now, and_(has_a_parent, any_of(listed))),
            ]

    def has(self, hop: int) -> Term:
        """The caller is at this hop or below."""
        return self.caller.among(self.hops[hop:])

    def has_at(self, hop: int, names: Collection[str]) -> Term:
        return and_(self.has(hop), self.agents[hop].among(names))

    def includes(self, names: Collection[str], *, above: int | None = None) -> Term:
        return any_of(self.has_at(hop, names) for hop in self.hops[:above])

    def is_path(self, names: Sequence[str]) -> Term:
        return and_(self.caller.is_(len(names) - 1), *(self.agents[hop].is_(name) for hop, name in enumerate(names)))

    def of_caller(self, by_hop: Sequence[Term]) -> Term:
        return first_of(((self.caller.is_(hop), by_hop[hop]) for hop in self.hops[1:]), by_hop[0])

    def of_agent(self, hop: int, by_name: Mapping[str, Term]) -> Term:
        *others, last = self.agents[hop].options
        return first_of(((self.agents[hop].is_(name), by_name[name]) for name in others), by_name[last])

    def _agent_at(self, hop: int, names: Sequence[str]) -> Choice[str]:
        def bit(number: int) -> Term:
            self.identities[hop].append(self._variables.flag(None, "agent", hop, number, cell=cell_of(hop)))
            return self.identities[hop][-1].now

        return Choice(names, bit)


def _deepest(program: Program, root: str) -> int:
    checks = program.agents[root].checks["delegate"]
    return min(each.test.max for each in checks if isinstance(each.test, DepthFits) and each.finding.effect == DENY)
