"""Values that are worth trying for each argument, fact and context value of a tool. This is guesswork."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from apc.analysis.calls import logic, overlaps, schemas, slots, templates
from apc.analysis.calls.groups import grouped
from apc.analysis.calls.probes import Probes
from apc.analysis.calls.values import Comparisons
from apc.errors import OutOfReach
from apc.ir.expressions import Expression, Literal, Lookup, LoopItem, Operation
from apc.language import automata, globs
from apc.language.text import fold_case
from apc.language.units import MILLION
from apc.language.vocabulary import EMAIL, RECIPIENT_ARGUMENTS

# args, facts or session, and then field names. None is the item of a list.
Place = tuple[str | None, ...]
Assignment = dict[Place, Any]

_MOST_PAIRS = 30
_AFFORDABLE = 20 * MILLION


class Candidates:
    def __init__(self, sides: Sequence[Probes]) -> None:
        self._compared: dict[Place, Comparisons] = defaultdict(Comparisons)
        self._given: dict[Place, list[Any]] = defaultdict(list)
        self._linked: list[set[Place]] = []
        # The first is what fills the templates, without which no call is valid.
        self._together: list[set[Place]] = [set()]
        # Values of several placeholders that make one resource.
        self.joint: list[Assignment] = []
        for probes in sides:
            for expression, _, _ in probes.conditions:
                self._together.append(set(self._walk(expression, ())))
        self._add_slots(sides)
        self._add_templates(sides)
        self._add_stores(sides)
        for probes in sides:
            self._add_recipients(probes, sides)
        self._add_amounts(sides)
        self._add_schemas(sides)

    def groups(self) -> list[dict[Place, list[Any]]]:
        """Places that must be varied together, with their values. The templates' group comes first."""
        values = {place: list(self._values(place)) for place in set().union(*self._together)}
        for linked in grouped(self._linked):
            shared = [
                "example",
                1,
                "other",
                2,
                *(value for place in sorted(linked, key=repr) for value in values[place]),
            ]
            values |= {place: [*values[place], *shared] if place[0] == "args" else shared for place in linked}
        # Fields of one object are set together, or one would overwrite another.
        related = [{other for other in values if other[:2] == place[:2]} for place in values]
        groups = sorted(
            grouped([*self._together, *related]), key=lambda g: (g.isdisjoint(self._together[0]), min(map(repr, g)))
        )
        return [
            {
                place: _in_order(place, values[place])
                for place in sorted(group, key=lambda p: (p[0] != "session", len(p), repr(p)))
            }
            for group in groups
        ]

    def _values(self, place: Place) -> Iterator[Any]:
        yield from self._given[place]
        if place in self._compared:
            compared = self._compared[place]
            yield from compared.named_texts
            if any(map(logic.is_number, compared.literals)):
                yield from compared.numbers()
            with suppress(OutOfReach):
                yield from compared.other_texts()
                # The shortest text that matches a glob is seldom an address or a URL that a filter can read.
                for shape in (templates.PLAIN_ADDRESS, templates.PLAIN_URL) if compared.regexes else ():
                    yield from overlaps.examples(shape, tuple(sorted(compared.regexes)))
            yield from (True, False, 1)

    def _walk(self, expression: Expression, loops: tuple[Place | None, ...]) -> Iterator[Place]:
        if place := _place(expression, loops):
            self._compared.setdefault(place, Comparisons())
            yield place
        elif isinstance(expression, Operation) and expression.operator in ("all", "any"):
            source, test = expression.operands
            if listed := _place(source, loops):
                self._given[listed].append([])
            inner = list(self._walk(test, (*loops, listed and (*listed, None))))
            for found in inner:
                self._compared[found].literals += _literals(source)
            yield from (*self._walk(source, loops), *inner)
        elif isinstance(expression, Operation):
            yield from self._compare(expression, loops)
            for operand in expression.operands:
                yield from self._walk(operand, loops)

    def _compare(self, comparison: Operation, loops: tuple[Place | None, ...]) -> Iterator[Place]:
        if comparison.operator not in ("same", "less", "at_most", "member", "matches"):
            return
        literals, places = list(_literals(comparison)), set[Place]()
        for index, operand in enumerate(comparison.operands):
            match operand:
                case Operation("length", (inner,)) if place := _place(inner, loops):
                    sizes = [
                        n
                        for n in Comparisons(literals).numbers()
                        if isinstance(n, int) and 0 <= n <= schemas.LONGEST_EXAMPLE
                    ]
                    self._given[place] += ["x" * size for size in sizes] + [
                        ["example"] * size for size in sizes if size <= schemas.LONGEST_LIST
                    ]
                case Operation("lowercase" | "list", inners):
                    places.update(filter(None, (_place(inner, loops) for inner in inners)))
                case _ if place := _place(operand, loops):
                    places.add((*place, None) if (comparison.operator, index) == ("member", 1) else place)
        for place in places:
            if comparison.operator == "matches":
                self._compared[place].regexes.add(globs.for_text(literals[-1]))
            else:
                self._compared[place].literals += literals
        self._linked += [places] if len(places) > 1 else []
        yield from places

    def _add_templates(self, sides: Sequence[Probes]) -> None:
        regexes = {regex for probes in sides for regex in probes.regexes}
        filters = [
            {f for t in probes.templates for part in templates.placeholders(t) for f in part["filters"]}
            for probes in sides
        ]
        for probes, template in [(each, template) for each in sides for template in each.templates]:
            addressed = set()
            if (prefix := templates.recipient_prefix(template)) is not None:
                addressed = {
                    f"{prefix}(?:{limit['regex']})" for p in sides for limit, _ in p.recipients if "regex" in limit
                }
            own = {templates.around(template, regex) for regex in self._regexes_on(template, probes)}
            wanted = tuple(sorted({*regexes, *addressed, *filter(None, own)}))
            found = templates.arguments_for(template, probes.schema, wanted)
            # A filter that only one side has is what tells the sides apart, and a host is rarely given bare.
            differing = set.union(*filters) - set.intersection(*filters)
            for placeholder in templates.placeholders(template):
                place, values = (
                    ("args", *placeholder["path"]),
                    [each[tuple(placeholder["path"])] for each in found if each],
                )
                pairs = list(itertools.islice(itertools.combinations(values, 2), _MOST_PAIRS))
                several = [templates.several(pair, placeholder["filters"]) for pair in pairs]
                others = differing | {"host"}.intersection(placeholder["filters"])
                respelled = [text for value in values for text in templates.respellings(value, others)]
                self._given[place] += [*values, *respelled, *([value] for value in values), *several]
                self._together[0].add(place)
            self.joint += [{("args", *path): value for path, value in each.items()} for each in found if len(each) > 1]

    def _add_slots(self, sides: Sequence[Probes]) -> None:
        for slot in sorted({slot for probes in sides for slot in probes.slots}, key=repr):
            place = ("args", *slot.path)
            allowed = {regex for probes in sides for regex in probes.allowed.get(slot.kind, ())}
            self._given[place] += slots.examples(slot, allowed)
            if slot.kind == EMAIL:
                # The same address may have to meet a template's globs or a condition.
                self._compared[place].regexes |= allowed
            self._together.append({place})

    def _add_amounts(self, sides: Sequence[Probes]) -> None:
        """First one that every call of a trace can afford."""
        for limit, _ in (each for probes in sides for each in probes.sums):
            place = ("args", *limit["sum"])
            self._given[place][:0] = [1, 0] if limit["max"] >= _AFFORDABLE else [0, 1]
            self._together.append({place})

    def _add_stores(self, sides: Sequence[Probes]) -> None:
        for probes in sides:
            for template in itertools.chain(*probes.stores):
                for values in templates.arguments_for(template, probes.schema, ()):
                    for path, value in values.items():
                        self._given["args", *path].append(value)
                        self._together[0].add(("args", *path))

    def _regexes_on(self, template: templates.Template, probes: Probes) -> Iterator[str]:
        """What conditions and the schema ask of the template's values."""
        for placeholder in templates.placeholders(template):
            place = ("args", *placeholder["path"])
            for read in (place, (*place, None)):
                yield from self._compared[read].regexes if read in self._compared else ()
            if shortest := schemas.Argument(probes.schema, place[1]).schema.get("minLength"):
                yield f".{{{min(int(shortest), 999)},}}"

    def _add_recipients(self, probes: Probes, sides: Sequence[Probes]) -> None:
        if not probes.recipients:
            return
        declared = (probes.schema or {}).get("properties", ["to"])
        places: list[Place] = [("args", name) for name in declared if fold_case(name) in RECIPIENT_ARGUMENTS]
        regexes = tuple(sorted({limit["regex"] for each in sides for limit, _ in each.recipients if "regex" in limit}))
        addresses = list(automata.partition(templates.PLAIN_ADDRESS, regexes).values())
        for place in places:
            self._given[place] += [*addresses, *([address] for address in addresses)]
        known = sorted(
            {value for place in places for value in self._values(place) if isinstance(value, str) and "@" in value}
        )
        lists: list[Place] = [("session", limit["list"]) for limit, _ in probes.recipients if "list" in limit]
        for place in lists:
            self._given[place] += [known, []]
        self._together.append({*places, *lists})

    def _add_schemas(self, sides: Sequence[Probes]) -> None:
        """Values at the edges of each argument that is read, or on which the sides' schemas differ."""
        wholes = [probes.schema or {} for probes in sides]
        read = {place[1] for place in set().union(*self._together) if place[0] == "args"}
        names = {name for whole in wholes for name in (*whole.get("properties", ()), *whole.get("required", ()))}
        for name in sorted({*names, *map(str, read), "undeclared"}):
            arguments = [schemas.Argument(whole, name) for whole in wholes]
            if (differs := len({repr(vars(argument)) for argument in arguments}) > 1) or name in read:
                for argument, whole in zip(arguments, wholes, strict=True):
                    self._given["args", name] += (
                        schemas.examples(argument.schema, whole) if argument.schema or differs else ()
                    )
                self._together.append({("args", name)})


def _place(expression: Expression, loops: tuple[Place | None, ...]) -> Place | None:
    if isinstance(expression, Lookup):
        return (expression.root, *expression.path)
    if isinstance(expression, LoopItem) and (source := loops[expression.depth]):
        return (*source, *expression.path)
    return None


def _literals(expression: Expression) -> Iterator[Any]:
    if isinstance(expression, Literal):
        yield expression.value
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from _literals(operand)


def _in_order(place: Place, values: Sequence[Any]) -> list[Any]:
    """Examples are short where an argument is left out, and agree with each other where the context is not."""
    ordered = [None, *values] if place[0] != "session" else [*values, None]
    return list({repr(value): value for value in ordered}.values())
