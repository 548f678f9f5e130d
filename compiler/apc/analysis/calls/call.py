"""A call that is not known, as every side sees it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from apc.analysis.calls import hosts, schemas, slots, templates
from apc.analysis.calls.arguments import Value, relate_texts
from apc.analysis.calls.conditions import Conditions
from apc.analysis.calls.operands import Outcome
from apc.analysis.calls.parts import Measured, Part, Parts, Sides
from apc.analysis.calls.slots import Readings, Slot
from apc.analysis.calls.sources import Reader, Sources
from apc.analysis.solver.terms import Term, all_of, and_, any_of, implies
from apc.analysis.solver.variables import Variables
from apc.ir.atoms import LacksContent, StyleFits
from apc.ir.program import Condition
from apc.ir.readings import Reading, Template
from apc.language.paths import Path
from apc.language.vocabulary import RECIPIENT_ARGUMENTS

# Stands for every tool that no policy lists.
UNLISTED = "unlisted tool"
_MOST_OPTIONS = 50


class StyleBound(NamedTuple):
    sides: Sides
    metric: str
    fewest_words: int
    value: int
    is_upper: bool

    def is_passed_by(self, measured: int) -> bool:
        return measured >= self.value if self.is_upper else measured <= self.value


class Call:
    def __init__(self, variables: Variables, readings: Sequence[Mapping[str, Readings]], sources: Sources) -> None:
        """A side that lacks a tool denies it, and may as well read it as the other does."""
        self._variables, self._scope = variables, variables.of_each_step("call")
        self.tools = list(dict.fromkeys(tool for own in readings for tool in own))
        self.readings = [{**readings[-1], **readings[0], **own} for own in readings]
        self.unlisted = UNLISTED + "." * max((len(tool) for tool in self.tools if tool.startswith(UNLISTED)), default=0)
        self.tool = self._scope.choice([*self.tools, self.unlisted], "tool")
        self.sources, self.ids = sources, sources.ids
        self.roots = {
            "args": Value(variables.of_each_step("args"), self.ids),
            "facts": Value(variables.of_each_step("facts"), self.ids),
            "session": Value(variables.of_the_session("session"), self.ids),
        }
        # By the name of a root and of one of its fields: the tools of whose calls something asks about it.
        self.askers: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._conditions = Conditions(variables, self.roots)
        self._outcomes: dict[tuple[object, ...], tuple[Outcome, Reader]] = {}

        self.resources = Measured(self._scope.below("resources"), self.parts(lambda reading: reading.templates))
        self.recipients = Measured(self._scope.below("recipients"), self.slots(slots.recipients))
        self.hosts = Measured(self._scope.below("hosts"), self.slots(slots.hosts))
        self.texts = self.parts(lambda reading: reading.texts)
        self.content: dict[LacksContent, Term] = {}
        self.style: dict[StyleBound, Term] = {}
        # By the name of a list in the context: some recipient is not in it.
        self.strangers: dict[tuple[Sides, str], Term] = {}

    @property
    def values(self) -> list[Value]:
        return [*(value for root in self.roots.values() for value in root.walk()), *self.sources.walk()]

    def parts(self, of: Callable[[Reading], Iterable[Part]]) -> Parts[Part]:
        return Parts(self.tools, len(self.readings), lambda side, tool: of(self.readings[side][tool][0]))

    def slots(self, of: Callable[[Readings, Sequence[Readings]], Iterable[Slot]]) -> Parts[Slot]:
        def read_by(side: int, tool: str) -> Iterable[Slot]:
            return of(self.readings[side][tool], [own[tool] for own in self.readings])

        return Parts(self.tools, len(self.readings), read_by)

    def outcome(
        self, side: int, condition: Condition, tools: Collection[str], *, vouched: bool = False, of_a_case: bool = False
    ) -> Outcome:
        text = condition.text
        for root, field, *_ in (read for read in text.reads if len(read) > 1):
            self.askers[str(root), str(field)].update(tools)
        key = (repr(condition.expression), vouched, *((side, of_a_case) if text.looks_up or text.asks_opa else ()))
        if key not in self._outcomes:
            reader = Reader(self.sources, side, of_a_case)
            self._outcomes[key] = self._conditions.outcome(condition.expression, reader, vouched=vouched), reader
        self._outcomes[key][1].is_asked_of(tools)
        return self._outcomes[key][0]

    def argument(self, path: Path, tools: Collection[str]) -> Value:
        self.askers["args", str(path[0])].update(tools)
        return reduce(Value.field, map(str, path), self.roots["args"])

    def amount(self, path: Path, tools: Collection[str]) -> tuple[Term, Term]:
        self.askers["args", str(path[0])].update(tools)
        return self.roots["args"].amount_at(path)

    def has_content(self, atom: LacksContent) -> Term:
        return self.content.setdefault(atom, self._scope.flag("content", atom))

    def is_off_style(self, side: int, atom: StyleFits) -> Term:
        ends = [(atom.below, True), *([(atom.above, False)] if atom.above >= 0 else [])]
        bounds = [StyleBound(s, atom.metric, atom.fewest_words, *end) for s in self.texts.seen_by(side) for end in ends]
        return any_of(self.style.setdefault(bound, self._scope.flag("style", bound)) for bound in bounds)

    def has_a_stranger(self, side: int, name: str) -> Term:
        for sides in (seen := self.recipients.parts.seen_by(side)):
            self.strangers[sides, name] = and_(
                self._scope.flag("stranger", sides, name), self.recipients.texts[sides].exist
            )
        return any_of(self.strangers[sides, name] for sides in seen)

    def names_other_hosts(self, side: int, regex: str, tools: Collection[str], *, in_links: bool) -> Term:
        placed = [tool for tool in tools if hosts.may_give_a_host(self.readings[side][tool][0].templates)]
        in_resources = (self.resources.miss(side, each, placed) for each in hosts.permitted_resources(regex) if placed)
        linked = (self.hosts.miss(side, each, tools) for each in (regex, hosts.READABLE) if in_links)
        return any_of([and_(self.tool.among(placed), any_of(in_resources)), *linked])

    def facts(self, is_read: Sequence[Term]) -> Iterator[Term]:
        """What the schemas and templates say of a call that a side has read. Nothing may be asked of it after."""
        args = self.roots["args"]
        yield from (root.kind.is_("object") for root in self.roots.values())
        self._ask_about_choices()
        for tool in self.tools:
            for side, readings in enumerate(self.readings):
                reading = readings[tool][0]
                has_resources = not reading.templates or self.resources.exist(side)
                fits = schemas.meets(args, reading.args, reading.args or {})
                yield implies(and_(self.tool.is_(tool), is_read[side]), and_(fits, has_resources))
        for sides, by_tool in self.resources.parts.by_sides.items():
            for tool, own in by_tool.items():
                is_filled = and_(self.tool.is_(tool), any_of(is_read[side] for side in sides))
                yield implies(is_filled, and_(*self._ties(sides, tool, own), self._resources(sides, tool, own)))
        for measured in (self.resources, self.recipients, self.hosts):
            for sides, texts in measured.texts.items():
                yield implies(texts.exist, self.tool.among(measured.parts.by_sides[sides]))
        for measured in (self.recipients, self.hosts):
            for sides, texts in measured.texts.items():
                for tool in measured.parts.by_sides[sides]:
                    yield implies(self.tool.is_(tool), texts.drawn_from([(texts.exist, ".*")], texts.regexes(tool)))
        yield from self._style_facts()
        yield from relate_texts(self.values)

    def _ask_about_choices(self) -> None:
        """An argument with few values gives few resources."""
        for tool in self.tools:
            for sides, template in self.resources.parts.of(tool):
                for part in templates.placeholders(template):
                    options = templates.argument_of(part, self.readings[sides[0]][tool][0].args).options
                    if options and len(options) <= _MOST_OPTIONS:
                        self.roots["args"].field(str(part.path[0]))
                        self.askers["args", str(part.path[0])].add(tool)

    def _resources(self, sides: Sides, tool: str, own: Sequence[Template]) -> Term:
        stated, texts = [self.readings[side][tool][0].args for side in sides], self.resources.texts[sides]
        ranges = [
            each
            for number, template in enumerate(own)
            for each in templates.ranges(template, stated, self.roots["args"], self._scope.flag("given", sides, number))
        ]
        most = [templates.most_resources(template, stated) for template in own]
        return texts.drawn_from(ranges, texts.regexes(tool), None if None in most else sum(filter(None, most)))

    def _ties(self, sides: Sides, tool: str, own: Sequence[Template]) -> Iterator[Term]:
        """Where each resource is a recipient or a host behind a prefix, what misses a glob as one does as the other."""
        for measured, name in ((self.recipients, "email"), (self.hosts, "host")):
            read = {slot.path for readers, slot in measured.parts.of(tool) if readers == sides and not slot.is_link}
            prefixes = {templates.prefix_of(template, name) for template in own}
            paths = {part.path for template in own for part in templates.placeholders(template)}
            is_named = name == "host" or all(path[0] in RECIPIENT_ARGUMENTS for path in paths)
            if len(prefixes) == 1 and (prefix := prefixes.pop()) is not None and paths <= read and is_named:
                for regex in (texts := measured.texts[sides]).regexes(tool):
                    strays = self.resources.texts[sides].miss(f"{prefix}(?:{regex})", [tool])
                    yield implies(and_(strays, texts.exist if name == "email" else True), texts.miss(regex))

    def _style_facts(self) -> Iterator[Term]:
        for bound, is_passed in self.style.items():
            alike = (other for other in self.style if other._replace(value=bound.value) == bound)
            nearer = (self.style[other] for other in alike if other.is_passed_by(bound.value))
            yield implies(is_passed, all_of([self.tool.among(self.texts.by_sides[bound.sides]), *nearer]))
