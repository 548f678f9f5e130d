"""Sets of marks that real calls leave, each with the arguments, facts and context of a few such calls."""

import copy
import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from apc.analysis.calls import logic, schemas
from apc.analysis.calls.candidates import Assignment, Candidates, Place
from apc.analysis.calls.probes import Mark, Marks, Probes, bundled
from apc.analysis.limits import Limits
from apc.ir.readings import Reading
from apc.language import automata
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.sidecar.extract.arguments import Call, ToolReader, parse_call
from apc.sidecar.extract.resources import show_path
from apc.sidecar.extract.strict_json import Unreadable
from apc.sidecar.extract.values import Value, given

_MOST_TRIES = 1500
_MOST_KINDS = 400
_CONTEXTS_KEPT = 4


@dataclass(frozen=True, eq=False)
class Example:
    assignment: Assignment
    # Whether its values must stand in the user's request, and what the tool is to return.
    is_requested: bool = False
    result: Any = None

    @cached_property
    def roots(self) -> dict[str, Json]:
        return built(self.assignment)

    @cached_property
    def context(self) -> Assignment:
        """What it needs of the session, which all calls of a trace must agree on. None needs a value to be absent."""
        return {place: value for place, value in self.assignment.items() if place[0] == "session"}


def concrete_marks(sides: Sequence[Probes], limits: Limits) -> dict[Marks, list[Example]]:
    """Raises OutOfReach."""
    observer, candidates = _Observer(sides), Candidates(sides)
    required = (schemas.example(probes.schema, probes.schema) for probes in sides if probes.schema)
    base: Assignment = {
        ("args", name): value for args in required if isinstance(args, dict) for name, value in args.items()
    }
    found = observer.sorted_out([base], limits)
    for group in candidates.groups():
        # Which values differ is found out beside one example, and only those are tried beside all the others.
        first = min(found.items(), key=lambda kind: sum(mark[1] == "invalid" for mark in kind[0]))[1][0]
        tried = observer.sorted_out((first.assignment | own for own in _combinations(group, candidates.joint)), limits)
        distinct = [
            {place: example.assignment[place] for place in group} for kind in tried.values() for example in kind
        ]
        earlier = [example.assignment for kind in found.values() for example in kind]
        found = observer.sorted_out(
            itertools.islice((old | own for old in earlier for own in distinct), 8 * _MOST_TRIES), limits
        )
    return found


def built(assignment: Assignment) -> dict[str, Json]:
    roots: dict[str, Json] = {"args": {}, "facts": {}, "session": {}}
    for place in sorted(assignment, key=len):
        if assignment[place] is not None:
            put(roots, place, copy.deepcopy(assignment[place]))
    return roots


def put(holder: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    if place[0] is None:
        items = holder if isinstance(holder, list) and holder else [None]
        return [put(item, place[1:], value) for item in items]
    fields = holder if isinstance(holder, dict) else {}
    fields[place[0]] = put(fields.get(place[0]), place[1:], value)
    return fields


def _combinations(group: dict[Place, list[Any]], joint: Sequence[Assignment]) -> Iterator[Assignment]:
    if math.prod(map(len, group.values())) <= _MOST_TRIES:
        yield from (dict(zip(group, values, strict=True)) for values in itertools.product(*group.values()))
        return
    # Seeded, so that the same manifests give the same traces. Early values are the likelier to be valid.
    dice, own = random.Random(0), [each for each in joint if each.keys() <= group.keys()]
    for _ in range(_MOST_TRIES):
        drawn = {place: values[int(len(values) * dice.random() ** 2)] for place, values in group.items()}
        yield drawn | (dice.choice(own) if own and dice.random() < 0.5 else {})


class _Observer:
    """Reads a call as the sidecar would, and puts every probe to it."""

    def __init__(self, sides: Sequence[Probes]) -> None:
        self._sides = sides
        self._readers = list(map(_reader, sides))
        self._slots = {(show_path(s.path), s.kind, s.is_link): s for probes in sides for s in probes.slots}

    def sorted_out(self, assignments: Iterable[Assignment], limits: Limits) -> dict[Marks, list[Example]]:
        kinds: dict[Marks, list[Example]] = {}
        for example in map(Example, assignments):
            limits.check_time()
            if (marks := self._marks(example.roots)) in kinds or len(kinds) < _MOST_KINDS:
                kept = kinds.setdefault(marks, [])
                if len(kept) < _CONTEXTS_KEPT and all(repr(other.context) != repr(example.context) for other in kept):
                    kept.append(example)
        return kinds

    def _marks(self, roots: dict[str, Json]) -> Marks:
        parsed, marks = parse_call("tool", roots["args"], roots["facts"]), set[Mark]()
        by_resource: dict[str, set[Mark]] = {}
        for probes, reader in zip(self._sides, self._readers, strict=True):
            call = reader.read(parsed, roots["session"])
            marks.update(mark for test, fires, mark in probes.conditions if logic.outcome(test, roots) in fires)
            marks.update(mark for limit, mark in probes.recipients if not _may_receive(limit, call, roots["session"]))
            marks.update([(probes.side, "invalid")] if call.problem else [])
            marks.update(mark for limit, mark in probes.sums if not _fits_alone(limit, call))
            marks.update(map(self._mark_of, call.values))
            for resource in call.resources:
                own = probes.marks_of_resource(lambda regex, text=resource: automata.matches(regex, text))  # type: ignore[misc]
                by_resource.setdefault(resource, set()).update(own)
        return frozenset(marks).union(*map(bundled, by_resource.values()))

    def _mark_of(self, value: Value) -> Mark:
        """Its slot, and the `allow` regexes that it matches. None if it cannot be read."""
        text, is_readable, is_plain, _ = value.spelling
        regexes = (regex for probes in self._sides for regex in probes.allowed.get(value.kind, ()))
        allowed = frozenset(regex for regex in regexes if is_plain and automata.matches(regex, text))
        # A value in an argument that no slot names is checked as the trusted ones of its kind are.
        alike = (slot for slot in self._slots.values() if (slot.kind, slot.is_link) == (value.kind, False))
        slot = self._slots.get((value.argument, value.kind, value.is_link)) or min(alike, key=repr)
        return None, "value", slot, allowed if is_readable else None


def _reader(probes: Probes) -> ToolReader:
    """It reads what any agent would."""
    links = [slot.path for slot in probes.slots if slot.is_link]
    return ToolReader(
        [msgspec.convert(copy.deepcopy(probes.tool["reading"]) | {"recipients": True, "links": links}, Reading)]
    )


def _fits_alone(limit: Json, call: Call) -> bool:
    try:
        amounts = given(call.args, limit["sum"])
    except Unreadable:
        return False
    are_usable = all(logic.is_number(amount) and amount >= 0 for amount in amounts)
    return bool(amounts and are_usable and sum(amounts) * MILLION <= limit["max"])


def _may_receive(limit: Json, call: Call, context: Json) -> bool:
    if "regex" in limit:
        return bool(call.recipients) and all(automata.matches(limit["regex"], address) for address in call.recipients)
    known = context.get(limit["list"])
    return bool(call.recipients) and isinstance(known, list) and all(address in known for address in call.recipients)
