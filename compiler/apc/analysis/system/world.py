"""What the sides have in common: the principals, the move, the call and its surroundings."""

from collections.abc import Collection, Sequence

from apc.analysis.calls.call import Call
from apc.analysis.calls.sources import Sources
from apc.analysis.calls.validity import Validity
from apc.analysis.solver.terms import Term, or_
from apc.analysis.solver.variables import Variables
from apc.analysis.system.chain import Chain
from apc.analysis.system.intents import Intents
from apc.analysis.system.labels import Labels
from apc.analysis.system.moves import Move
from apc.analysis.system.store import ExtraLabel, Surplus
from apc.analysis.system.values import Values
from apc.ir.program import Program


class World:
    def __init__(
        self,
        programs: Sequence[Program],
        root: str,
        surpluses: Collection[Surplus],
        resources: Sequence[str | None],
        deepest: int,
    ) -> None:
        self.programs, self.root, self.surpluses = programs, root, surpluses
        # Resources that the questions to come will name. None is one that could be any.
        self.named_resources = resources
        self.variables = variables = Variables()
        self.chain = chain = Chain(variables, programs, root, deepest)
        self.move = move = Move(variables, chain, programs)
        self.agents = [{name: program.agents[name] for name in chain.names} for program in programs]
        self.roots = [own[root] for own in self.agents]
        readings = [
            {
                tool: [each.tools[tool].reading for each in own.values() if tool in each.tools]
                for tool in own[root].tools
            }
            for own in self.agents
        ]
        names = [root, *(name for name in chain.names if name != root)]
        sources = Sources(variables, programs, names, any(isinstance(each, ExtraLabel) for each in surpluses))
        self.call = call = Call(variables, readings, sources)
        variables.facts.append(or_(move.kind.is_("call"), call.tool.is_(call.unlisted)))
        self.validity = Validity(variables, call, self.agents, chain.includes)
        self.intents = Intents(variables, call, self.roots)
        self.labels = Labels(variables, call, move, surpluses)
        self.values = Values(variables, call, move, self.labels, self.agents, root)

    @property
    def touches_the_chosen_one(self) -> Term:
        """Of the resource that could be any."""
        return self.variables.of_each_step("call").flag("the chosen resource")

    @property
    def may_be_carried_over(self) -> bool:
        """A session may have begun under the other policy."""
        return len(self.roots) > 1 and any(root.replays for root in self.roots)

    def source_of(self, tool: str) -> str | None:
        """The line that lists it, or else the root agent's."""
        origins = (root.tools[tool].origin for root in self.roots if tool in root.tools)
        return next(origins, self.roots[0].origin).source
