"""Real arguments for one tool, measured as the sidecar would, so that the solver can choose among them."""

import copy
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import z3

from apc.analysis.calls import templates
from apc.analysis.calls.arguments import Value
from apc.analysis.calls.call import StyleBound
from apc.analysis.calls.parts import Sides
from apc.analysis.calls.schemas import Argument
from apc.analysis.calls.slots import Slot
from apc.analysis.calls.texts import Observed, Texts
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, greatest, implies, not_, total
from apc.analysis.solver.variables import Choice, Key
from apc.analysis.system.values import Cell
from apc.analysis.system.world import World
from apc.analysis.witnesses import schema_examples, text_examples
from apc.analysis.witnesses.candidates import Assignment, Candidates
from apc.ir.readings import Template
from apc.language.canonical import Json
from apc.language.paths import Path, value_at
from apc.language.schema_paths import is_closed
from apc.language.vocabulary import EMAIL
from apc.sidecar.extract import resources, values
from apc.sidecar.extract.argument_schema import ArgumentSchema
from apc.sidecar.extract.content import Scanner
from apc.sidecar.extract.strict_json import Unreadable
from apc.sidecar.extract.values import Spelling

_MOST_KEPT = 200
_MOST_VARIED = 20


class Held(NamedTuple):
    """A value whose provenance is checked."""

    sides: Sides
    kind: str
    is_link: bool
    spelling: Spelling


class Example(NamedTuple):
    """Of one group of arguments."""

    args: Json
    # The flags that it raises and what it adds to each count.
    observed: frozenset[tuple[Key, int]]
    held: tuple[Held, ...]


class Examples:
    def __init__(self, world: World, tool: str, written: Sequence[str]) -> None:
        self._world, self._call, self._tool = world, world.call, tool
        schemas = [own[tool][0].args for own in world.call.readings]
        self._stated = list(filter(None, schemas))
        self._schemas = [schema and ArgumentSchema(schema) for schema in schemas]
        self.required = self.completed({}, ())
        kinds = world.call.content
        self._scanner = Scanner([k.content for k in kinds], {k.content: k.pattern for k in kinds if k.pattern})
        self._keys: dict[Key, None] = {}
        self.names: set[Path] = set()
        self.groups: list[tuple[set[Path], list[Example], Choice[int]]] = []
        self.preferences: list[Term] = []
        candidates = list(Candidates(world, tool, written).groups())
        candidates.insert(0, (set(), [{}], []))
        for number, (names, plain, odd) in enumerate(candidates):
            kept = self._sorted_out(names, plain, {})
            count, listed = len(kept), list(self._sorted_out(names, odd, kept).values())
            choice = Choice(range(len(listed) or 1), partial(_bit, number))
            self.groups.append((names, listed, choice))
            self.preferences += [choice.among(range(count)), *map(not_, choice.bits)]
            self.names |= names
        self.bits = [bit for _, _, choice in self.groups for bit in choice.bits]
        self.term = all_of(self._measurements()) if all(listed for _, listed, _ in self.groups) else False

    def chosen(self, value_of: Callable[[Term], Any]) -> list[Example]:
        return [listed[choice.chosen(value_of)] for _, listed, choice in self.groups]

    def completed(self, args: Json, leaving: Collection[Path]) -> Json:
        """With what the schemas require and it lacks."""
        for schema in reversed(self._stated):
            args = schema_examples.with_required(args, schema, schema, leaving)
        return args

    @cached_property
    def variations(self) -> list[Json]:
        """Values for arguments that nothing reads."""
        reading = self._call.readings[-1][self._tool][0]
        if not is_closed(schema := reading.args or {}):
            return [{"again": number} for number in range(1, _MOST_VARIED)]
        asked = (name for (root, name), tools in self._call.askers.items() if root == "args" and self._tool in tools)
        taken = {*(path[0] for path in self.names), *asked, *reading.ignore_args}
        free = sorted(schema.get("properties", {}).keys() - taken)
        tried = (({n: v} for v in schema_examples.variations(Argument(schema, n).schema, schema)) for n in free)
        listed = (each for own in tried for each in itertools.islice(own, _MOST_VARIED))
        return [each for each in listed if not self._refusing(self.required | each)]

    def is_alike(self, args: Json, other: Json) -> bool:
        """Whether the two calls are measured alike."""
        one, two = (self._example(self.names, each) for each in (args, other))
        return (one.observed, one.held) == (two.observed, two.held) and self._refusing(other) == self._refusing(args)

    def _sorted_out(
        self, names: set[Path], assignments: Sequence[Assignment], kept: dict[object, Example]
    ) -> dict[object, Example]:
        """One of each kind. An argument that a condition reads is of a kind of its own."""
        asked = [name for name in self._asked(names) if self._call.roots["args"].at(name)]
        is_compared = len({repr(own[self._tool][0].args) for own in self._call.readings}) > 1
        for args in map(built, assignments):
            example = self._example(names, args)
            key = example.observed, example.held, repr([value_at(args, *name) for name in asked])
            if len(kept) < _MOST_KEPT and (is_compared or (key, frozenset()) not in kept):
                refusing = self._refusing(self.completed(args, names)) if names or not is_compared else []
                observed = example.observed | {(self._refusal(side), True) for side in refusing}
                is_of_use = any((self._refusal(side), True) not in observed for side in range(len(self._schemas)))
                if is_of_use or not names:
                    kept.setdefault(
                        (key, frozenset(refusing)), example._replace(observed=observed) if is_of_use else example
                    )
        return kept

    def _asked(self, names: Collection[Path]) -> list[Path]:
        return sorted(name for name in names if self._tool in self._call.askers.get(("args", str(name[0])), ()))

    def _refusing(self, args: Json) -> list[int]:
        return [side for side, schema in enumerate(self._schemas) if schema and schema.problem(args)]

    def _refusal(self, side: int) -> Key:
        return self._world.validity.key_of(side, self._tool)

    def _example(self, names: Collection[Path], args: Json) -> Example:
        observed, held = Counter[Key](), list[Held]()
        for sides, measure in self._measures(names):
            try:
                found = measure(args)
            except Unreadable:
                found = {self._refusal(side): True for side in sides}
            self._keys |= dict.fromkeys(found)
            observed.update(found)
        for sides, slot in self._world.values.slots.of(self._tool):
            try:
                held += (Held(sides, slot.kind, slot.is_link, each) for each in _spelled(slot, args))
            except Unreadable:
                observed.update(map(self._refusal, sides))
        inputs = self._world.variables.inputs
        raised = ((key, True if z3.is_bool(inputs[key]) else count) for key, count in observed.items() if count)
        return Example(args, frozenset(raised), tuple(held))

    def _measures(self, names: Collection[Path]) -> Iterator[tuple[Sides, Callable[[Json], Observed]]]:
        """Each raises Unreadable. A template with no placeholder goes with the group that has no argument."""
        call, tool, labels = self._call, self._tool, self._world.labels

        def reads(template: Template) -> bool:
            read = [part.path for part in templates.placeholders(template)]
            return bool(read) == bool(names) and all(any(path[: len(n)] == n for n in names) for path in read)

        for sides, template in (each for each in call.resources.parts.of(tool) if reads(each[1])):
            yield sides, partial(_resources, call.resources.texts[sides], template, tool)
        for sides, template in (*labels.reads.of(tool), *labels.writes.of(tool)):
            yield from [(sides, partial(_stored, template))] if reads(template) else []
        for measured, extract in ((call.recipients, _addresses), (call.hosts, _hosts)):
            for sides, slot in (each for each in measured.parts.of(tool) if measured.texts[each[0]].regexes(tool)):
                yield sides, partial(_texts, measured.texts[sides], partial(extract, slot), tool)
        for sides, path in call.texts.of(tool):
            yield sides, partial(_style, [bound for bound in call.style if bound.sides == sides], path)
        if call.content:
            yield tuple(range(len(self._schemas))), self._content

    def _content(self, args: Json) -> Observed:
        found = {each.kind for each in self._scanner.found_in(args)}
        return {("call", "content", kind): kind.content in found for kind in self._call.content}

    def _measurements(self) -> Iterator[Term]:
        inputs, args = self._world.variables.inputs, self._call.roots["args"]
        sources: dict[Key, list[list[tuple[Term, int]]]] = defaultdict(list)
        holders: dict[Held, list[Term]] = defaultdict(list)
        for names, listed, choice in self.groups:
            numbers: dict[Key, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
            asked = self._asked(names)
            for number, example in enumerate(listed):
                yield implies(choice.is_(number), all_of(_agrees(args, example.args, name) for name in asked))
                for key, value in example.observed:
                    numbers[key][value].append(number)
                for each in example.held:
                    holders[each].append(choice.is_(number))
            for key, by_value in numbers.items():
                sources[key].append([(choice.among(own), value) for value, own in by_value.items()])
        for key in dict.fromkeys([*self._keys, *map(self._refusal, range(len(self._schemas)))]):
            if z3.is_bool(inputs[key]):
                yield equal(inputs[key], any_of(holds for cases in sources[key] for holds, _ in cases))
            else:
                yield equal(inputs[key], total(map(greatest, sources[key])))
        yield from self._cells({each: any_of(terms) for each, terms in holders.items()})

    def _cells(self, held: dict[Held, Term]) -> Iterator[Term]:
        """The cells that the call holds have just the values of its example."""
        world = self._world
        for sides, kind, is_link in (place for place, tools in world.values.places.items() if self._tool in tools):
            own = {each.spelling: is_held for each, is_held in held.items() if each[:3] == (sides, kind, is_link)}
            cells = {cell: world.values.holds(sides, cell, is_link=is_link) for cell in world.values.cells[kind]}
            has = {(cell, spelling): self._has(cell, spelling) for cell in cells for spelling in own}
            for spelling, is_held in own.items():
                yield implies(is_held, any_of(and_(holds, has[cell, spelling]) for cell, holds in cells.items()))
            for cell, holds in cells.items():
                yield implies(holds, any_of(and_(is_held, has[cell, spelling]) for spelling, is_held in own.items()))

    def _has(self, cell: Cell, spelling: Spelling) -> Term:
        is_it = equal(cell.text_id, self._call.ids.of(spelling.text, is_stated=False))
        others = (not_(equal(c.text_id, cell.text_id)) for c in self._world.values.cells[cell.kind] if c is not cell)
        matches = cell.texts.are([spelling.text] if spelling.is_plain else [])
        return and_(is_it, equal(cell.is_readable, spelling.is_readable), matches, *others)


def built(assignment: Assignment) -> Json:
    args: Json = {}
    for path, value in assignment.items():
        if value is not None:
            put(args, path, copy.deepcopy(value))
    return args


def put(holder: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    if path[0] is None:
        return [put(item, path[1:], value) for item in (holder if isinstance(holder, list) and holder else [None])]
    fields = holder if isinstance(holder, dict) else {}
    fields[path[0]] = put(fields.get(path[0]), path[1:], value)
    return fields


def _agrees(args: Value, given: Json, name: Path) -> Term:
    """What conditions find there, and on the way there, is what was given."""
    found, own = value_at(given, *name), args.at(name)
    above = filter(None, (args.at(name[:end]) for end in range(1, len(name)) if found is not None))
    return and_(own.equals(found) if own else True, *(each.kind.is_("object") for each in above))


def filled(template: Template, args: Json) -> list[str]:
    """None if it is skipped. Raises Unreadable."""
    return resources.fill([("\ufffd",), template], args, {})[1:]


def _bit(group: int, number: int) -> Term:
    return z3.Bool(f"example {group} {number}")


def _resources(texts: Texts, template: Template, tool: str, args: Json) -> Observed:
    return texts.observed(filled(template, args), tool)


def _stored(template: Template, args: Json) -> Observed:
    resources.fill([template], args, {})
    return {}


def _texts(texts: Texts, extract: Callable[[Json], list[str]], tool: str, args: Json) -> Observed:
    return texts.observed(extract(args), tool)


def _style(bounds: Sequence[StyleBound], path: Path, args: Json) -> Observed:
    given = values.given(args, path) if bounds else []
    passed = text_examples.passed_by("\n\n".join(values.texts_in(given, keys=False)), bounds)
    return {("call", "style", each): each in passed for each in bounds}


def _spelled(slot: Slot, args: Json) -> list[Spelling]:
    given = values.given(args, slot.path) if slot.path else []
    if slot.is_link:
        return _links_in(json.dumps(given))
    return [spelling for each in given for spelling in values.spelled(slot.kind, each)]


@lru_cache(maxsize=256)
def _links_in(given: str) -> list[Spelling]:
    return list(values.links_in(json.loads(given)))


def _addresses(slot: Slot, args: Json) -> list[str]:
    return [each.text if each.is_plain else "" for each in _spelled(slot._replace(kind=EMAIL), args)]


def _hosts(slot: Slot, args: Json) -> list[str]:
    return [each.host for each in _spelled(slot, args) if not each.text.lower().startswith("mailto:")]
