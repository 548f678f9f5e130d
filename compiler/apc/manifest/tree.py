"""YAML and JSON text to a tree with positions.

Scalars stay text here. What `no` or `010` means is left to the shape that expects a value there.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from apc.manifest.diagnostics import Name, Report, SourceFile, Span

DEEPEST_NESTING = 64
# Aliases may make a document this many nodes larger than it is written.
LARGEST_EXPANSION = 1_000_000

_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
# JSON allows these raw in a string, where YAML would fold or refuse them.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_JSON_STRING = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)(?:(\s+):)?')
_DOCUMENT_START = re.compile(r"---(?:\s|$)")
_MOST_SYNTAX_ERRORS = 20
_SYNTAX_ADVICE = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the no-break space with a plain one",
    "```": "remove the Markdown fence",
    "*": 'put a glob that starts with `*` in quotes, as in "*.pem"',
    "“": 'use straight quotes (")',
    "{": "check the brackets and commas, and put text that holds `{` or `: ` in quotes",
}


@dataclass(slots=True)
class Scalar:
    span: Span
    text: str
    plain: bool

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS


@dataclass(slots=True)
class Items:
    span: Span
    items: list["Node"] = field(default_factory=list)


@dataclass(slots=True)
class Entries:
    span: Span
    entries: dict[Name, "Node"] = field(default_factory=dict)


Node = Scalar | Items | Entries


class _Unreadable(Exception):
    def __init__(self, span: Span, message: str, advice: str) -> None:
        self.report = (span, message, advice)


def parse(source: SourceFile, report: Report) -> list[Node]:
    """The file's documents, less the empty ones. A syntax error is reported, and ends only its own document."""
    text = _json_as_yaml(source.text) if source.name.lower().endswith(".json") else source.text
    documents: list[Node] = []
    first_line = 1
    for _ in range(_MOST_SYNTAX_ERRORS):
        read, problem = _read(source, report, "\n" * (first_line - 1) + text.split("\n", first_line - 1)[-1])
        documents += read
        if problem is None:
            break
        report.error(*problem)
        report.unreadable.append(source)
        starts = (number for number, line in enumerate(text.split("\n"), 1) if _DOCUMENT_START.match(line))
        following = [line for line in starts if line > first_line and line >= problem[0].line]
        if not following:
            break
        first_line = following[0]
    return documents


def _json_as_yaml(text: str) -> str:
    """YAML reads JSON, but for tabs, a few raw characters, and a line break between a key and its colon."""
    text = _JSON_STRING.sub(lambda found: f"{found[1]}:{found[2]}" if found[2] else found[0], text)
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\t", " "))


def _read(source: SourceFile, report: Report, text: str) -> tuple[list[Node], tuple[Span, str, str] | None]:
    # The Python parser is the second try: it reads escaped surrogate pairs, and words its errors better.
    for loader in (_FAST_LOADER, yaml.SafeLoader):
        documents: list[Node] = []
        try:
            documents.extend(_Builder(source, report, yaml.parse(text, loader)).documents())
            return documents, None
        except _Unreadable as error:
            return documents, error.report
        except yaml.YAMLError as error:
            problem = _describe(error, source, text)
    return documents, problem


def _describe(error: yaml.YAMLError, source: SourceFile, text: str) -> tuple[Span, str, str]:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        span = source.span(error.problem_mark.line + 1, error.problem_mark.column + 1)
        # A slip often shows only on the line after it.
        nearby = source.span(max(1, span.line - 1)).source_line, span.source_line
        advice = next(
            (advice for line in reversed(nearby) for clue, advice in _SYNTAX_ADVICE.items() if clue in line),
            "check the indentation, brackets and quotes here and on the line before",
        )
        return span, f"invalid YAML: {error.problem}", advice
    before = text[: getattr(error, "position", 0)]
    span = source.span(before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)
    return span, "invalid YAML: a control character", "remove it, and save the file as UTF-8"


class _Builder:
    def __init__(self, source: SourceFile, report: Report, events: Iterator[Any]) -> None:
        self._source = source
        self._report = report
        self._events = events
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._size = 0
        self._expansion = 0
        self._deepest = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                node = self._node(next(self._events), 0)
                if not (isinstance(node, Scalar) and node.is_null):
                    yield node

    def _span(self, event: Any) -> Span:
        start, end = event.start_mark, event.end_mark
        length = end.column - start.column if end.line == start.line else len(self._source.text)
        return Span(self._source, start.line + 1, start.column + 1, max(1, length))

    def _node(self, event: Any, depth: int) -> Node:
        span = self._span(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), span, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._report.error(span, "YAML tags are not supported", "remove the tag, or put the text in quotes")
        size_before, deepest_outside = self._size, self._deepest
        self._size += 1
        self._deepest = 0
        self._reach(depth, span)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(span, _join_surrogates(event.value), plain=not event.style and event.tag is None)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(span, list(self._children(depth)))
        else:
            node = self._mapping(span, self._children(depth))
        if event.anchor:
            self._anchors[event.anchor] = (node, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_outside)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _reach(self, depth: int, span: Span) -> None:
        if depth > DEEPEST_NESTING:
            raise _Unreadable(span, f"this is nested over {DEEPEST_NESTING} levels deep", "flatten it")
        self._deepest = max(self._deepest, depth)

    def _alias(self, anchor: str, span: Span, depth: int) -> Node:
        if anchor not in self._anchors:
            advice = "define the anchor earlier in this document, or put a glob that starts with `*` in quotes"
            raise _Unreadable(span, f"unknown alias `*{anchor}`", advice)
        node, size, height = self._anchors[anchor]
        self._reach(depth + height, span)
        self._size += size
        self._expansion += size
        if self._expansion > LARGEST_EXPANSION:
            raise _Unreadable(span, "aliases expand this file by over a million values", "use fewer nested aliases")
        return node

    def _mapping(self, span: Span, children: Iterator[Node]) -> Entries:
        own: dict[Name, Node] = {}
        merged: dict[Name, Node] | None = None
        for key in children:
            value = next(children)
            if not isinstance(key, Scalar):
                self._report.error(key.span, "a key must be text", "put text that starts with `{` or `[` in quotes")
            elif key.plain and key.text == "<<" and merged is None:
                merged = self._merge(value)
            elif key.text in own or (key.plain and key.text == "<<"):
                self._report.error(key.span, f"repeated key `{key.text}`", "keep one, and join their values")
            else:
                own[Name.at(key.text, key.span)] = value
        inherited = {key: value for key, value in (merged or {}).items() if key not in own}
        return Entries(span, inherited | own)

    def _merge(self, value: Node) -> dict[Name, Node]:
        merged: dict[Name, Node] = {}
        for source in value.items if isinstance(value, Items) else [value]:
            if isinstance(source, Entries):
                merged |= {key: node for key, node in source.entries.items() if key not in merged}
            else:
                self._report.error(source.span, "`<<` merges only mappings", "point it at an anchored mapping")
        return merged


def _join_surrogates(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
