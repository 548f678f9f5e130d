"""Every set of marks that a call could leave. Where that cannot be known, a set is kept, never dropped."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from apc.analysis.calls import logic, overlaps, schemas, templates
from apc.analysis.calls.groups import grouped
from apc.analysis.calls.probes import Mark, Marks, Probes, bundled
from apc.analysis.calls.terms import Terms
from apc.errors import OutOfReach
from apc.ir.expressions import Expression
from apc.language.canonical import canonical_json

MOST_SETS = 5000
_MOST_VALUATIONS = 20_000

Item = TypeVar("Item")


def possible_marks(sides: Sequence[Probes]) -> set[Marks]:
    """Of one call as every side sees it, so that what the sides share comes out alike. Raises OutOfReach."""
    by_templates = defaultdict(list)
    for probes in sides:
        by_templates[canonical_json(probes.templates)].append(probes)
    by_pins: dict[Marks, set[Marks]] = defaultdict(set)
    for marks in _from_conditions(sides):
        pins = frozenset(mark for mark in marks if mark[1] == "pin")
        by_pins[pins].add(marks - pins)
    found: set[Marks] = set()
    for pins, from_conditions in by_pins.items():
        values = {path: value for _, _, path, value in pins}
        from_resources = [_from_resources(alike, sides, values) for alike in by_templates.values()]
        found |= _one_of_each([from_conditions, *from_resources])
    if len(sides) == 2 and templates.read_alike(sides[0].templates, sides[1].templates):
        found = {marks for marks in found if ((0, "invalid") in marks) == ((1, "invalid") in marks)}
    return _one_of_each([found, _from_recipients(sides), _from_validity(sides)])


def _one_of_each(choices: Iterable[Collection[frozenset[Item]]]) -> set[frozenset[Item]]:
    unions: set[frozenset[Item]] = {frozenset()}
    for options in choices:
        following: set[frozenset[Item]] = set()
        for option in options:
            following.update(union | option for union in unions)
            if len(following) > MOST_SETS:
                raise OutOfReach(f"its calls fall into more than {MOST_SETS:,} kinds")
        unions = following
    return unions


def _some_of(options: Collection[Marks]) -> set[Marks]:
    """The unions of one or more."""
    unions: set[Marks] = {frozenset()}
    for option in sorted(options, key=len):
        # Most are a union of smaller ones, and add nothing.
        if option not in unions:
            unions = _one_of_each([unions, [frozenset(), option]])
    return unions if frozenset() in options else unions - {frozenset()}


def _from_conditions(sides: Sequence[Probes]) -> set[Marks]:
    """An argument that a template reads also leaves a `pin` mark where its exact value is known."""
    terms = Terms([probes.schema for probes in sides])
    tests = [(terms.abstracted(test), fires, mark) for probes in sides for test, fires, mark in probes.conditions]
    paths = {tuple(part["path"]) for probes in sides for t in probes.templates for part in templates.placeholders(t)}
    pinnable = {terms.of_argument(path): path for path in paths if None not in path}
    choices: list[set[Marks]] = []
    for names in grouped(
        [*(read for (_, read), _, _ in tests), *({name} for name in pinnable), *terms.sources.items()]
    ):
        own = [(test, fires, mark) for (test, read), fires, mark in tests if read and read <= names]
        choices += _valuations({name: terms.values(name) for name in sorted(names)}, own, terms, pinnable)
    constant = frozenset(mark for (test, read), fires, mark in tests if not read and logic.outcome(test, {}) in fires)
    return _one_of_each([*choices, {constant}])


def _valuations(
    values: dict[str, list[Any]],
    tests: Sequence[tuple[Expression, frozenset[bool | None], Mark]],
    terms: Terms,
    pinnable: dict[str, Any],
) -> Iterator[set[Marks]]:
    if math.prod(map(len, values.values())) > _MOST_VALUATIONS:
        # Too many to try, so each condition may come out any way, whatever the others do.
        for alike in {repr(test) for test, _, _ in tests}:
            own = [(fires, mark) for test, fires, mark in tests if repr(test) == alike]
            yield {frozenset(mark for fires, mark in own if result in fires) for result in (True, False, None)}
        return
    found = set()
    for combination in itertools.product(*values.values()):
        given = terms.tied(dict(zip(values, combination, strict=True)))
        marks = [mark for test, fires, mark in tests if logic.outcome(test, {"term": given}) in fires]
        exact = [name for name in given.keys() & pinnable.keys() if terms.is_exact(name, given[name])]
        found.add(frozenset([*marks, *((None, "pin", pinnable[name], given[name]) for name in exact)]))
    yield found


def _from_resources(alike: Sequence[Probes], sides: Sequence[Probes], pins: templates.Pins) -> set[Marks]:
    """`alike` have the same templates, and so see the same resources."""
    choices: list[set[Marks]] = []
    for template in alike[0].templates:
        if (given := templates.range_of(template, [probes.schema for probes in sides], pins)) is None:
            continue
        addressed = []
        if (prefix := templates.recipient_prefix(template)) is not None:
            limits = (entry for probes in alike for entry in probes.recipients if "regex" in entry[0])
            addressed = [(f"{prefix}(?:{limit['regex']})", mark) for limit, mark in limits]
        regexes = {*(regex for probes in alike for regex in probes.regexes), *(regex for regex, _ in addressed)}
        kinds = {
            bundled(
                {mark for probes in alike for mark in probes.marks_of_resource(matched.__contains__)}
                | {mark for regex, mark in addressed if regex not in matched}
            )
            for matched in overlaps.possible(given.regex, tuple(sorted(regexes)))
        }
        choices.append(
            (_some_of(kinds) if given.may_give_several else kinds) | ({frozenset()} if given.may_be_skipped else set())
        )
    # Where a tool has templates, a call for which none gives a resource is invalid.
    invalid = frozenset((probes.side, "invalid") for probes in alike if probes.templates)
    return {marks or invalid for marks in _one_of_each(choices)}


def _from_recipients(sides: Sequence[Probes]) -> set[Marks]:
    limits = [entry for probes in sides for entry in probes.recipients]
    regexes = tuple(sorted({limit["regex"] for limit, _ in limits if "regex" in limit}))
    kinds = {
        frozenset(mark for limit, mark in limits if "regex" in limit and limit["regex"] not in matched)
        for matched in overlaps.possible(templates.ANY_ADDRESS, regexes)
    }
    lists = {limit["list"] for limit, _ in limits if "list" in limit}
    by_list = [{frozenset(), frozenset(mark for limit, mark in limits if limit.get("list") == name)} for name in lists]
    unreadable = frozenset(mark for _, mark in limits)
    return _one_of_each([_some_of(kinds), *by_list]) | {unreadable}


def _from_validity(sides: Sequence[Probes]) -> set[Marks]:
    """A call that no side can read is of no interest. One that only one side can read is."""
    found: set[Marks] = {frozenset()}
    for refusing, accepting in itertools.permutations(sides, 2):
        reads_otherwise = any(map(templates.placeholders, refusing.templates)) and not templates.read_alike(
            refusing.templates, accepting.templates
        )
        filled = [accepting.templates, *accepting.stores]
        stores_otherwise = any(
            any(map(templates.placeholders, own)) and not any(templates.read_alike(own, other) for other in filled)
            for own in refusing.stores
        )
        own, theirs = refusing.spared_args, accepting.spared_args
        checks_more = own is not None and (refusing.is_open if theirs is None else not theirs <= own)
        if (
            reads_otherwise
            or stores_otherwise
            or checks_more
            or not schemas.accepts_no_more(accepting.schema, refusing.schema)
        ):
            found.add(frozenset([(refusing.side, "invalid")]))
    return found
