"""Values that are worth trying for the arguments of one tool that a gateway measures."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from apc.analysis.calls import templates, texts
from apc.analysis.calls.arguments import LONGEST_TEXT
from apc.analysis.calls.groups import grouped
from apc.analysis.calls.schemas import Argument
from apc.analysis.system.world import World
from apc.analysis.witnesses import schema_examples, template_examples, text_examples
from apc.analysis.witnesses.template_examples import ADDRESS, HOST
from apc.ir.readings import Template
from apc.language.paths import Path
from apc.language.schema_paths import is_closed
from apc.language.vocabulary import EMAIL, RECIPIENT_ARGUMENTS, URL

Assignment = dict[Path, Any]
_MOST_TRIED = 300
_MOST_ITEMS = 101
_SHORT_TEXT = 120
_LINKED_HOST = r"(?:[a-z0-9]+(?:\-[a-z0-9]+)*\.)+[a-z]{2,}"
_SHAPES = {EMAIL: ADDRESS, URL: f"https://(?:{HOST})/.*"}
_STRANGERS = {EMAIL: "{}@elsewhere.example", URL: "https://{}.example/"}


class Candidates:
    def __init__(self, world: World, tool: str, written: Sequence[str]) -> None:
        """`written` has a regex for the names that each template of `writes` gives, in any agent."""
        self._world, self._call, self._tool = world, world.call, tool
        self._schemas = [own[tool][0].args for own in world.call.readings]
        self._plain: dict[Path, list[Any]] = defaultdict(list)
        self._odd: dict[Path, list[Any]] = defaultdict(list)
        # What is asked of each argument's text, and the form that it must have.
        self._regexes: dict[Path, set[str]] = defaultdict(set)
        self._shapes: dict[Path, set[str]] = defaultdict(set)
        # Texts that fail a check of content or style.
        self._failing: dict[Path, list[str]] = {}
        self._joint: list[Assignment] = []
        self._together: list[Collection[Path]] = []
        self._add_slots()
        for sides, template in world.call.resources.parts.of(tool):
            self._add_template(template, sides[0], world.call.resources.texts[sides].regexes(tool))
        for sides, template in (*world.labels.reads.of(tool), *world.labels.writes.of(tool)):
            self._add_template(template, sides[0], written, prefers_matches=True)
        self._add_free_text()
        for path in list({**self._plain, **self._shapes}):
            self._add_texts(path)
        self._add_differing()

    def groups(self) -> Iterator[tuple[set[Path], list[Assignment], list[Assignment]]]:
        """Arguments or fields that must be varied together, with plain values for them and with odd ones."""
        holders = {path: tuple(itertools.takewhile(lambda step: step is not None, path)) for path in self._plain}
        outermost = {path: min((h for h in holders.values() if path[: len(h)] == h), key=len) for path in holders}
        named = [{outermost[path] for path in paths} for paths in (*self._together, *zip(self._plain))]
        for names in sorted(grouped(named), key=sorted):
            paths = sorted((path for path in self._plain if outermost[path] in names), key=len)
            plain = {path: _unique(self._plain[path]) for path in paths}
            every = {path: _unique([*plain[path], *self._odd[path]]) for path in paths}
            base = {path: next((each for each in plain[path] if each is not None), None) for path in paths}
            joint = [base | each for each in self._joint if each.keys() <= base.keys()]
            yield names, [*_combined(plain, base), *joint], list(_combined(every, base))

    def _add_slots(self) -> None:
        call, tool = self._call, self._tool
        declared = [name for schema in self._schemas if schema for name in schema.get("properties", ())]
        recipients = [(sides, slot.path) for sides, slot in call.recipients.parts.of(tool) if slot.path]
        usual = [path for _, path in recipients if path[0] in declared] or [("to",)]
        recipients = [(sides, path) for sides, path in recipients if path in usual or len(sides) < len(self._schemas)]
        for sides, path in recipients:
            # Outside the usual arguments, only what looks like an address is taken for one.
            self._plain[path] += [] if path[0] in RECIPIENT_ARGUMENTS else [_STRANGERS[EMAIL].format("example")]
            self._want(path, ADDRESS, call.recipients.texts[sides].regexes(tool))
        self._together.append([path for _, path in recipients])
        for _, slot in (each for each in self._world.values.slots.of(tool) if each[1].path):
            allowed = self._world.values.cells[slot.kind][0].texts.regexes()
            self._plain[slot.path] += (_STRANGERS.get(slot.kind, "{}").format(name) for name in ("example", "other"))
            prefix = "https://" if slot.kind == URL else ""
            self._want(slot.path, _SHAPES.get(slot.kind, ".+"), [f"{prefix}(?:{regex})" for regex in allowed])
        for sides, slot in (each for each in call.hosts.parts.of(tool) if each[1].path):
            if regexes := call.hosts.texts[sides].regexes(tool):
                self._want(slot.path, f"https://(?:{_LINKED_HOST})/", [f"https://(?:{each})/.*" for each in regexes])

    def _want(self, path: Path, shape: str, regexes: Collection[str]) -> None:
        self._shapes[path].add(shape)
        self._regexes[path].update(regexes)

    def _asked_of(self, path: Path) -> set[str]:
        """By conditions too, of the argument or of its items."""
        values = [self._call.roots["args"].at(each) for each in (path, (*path, None))]
        return {*self._regexes[path], *(regex for value in values if value for regex in value.texts.regexes())}

    def _add_template(
        self, template: Template, side: int, regexes: Collection[str], *, prefers_matches: bool = False
    ) -> None:
        parts = templates.placeholders(template)
        own = [template_examples.around(template, regex) for part in parts for regex in self._asked_of(part.path)]
        own += (
            template_examples.around(template, f".{{{n},}}") for n in self._shortest(parts[0].path if parts else ())
        )
        found = list(template_examples.arguments_for(template, self._schemas[side], [*regexes, *filter(None, own)]))
        found = found[::-1] if prefers_matches else found
        # A filter that only one side has is what tells the sides apart, and a host is rarely given bare.
        alone = (each for sides, each in self._call.resources.parts.of(self._tool) if len(sides) < len(self._schemas))
        filters = {name for each in alone for part in templates.placeholders(each) for name in part.filters}
        for part in parts:
            values = _unique([each[part.path] for each in found if each])
            others = filters | {"host"}.intersection(part.filters)
            self._plain[part.path] += values
            self._odd[part.path] += (text for value in values for text in template_examples.respellings(value, others))
            alike = [f"{each}x" for each in values[:1] if isinstance(each, str)]
            self._odd[part.path] += ([each] for each in values)
            self._odd[part.path] += template_examples.several([*values, *alike], part.filters)
        self._together.append([part.path for part in parts])
        self._joint += (each for each in found if len(each) > 1)

    def _shortest(self, path: Path) -> Iterator[int]:
        stated = (Argument(schema, str(path[0])).schema.get("minLength") for schema in self._schemas if len(path) == 1)
        return (min(int(each), 999) for each in stated if each)

    def _add_texts(self, path: Path) -> None:
        value, regexes = self._call.roots["args"].at(path), self._asked_of(path)
        shapes = sorted(self._shapes[path]) or ([".+", *_SHAPES.values()] if regexes else [])
        found = [text for shape in shapes for text in texts.examples(shape, regexes)]
        self._plain[path] += [*(value.literals if value else ()), *found]
        self._odd[path] += [*([text] for text in self._plain[path] if isinstance(text, str)), "", 1, []]
        self._odd[path] += self._of_each_length(path)
        # It may have to differ from what it is compared with.
        self._odd[path] += [
            f"{each}2" for each in self._plain[path] if isinstance(each, str) and value and value.compared
        ][:1]
        others = [each for each in self._plain[path] if isinstance(each, str) and len(each) < _SHORT_TEXT]
        self._odd[path] += (f"{text} {other}" for text in self._failing.get(path, ()) for other in others)
        self._odd[path] += template_examples.several(found, ["email"] if ADDRESS in self._shapes[path] else ())
        for schema in filter(None, self._schemas) if len(path) == 1 else ():
            self._plain[path] += itertools.islice(self._stated(schema, str(path[0])), 50 if value else 1)
        self._plain[path].insert(0, None)

    def _of_each_length(self, path: Path) -> Iterator[Any]:
        """The plainest text padded, and lists of it, on either side of each length that a condition speaks of."""
        value = self._call.roots["args"].at(path)
        text = next((each for each in self._plain[path] if isinstance(each, str)), "x")
        for length in sorted({n + more for n in (value.lengths if value else ()) for more in (-1, 0, 1)}):
            yield from (text.ljust(length, "x"), text.rjust(length, "x")) if length <= LONGEST_TEXT else ()
            yield from [[text] * length] if length <= _MOST_ITEMS else ()

    def _add_free_text(self) -> None:
        bounds = [each for each in self._call.style if self._tool in self._call.texts.by_sides[each.sides]]
        samples = [text for kind in self._call.content for text in text_examples.holding(kind)]
        off_style = list(text_examples.off_style(bounds))
        paths = [path for _, path in self._call.texts.of(self._tool)]
        for path in paths or (self._spare_argument() if samples else []):
            self._plain[path][:0] = [None, "Hello"] if paths else []
            self._plain[path] += [None, "example", *samples, *off_style]
            self._failing[path] = [*off_style, *samples]

    def _spare_argument(self) -> list[Path]:
        schema = self._schemas[0] or {}
        free = (name for name, own in schema.get("properties", {}).items() if own in ({}, {"type": "string"}))
        names = [*free, *([] if is_closed(schema) else ["note"])]
        return [(name,) for name in sorted(names, key=lambda name: (name,) in self._plain)[:1]]

    def _add_differing(self) -> None:
        """Values at the edges of each argument on which the sides' schemas differ."""
        wholes, differing = [schema or {} for schema in self._schemas], []
        names = {name for whole in wholes for name in (*whole.get("properties", ()), *whole.get("required", ()))}
        for name in sorted({*names, "undeclared"}):
            if len({repr(vars(Argument(whole, name))) for whole in wholes}) > 1:
                value = self._call.roots["args"].at((name,))
                self._plain[name,] += [None, *(each for whole in wholes for each in self._stated(whole, name))]
                self._odd[name,] += value.literals if value else ()
                differing.append((name,))
        self._together.append(differing)

    @staticmethod
    def _stated(whole: Any, name: str) -> Iterator[Any]:
        return schema_examples.variations(Argument(whole, name).schema, whole)


def _unique(values: Sequence[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _combined(values: dict[Path, list[Any]], base: Assignment) -> Iterator[Assignment]:
    if math.prod(map(len, values.values())) <= _MOST_TRIED:
        yield from (dict(zip(values, each, strict=True)) for each in itertools.product(*values.values()))
        return
    yield from (base | {path: value} for path, own in values.items() for value in own[:_MOST_TRIED])
    # Seeded, so that the same manifests give the same sessions. Early values are the likelier to be valid.
    dice = random.Random(0)
    for _ in range(_MOST_TRIED if len(values) > 1 else 0):
        yield {path: own[int(len(own) * dice.random() ** 2)] for path, own in values.items()}
