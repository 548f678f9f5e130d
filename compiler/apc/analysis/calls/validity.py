"""Whether a side can read a call at all. Two sides differ on that only where they read it otherwise."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from apc.analysis.calls import schemas, templates
from apc.analysis.calls.call import Call
from apc.analysis.solver.terms import Term, and_, any_of, implies, ite, not_, or_
from apc.analysis.solver.variables import Key, Variables
from apc.ir.atoms import HostsMatch, StyleFits
from apc.ir.program import Agent, Tool
from apc.ir.readings import Reading
from apc.language.paths import Path
from apc.language.schema_paths import is_closed, named_paths
from apc.language.text import fold_case


class Flaw(NamedTuple):
    """Something at one path that makes a call invalid where a policy looks there."""

    kind: Literal["twin", "values", "links", "hosts", "style"]
    path: Path


class Validity:
    def __init__(
        self,
        variables: Variables,
        call: Call,
        agents: Sequence[Mapping[str, Agent]],
        is_in_chain: Callable[[Collection[str]], Term],
    ) -> None:
        self._variables, self._scope, self._call = variables, variables.of_each_step("call"), call
        sides = range(len(agents))
        self._differing = [tool for tool in call.tools if self._compare(tool)] if len(agents) > 1 else []
        shared = self._scope.flag("refused")
        # By its schema and its templates.
        self.is_read = [not_(ite(call.tool.among(self._differing), self._refused(side), shared)) for side in sides]
        self.twins: dict[Path, Term] = {}
        # The call has more values or links there than a gateway reads.
        self.excesses: dict[Flaw, Term] = {}
        flawed: list[list[Term]] = [[] for _ in sides]
        for tool in call.tools if len(agents) > 1 else ():
            for flaw, finders in _differing_flaws(tool, agents).items():
                has_it = and_(call.tool.is_(tool), self._has(flaw, tool, agents))
                for side in sides:
                    flawed[side].append(and_(has_it, is_in_chain(finders[side])))
        self.is_valid = [and_(self.is_read[side], not_(any_of(flawed[side]))) for side in sides]

    def key_of(self, side: int, tool: str) -> Key:
        """That of the input which says that this side's schema or templates refuse the call."""
        return (*self._scope.key, "refused", *([side] if tool in self._differing else []))

    def _refused(self, side: int) -> Term:
        return self._scope.flag("refused", side)

    def _compare(self, tool: str) -> bool:
        """Whether the sides may differ on its calls. Where they can in one direction only, that becomes a fact."""
        own = [readings[tool][0] for readings in self._call.readings]
        sure = [(one, other) for one, other in itertools.permutations((0, 1)) if _reads_all_of(own[one], own[other])]
        if len(sure) == 1:
            [(wide, narrow)] = sure
            is_refused = and_(self._call.tool.is_(tool), self._refused(wide))
            self._variables.facts.append(implies(is_refused, self._refused(narrow)))
        return len(sure) < 2

    def _has(self, flaw: Flaw, tool: str, agents: Sequence[Mapping[str, Agent]]) -> Term:
        has_it = self._scope.flag("flaw", flaw)
        if flaw.kind == "twin":
            self._variables.preferences += [] if flaw.path in self.twins else [not_(has_it)]
            self.twins[flaw.path] = has_it
        elif flaw.kind != "style":
            self._variables.preferences += [] if flaw in self.excesses else [not_(has_it)]
            self.excesses[flaw] = or_(self.excesses.get(flaw, False), and_(has_it, self._call.tool.is_(tool)))
        else:
            source = next(agent.tools[tool].origin.source for agent in agents[0].values() if tool in agent.tools)
            exact = not_(and_(has_it, self._call.tool.is_(tool)))
            self._variables.approximate(exact, f"an argument of `{tool}` that only one policy refuses to read", source)
        return has_it


def _reads_all_of(wide: Reading, narrow: Reading) -> bool:
    filled = (narrow.templates, narrow.writes, narrow.reads)
    needed = (own for own in (wide.templates, wide.writes, wide.reads) if any(map(templates.placeholders, own)))
    are_filled = all(any(templates.read_alike(own, other) for other in filled) for own in needed)
    return are_filled and schemas.accepts_no_more(narrow.args, wide.args)


def _differing_flaws(tool: str, agents: Sequence[Mapping[str, Agent]]) -> dict[Flaw, list[set[str]]]:
    """For each side, the agents in whose chains it counts. An agent that only one side has is never in both's."""
    shared = [name for name in agents[0] if all(tool in own[name].tools for own in agents if name in own)]
    shared = [name for name in shared if name in agents[1]]
    finders: dict[Flaw, list[set[str]]] = defaultdict(lambda: [set(), set()])
    for side, name in itertools.product((0, 1), shared):
        for flaw in _flaws(agents[side][name], agents[side][name].tools[tool]):
            finders[flaw][side].add(name)
    for (flaw, found), side, name in itertools.product(finders.items(), (0, 1), shared):
        if flaw.kind == "twin" and _is_ruled_out(flaw.path, agents[side][name].tools[tool].reading):
            found[side].add(name)
    return {flaw: found for flaw, found in finders.items() if found[0] != found[1]}


def _flaws(agent: Agent, tool: Tool) -> Iterator[Flaw]:
    reading = tool.reading
    named = [*reading.named, *itertools.chain(*reading.named_by_policies), *sorted(named_paths(reading.args), key=repr)]
    for path in (whole[:end] for whole in named for end in range(1, len(whole) + 1)):
        if (name := path[-1]) and name.swapcase() != name:
            yield Flaw("twin", path)
    yield from (Flaw("values", each.path) for each in reading.trusted)
    yield from (Flaw("links", path) for path in reading.links)
    if reading.texts or reading.urls:
        tests = {type(check.test) for each in agent.tools.values() for check in (*each.table.checks, *each.advisories)}
        yield from (Flaw("hosts", path) for path in (*reading.texts, *reading.urls) if HostsMatch in tests)
        yield from (Flaw("style", path) for path in reading.texts if StyleFits in tests)


def _is_ruled_out(path: Path, reading: Reading) -> bool:
    """Whether closed `args` admit no spelling of the argument."""
    schema = reading.args or {}
    is_exact = is_closed(schema) and "patternProperties" not in repr(schema)
    return is_exact and all(fold_case(str(each[0])) != fold_case(str(path[0])) for each in named_paths(schema))
