"""Turning what a model proposed into the `call` that OPA decides on. Nothing in it can raise."""

import logging
import reprlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from apc.ir.readings import Reading
from apc.language import hosts
from apc.language.canonical import canonical_json
from apc.language.definitions import pinned_part
from apc.language.paths import Path
from apc.language.schema_paths import named_paths
from apc.language.text import fold_case, has_surrogate, printable, shortened
from apc.language.vocabulary import RECIPIENT_ARGUMENTS
from apc.protocol import questions
from apc.sidecar.extract import filters, resources
from apc.sidecar.extract.addresses import mailboxes, urls
from apc.sidecar.extract.argument_schema import ArgumentSchema
from apc.sidecar.extract.other_arguments import OtherArguments, without_lists
from apc.sidecar.extract.strict_json import DEEPEST_LEVEL, Unreadable, read_object
from apc.sidecar.extract.values import Value, of_call

log = logging.getLogger("apc")

_LONGEST_NAME = 1024
_LONGEST_EXCERPT = 4096


class Call(Struct, frozen=True):
    tool: str
    args: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    resources: Sequence[str] = ()
    recipients: Sequence[str] = ()
    ignore_args: Sequence[str] = ()
    values: Sequence[Value] = ()
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()
    # The paths of the arguments that hold free text.
    texts: Sequence[Path] = ()
    has_links_as_values: bool = False
    # The paths of those that hold a URL or a host.
    urls: Sequence[Path] = ()
    # The pinned part of the tool as it is listed now, if the host knows it.
    definition: dict[str, Any] | None = None
    problem: str = ""
    # What was given in place of arguments, where that could not be parsed.
    unparsed: str | None = None

    @property
    def effective_args(self) -> dict[str, Any]:
        return {name: value for name, value in self.args.items() if name not in self.ignore_args}

    def to_input(self) -> questions.Call:
        spellings = {address: _in_unicode(address) for address in self.recipients if "xn--" in address}
        return questions.Call(
            tool=self.tool,
            valid=not self.problem,
            problem=self.problem,
            args=self.args,
            facts=self.facts,
            resources=self.resources,
            recipients=self.recipients,
            unicode_recipients=spellings or None,
        )


class Answer(NamedTuple):
    """What an agent hands back. One that is not strict JSON is kept as an excerpt."""

    value: Any
    is_readable: bool = True


def parse_answer(value: object) -> Answer:
    try:
        return Answer(_parse({"answer": value}, "the answer holds")["answer"])
    except Unreadable:
        return Answer(_excerpt(value, _LONGEST_EXCERPT), is_readable=False)


def is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_NAME and not has_surrogate(value)


def as_name(value: object) -> str:
    """The name itself, or text that stands for it in evidence."""
    return str.__str__(value) if isinstance(value, str) and is_name(value) else _excerpt(value, 80, quoted=True)


def parse_call(tool: object, args: object, facts: object, definition: object = None) -> Call:
    call = _parse_call(tool, args, facts)
    if definition is None:
        return call
    try:
        return replace(call, definition=pinned_part(_parse(definition, "")))
    except Unreadable:
        return replace(call, definition=pinned_part({}))


def _parse_call(tool: object, args: object, facts: object) -> Call:
    name = as_name(tool)
    try:
        parsed = _parse(args, "the arguments hold")
    except Unreadable as error:
        return Call(name, problem=str(error), unparsed=_excerpt(args, _LONGEST_EXCERPT))
    if not is_name(tool):
        return Call(name, parsed, problem="the tool's name is not usable text")
    try:
        return Call(name, parsed, _parse(facts, "the host's facts hold"))
    except Unreadable as error:
        return Call(name, parsed, problem=str(error))


def _parse(value: object, subject: str) -> dict[str, Any]:
    try:
        return read_object(value)
    except Unreadable as error:
        raise Unreadable(f"{subject} {error}") from None
    except Exception as error:  # A mapping's own methods can raise anything.
        raise Unreadable(f"{subject} something that cannot be read ({type(error).__name__})") from None


def _excerpt(value: object, limit: int, *, quoted: bool = False) -> str:
    try:
        text = value[:limit] if isinstance(value, str) and not quoted else reprlib.repr(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    return shortened(printable(text), limit)


class ToolReader:
    """Reads one tool's calls as each agent of a chain describes it, from the root down."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        own = readings[-1]
        self._schema = None if own.args is None else ArgumentSchema(own.args)
        self.templates, self._writes, self._reads = own.templates, own.writes, own.reads
        self._ignore_args, self._trusted, self._texts, self._urls = own.ignore_args, own.trusted, own.texts, own.urls
        self._wants_recipients = any(reading.recipients for reading in readings)
        declared, is_open = named_paths(own.args), any(reading.other_args for reading in readings)
        self._declared = frozenset() if is_open else frozenset(map(without_lists, declared))
        self._linked = next((reading.links for reading in readings if reading.links), ())
        # Each agent's and each policy's own names, since another's spelling must not excuse a twin.
        named = [paths for reading in readings for paths in (reading.named, *reading.named_by_policies) if paths]
        named += [tuple(sorted(declared, key=canonical_json))] if declared else []
        self._named = list(map(_Names, dict.fromkeys(named)))

    def read(self, call: Call, context: Mapping[str, Any]) -> Call:
        if call.problem:
            return call
        try:
            return self._read(call, context)
        except Unreadable as error:
            return replace(call, problem=f"the arguments hold {error}")
        except Exception as error:  # Such as a schema that refers to itself without end.
            log.error("checking the arguments of %r failed with %s", call.tool, type(error).__name__)
            return replace(call, problem=f"the arguments could not be checked ({type(error).__name__})")

    def _read(self, call: Call, context: Mapping[str, Any]) -> Call:
        if self._schema and (problem := self._schema.problem(call.args)):
            return replace(call, problem=problem)
        for names in self._named:
            names.refuse_case_twins(call.args)
        others = OtherArguments(call.args, self._ignore_args, self._declared)
        return Call(
            call.tool,
            call.args,
            call.facts,
            resources=resources.fill(self.templates, call.args, context),
            recipients=_recipients(call.args, others) if self._wants_recipients else (),
            ignore_args=self._ignore_args,
            values=self._values(call, others) if self._trusted or self._linked else (),
            texts=self._texts,
            has_links_as_values=bool(self._linked),
            urls=self._urls,
            writes=resources.fill(self._writes, call.args, context) if self._writes else [],
            reads=resources.fill(self._reads, call.args, context) if self._reads else [],
            definition=call.definition,
        )

    def _values(self, call: Call, others: OtherArguments) -> list[Value]:
        return of_call(call.args, self._trusted, self._linked, others.values(self._trusted))


class _Names:
    """The paths that a policy names, as a tree. A step of None stands for each item of a list."""

    def __init__(self, paths: Sequence[Sequence[str | None]]) -> None:
        rests = defaultdict(list)
        for path in filter(None, paths):
            # No arguments nest deeper, and a longer path could exhaust the stack.
            rests[path[0]].append(path[1 : DEEPEST_LEVEL + 1])
        self._below = {step: _Names(rest) for step, rest in rests.items()}
        self._spellings = {fold_case(step): step for step in rests if step is not None}

    def refuse_case_twins(self, value: Any) -> None:
        """A tool that ignores letter case would read `Path` where the policy read `path`."""
        if isinstance(value, list) and None in self._below:
            for item in value:
                self._below[None].refuse_case_twins(item)
        elif isinstance(value, dict) and self._spellings:
            for name, item in value.items():
                if name in self._below:
                    self._below[name].refuse_case_twins(item)
                elif twin := self._spellings.get(fold_case(name)):
                    raise Unreadable(f"`{name}`, which differs from `{twin}` only in letter case")


def _in_unicode(address: str) -> str:
    local, _, domain = address.rpartition("@")
    return f"{local}@{hosts.unicode_name(domain)}"


def _recipients(args: Mapping[str, Any], others: OtherArguments) -> list[str]:
    """Every address, or none at all if one cannot be read."""
    values = [value for name, value in args.items() if fold_case(name) in RECIPIENT_ARGUMENTS and value is not None]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    if not all(isinstance(text, str) for text in texts):
        return []
    try:
        # A call that names no recipient where they belong still fails.
        named = _addresses(texts)
        return sorted(named | _addresses({*others.address_lists()}.difference(texts))) if named else []
    except Unreadable:
        return []


def _addresses(texts: Collection[str]) -> set[str]:
    urls.refuse_long(texts)
    return {address for text in texts for address in filters.addresses(filters.clean(mailboxes.unfolded(text)))}
