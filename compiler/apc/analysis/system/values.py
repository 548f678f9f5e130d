"""The values whose provenance is checked, and the results that vouch for them.

A call can have a thousand values, but one is enough to fail a check. So each kind has a cell for each check that
could fail on a value of its own, and a few besides. A call holds some of the values in those cells.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from apc.analysis.calls import slots, templates
from apc.analysis.calls.call import Call
from apc.analysis.calls.parts import Sides
from apc.analysis.calls.texts import Texts
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, implies, not_, or_
from apc.analysis.solver.variables import Key, Register, Variables
from apc.analysis.system.labels import Labels
from apc.analysis.system.moves import Move
from apc.ir.node import encode
from apc.ir.program import Agent
from apc.ir.readings import Vouch
from apc.language.paths import Path
from apc.language.vocabulary import EMAIL, UNTRUSTED_INPUT, URL

VALUE = "value"
# What each side says of one tool's result.
_Vouches = tuple[tuple[Vouch, ...], ...]


class Cell:
    def __init__(self, variables: Variables, kind: str, number: int) -> None:
        self.kind, self.key = kind, (VALUE, kind, number)
        scope = variables.of_the_cell(*self.key)
        self.is_readable, self.is_in_request = scope.flag("readable"), scope.flag("requested")
        # It has the value if a glob can speak of it.
        self.texts = Texts(scope.below("plain"))
        self.text_id = scope.integer("text")
        variables.preferences.append(not_(self.is_in_request))


class Field(NamedTuple):
    """A place in a result."""

    kind: str
    path: Path
    links: bool


class Values:
    def __init__(
        self,
        variables: Variables,
        call: Call,
        move: Move,
        labels: Labels,
        agents: Sequence[Mapping[str, Agent]],
        root: str,
    ) -> None:
        self._variables, self._call, self._move, self._labels = variables, call, move, labels
        self._result = variables.of_each_step("step", "result")
        self.slots = call.slots(slots.values)
        # By the sides that check them, their kind, and whether they are links in a text: the tools that have such.
        self.places: dict[tuple[Sides, str, bool], set[str]] = defaultdict(set)
        for tool in call.tools:
            for sides, slot in self.slots.of(tool):
                self.places[sides, slot.kind, slot.is_link].add(tool)
        self.cells = {
            kind: [Cell(variables, kind, number) for number in range(self._cells_needed(kind, agents))]
            for kind in sorted({kind for _, kind, _ in self.places})
        }
        # The tools whose results vouch alike.
        self._alike: dict[_Vouches, list[str]] = defaultdict(list)
        for tool in call.tools:
            listed = (own[root].tools[tool].vouches if tool in own[root].tools else () for own in agents)
            if any(vouches := tuple(tuple(each for each in own if each.kind in self.cells) for own in listed)):
                self._alike[vouches].append(tool)
        self.reported = self._result.choice([None, *self._alike], "reported")
        self.placed: dict[tuple[Field, Cell], Term] = {}
        # What stands beside the values in a result, by the path to them and the path from their record.
        self.titles: dict[tuple[Path, Path], Term] = {}
        self.siblings: dict[tuple[Path, Path], Texts] = {}
        self._declare_results()

    def holds(self, sides: Sides, cell: Cell, *, is_link: bool) -> Term:
        """The call has this value in a place that these sides check."""
        tools = self.places.get((sides, cell.kind, is_link), ())
        is_held = self._variables.of_each_step("call").flag("holds", sides, cell.key, is_link) if tools else False
        return and_(is_held, self._call.tool.among(tools))

    def checked_by(self, side: int, *, is_link: bool) -> Iterator[tuple[Cell, Term]]:
        for cell in (cell for cells in self.cells.values() for cell in cells):
            if (is_held := any_of(self.holds(s, cell, is_link=is_link) for s in self.slots.seen_by(side))) is not False:
                yield cell, is_held

    def classes(self, side: int, kind: str) -> list[str]:
        """Those for which alone a result may vouch. The empty name stands for all."""
        vouches = (vouch for alike in self._alike for vouch in alike[side] if vouch.kind == kind)
        return sorted({"", *(action for vouch in vouches for action in vouch.classes)})

    def vouching(self, side: int, cell: Cell, action: str) -> tuple[Term, Term]:
        """Whether the result that comes with this step vouches for the value, and whether an earlier one could have."""
        now, earlier = [], []
        for alike in self._alike:
            own = [each for each in alike[side] if each.kind == cell.kind and action in (each.classes or ("",))]
            now.append(and_(self.reported.is_(alike), any_of(self._vouches(each, cell) for each in own)))
            earlier.append(bool(own) and self._has_called(alike).now)
        return and_(any_of(now), cell.is_readable, not_(self._is_spoiled(side))), any_of(earlier)

    def ties(self, is_valid: Sequence[Term]) -> Iterator[Term]:
        """Where each resource is a checked value behind a prefix, what misses a glob as one does as the other."""
        resources = self._call.resources
        for tool in (tool for tool in self._call.tools if len([*resources.parts.of(tool)]) == 1):
            [(readers, template)] = resources.parts.of(tool)
            for sides, slot in (each for each in self.slots.of(tool) if each[1].kind != URL):
                prefix = templates.prefix_of(template, *[EMAIL] * (slot.kind == EMAIL))
                if prefix is None or templates.placeholders(template)[0].path != slot.path:
                    continue
                cells, is_read = self.cells[slot.kind], any_of(is_valid[side] for side in sides)
                for regex in cells[0].texts.regexes():
                    strays = resources.texts[readers].miss(f"{prefix}(?:{regex})", [tool])
                    others = (and_(self.holds(sides, c, is_link=False), not_(c.texts.hit(regex))) for c in cells)
                    yield implies(and_(self._call.tool.is_(tool), is_read, strays), any_of(others))

    def facts(self, is_valid: Sequence[Term]) -> Iterator[Term]:
        """Nothing may be asked of the values after."""
        for tool in self._call.tools:
            for sides, slot in self.slots.of(tool):
                filling = [is_valid[s] for s in sides if slots.is_always_filled(slot, self._call.readings[s][tool][0])]
                has_one = (self.holds(sides, cell, is_link=False) for cell in self.cells[slot.kind] if filling)
                yield implies(and_(self._call.tool.is_(tool), any_of(filling)), any_of(has_one))
        for cell in (cell for cells in self.cells.values() for cell in cells):
            yield cell.texts.drawn_from([(cell.texts.exist, ".*")], cell.texts.regexes(), most=1)
            yield implies(or_(cell.texts.exist, cell.is_in_request), cell.is_readable)
        yield from (texts.drawn_from([(texts.exist, ".*")], texts.regexes()) for texts in self.siblings.values())

    def _cells_needed(self, kind: str, agents: Sequence[Mapping[str, Agent]]) -> int:
        """One for each check to fail on, one for each place that must be filled, and one that is only vouched for."""
        checks = sum(len({encode(agent.provenance) for agent in own.values()}) for own in agents)
        places = [is_link for _, each, is_link in self.places if each == kind]
        return checks * len(set(places)) + places.count(False) + 1

    def _declare_results(self) -> None:
        """A result can come at any time after its call. In a played session it comes at once."""
        variables, is_prompt = self._variables, []
        for alike, tools in self._alike.items():
            is_called = and_(self._move.admitted, self._call.tool.among(tools))
            self._has_called(alike).set_when(is_called)
            variables.guesses.append(not_(self._has_called(alike).now))
            variables.facts.append(implies(self.reported.is_(alike), self._has_called(alike).next))
            is_prompt.append(implies(self.reported.is_(alike), is_called))
        for side, found in enumerate(self._labels.found):
            is_prompt.append(or_(self.reported.is_(None), equal(self._is_spoiled(side), found[UNTRUSTED_INPUT])))
        variables.approximate(all_of(is_prompt), "a result that is reported late")
        variables.preferences.append(self.reported.is_(None))

    def _has_called(self, alike: _Vouches) -> Register:
        return self._variables.flag(None, "has called", self._alike[alike][0])

    def _is_spoiled(self, side: int) -> Term:
        """The call read something untrusted, and so its result vouches for nothing."""

        def is_by(tools: Collection[str]) -> Term:
            return self.reported.among(alike for alike, own in self._alike.items() if any(t in tools for t in own))

        return self._labels.read(side, UNTRUSTED_INPUT, "result", is_by)

    def _vouches(self, vouch: Vouch, cell: Cell) -> Term:
        """Fields are told apart by how they are written."""
        terms = [self._declared(self.placed, (Field(vouch.kind, vouch.path, vouch.links), cell), cell.key)]
        if vouch.named_by:
            terms.append(self._declared(self.titles, (vouch.path, vouch.named_by), vouch.named_by))
        for match in vouch.only_if:
            if (key := (vouch.path, match.path)) not in self.siblings:
                self.siblings[key] = Texts(self._result.below("beside", key))
            terms += [self.siblings[key].exist, not_(self.siblings[key].miss(match.regex))]
        return all_of(terms)

    def _declared(self, known: dict[Any, Term], key: tuple[object, object], name: Key) -> Term:
        if key not in known:
            known[key] = self._result.flag(key[0], name)
            self._variables.preferences.append(not_(known[key]))
        return known[key]
