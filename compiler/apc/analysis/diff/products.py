"""For each root, its sessions under both policies in step."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from apc.analysis.calls import templates
from apc.analysis.diff.goals import Goals
from apc.analysis.limits import Limits
from apc.analysis.questions import Sessions
from apc.analysis.solver.transitions import Goal
from apc.analysis.subject import Subject
from apc.analysis.system.limits import spend_counter
from apc.analysis.system.profile import tables_of
from apc.analysis.system.store import ExtraLabel, Surplus
from apc.analysis.system.system import System
from apc.errors import OutOfReach


@dataclass(frozen=True)
class Product:
    sessions: Sessions
    # By the index of the tight side.
    goals: tuple[Goals, Goals]


class Products:
    def __init__(self, old: Subject, new: Subject, limits: Limits) -> None:
        self.subjects = old, new
        self._roots = [str(name) for name in old.program.agents if name in new.program.agents]
        self._built: dict[str, Product] = {}
        self._surpluses: set[Surplus] = set()
        # What one agent stores, another reads, and may store in turn.
        waiting = [root for root in self._roots if self._is_entry(root) and self.may_differ(root)]
        while waiting:
            with suppress(OutOfReach):
                for surplus in list(self._left_by(waiting.pop(0), limits.afresh())):
                    if surplus not in self._surpluses:
                        readers = [each for each in self._roots if self._is_entry(each) and self._reads(each, surplus)]
                        self._built = {name: each for name, each in self._built.items() if name not in readers}
                        waiting += (each for each in readers if each not in waiting)
                        self._surpluses.add(surplus)

    def may_differ(self, root: str) -> bool:
        """The first `tree` in a folder changes every glob, and no digest."""
        meanings = {(each.program.agents[root].digest, each.manifests.has_trees) for each in self.subjects}
        return len(meanings) > 1 or any(self._reads(root, surplus) for surplus in self._surpluses)

    def of(self, root: str) -> Product:
        """Raises OutOfReach."""
        if root not in self._built:
            system = System([each.program for each in self.subjects], root, surpluses=set(self._surpluses))
            sessions = Sessions(system, lambda other: self.of(other).sessions if self._is_entry(other) else None)
            self._built[root] = Product(sessions, (Goals(system, 0), Goals(system, 1)))
        return self._built[root]

    def _is_entry(self, root: str) -> bool:
        return all(each.manifests.agents[root].entry for each in self.subjects)

    def _left_by(self, root: str, limits: Limits) -> Iterator[Surplus]:
        sessions = self.of(root).sessions
        for surplus, leaves_it in sessions.system.surpluses:
            try:
                is_excluded = sessions.is_excluded(Goal([leaves_it], sessions.system.goes_on), limits)
            except OutOfReach:
                is_excluded = False
            yield from [] if is_excluded else [surplus]

    def _reads(self, root: str, surplus: Surplus) -> bool:
        agents = [each.program.agents[agent.name] for each in self.subjects for agent in each.manifests.reach[root]]
        tools = [item for agent in agents for item in agent.tools.items()]
        if isinstance(surplus, ExtraLabel):
            return any(templates.may_meet(read, surplus.template) for _, tool in tools for read in tool.reading.reads)
        counters = {tally.counter for item in tools for _, table in tables_of(*item) for tally in table.counts}
        return surplus.counter in {*counters, *(spend_counter(agent.name) for agent in agents)}
