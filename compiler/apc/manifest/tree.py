"""YAML and JSON text to a tree with positions."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from apc.manifest import json_text, typos
from apc.manifest.diagnostics import Name, Report, SourceFile, Span
from apc.manifest.files import read_source
from apc.manifest.nodes import Entries, Items, Node, Scalar

__all__ = ["Entries", "Items", "Node", "Scalar", "parse", "parse_json", "read_documents"]

DEEPEST_NESTING = 64
MOST_VALUES = 2_000_000
# Aliases may make a file this many values larger than it is written.
LARGEST_EXPANSION = 1_000_000

# Behind an alias, a long text counts as many values.
_CHARACTERS_TO_A_VALUE = 64
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LONGEST_SLOW_READ = 100_000
_DOCUMENT_START = re.compile(r"---(?:\s|$)")
_MOST_SYNTAX_ERRORS = 20
_TOO_DEEP = (f"this is nested over {DEEPEST_NESTING} levels deep", "flatten it")
_PASTED = {
    "\xa0": "replace the no-break space with a plain one",
    "```": "remove the Markdown fence",
    **dict.fromkeys("\u201c\u201d\u201e\u2018", 'use straight quotes (")'),
}
_YAML_ADVICE = {
    "\t": "indent with spaces, not tabs",
    **_PASTED,
    "*": 'put a glob that starts with `*` in quotes, as in "*.pem"',
    "\\": "put text that holds a backslash in single quotes",
    "{": "check the brackets and commas, and put text that holds `{` or `: ` in quotes",
}
_JSON_ADVICE = {**_PASTED, "\\": "write a backslash twice", "'": 'use double quotes (")'}

_Problem = tuple[Span, str, str]


class _Unreadable(Exception):
    def __init__(self, span: Span, message: str, advice: str) -> None:
        self.report = (span, message, advice)


class _PastALimit(_Unreadable):
    """Ends the whole file, so that many documents cannot each use up a limit."""


def read_documents(path: Path, name: str, report: Report) -> list[Node]:
    source = read_source(path, name, report)
    if source and (not source.text or source.text.isspace()):
        report.warn(source.span(), "this file is empty", "check that it was saved, or remove it")
    return parse(source, report) if source else []


def parse(source: SourceFile, report: Report) -> list[Node]:
    """The file's documents, less the empty ones. A syntax error is reported, and ends only its own document."""
    if source.name.lower().endswith(".json"):
        return parse_json(source, report)
    typos.check_line_breaks(source, report)
    builder = _Builder(source, report)
    documents: list[Node] = []
    first_line, text = 1, source.text
    for _ in range(_MOST_SYNTAX_ERRORS):
        read, problem = _read_yaml(source, builder, text)
        documents += read
        if problem is None:
            break
        report.error(*problem.report)
        report.unreadable.append(source)
        if isinstance(problem, _PastALimit):
            break
        later = range(max(first_line + 1, problem.report[0].line), len(source.lines) + 1)
        if not (first_line := next((line for line in later if _DOCUMENT_START.match(source.lines[line - 1])), 0)):
            break
        text = "\n" * (first_line - 1) + "\n".join(source.lines[first_line - 1 :])
    return documents


def parse_json(source: SourceFile, report: Report) -> list[Node]:
    """The file's one document, if it has one."""
    try:
        return list(_Builder(source, report).documents(json_text.events(source.text)))
    except _Unreadable as error:
        report.error(*error.report)
    except json.JSONDecodeError as error:
        span = source.span(error.lineno, error.colno)
        report.error(span, f"this is not valid JSON: {error.msg.removesuffix(' at')}", _json_advice(span))
    report.unreadable.append(source)
    return []


def _json_advice(span: Span) -> str:
    line, at = span.source_line, span.column - 1
    if re.search(r"[0-9],[0-9]", line[max(0, at - 2) : at + 1]):
        return typos.DECIMAL_POINT
    if span.underlined == "\t":
        return "write a tab in a text as \\t"
    nearby = line[at : at + 3], line[max(0, at - 80) : at + 80]
    clues = (advice for text in nearby for clue, advice in _JSON_ADVICE.items() if clue in text)
    return next(clues, "check the brackets, commas and quotes; only numbers, true, false and null need no quotes")


def _read_yaml(source: SourceFile, builder: "_Builder", text: str) -> tuple[list[Node], _Unreadable | None]:
    # The Python parser is the second try: it reads escaped surrogate pairs, and words its errors better.
    for loader in (_FAST_LOADER, yaml.SafeLoader):
        documents: list[Node] = []
        try:
            documents.extend(builder.documents(yaml.parse(text, loader)))
            return documents, None
        except _Unreadable as error:
            return documents, error
        except yaml.YAMLError as error:
            problem = _describe(error, source)
        except (ValueError, OverflowError):  # The Python parser, at an escape for which there is no character.
            break
        if "nesting depth" in problem[1]:  # The C parser reads ahead, and so may reach its own limit first.
            return documents, _PastALimit(problem[0], *_TOO_DEEP)
        if len(text) > _LONGEST_SLOW_READ and "Unicode character escape" not in problem[1]:
            break
    return documents, _Unreadable(*problem)


def _describe(error: yaml.YAMLError, source: SourceFile) -> _Problem:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        span = source.span(error.problem_mark.line + 1, error.problem_mark.column + 1)
        # A typo often shows only on the line after it, and a quote that does not close much later.
        is_bracketed = re.search("flow|quoted", str(error.context))
        opened = source.span(error.context_mark.line + 1) if error.context_mark and is_bracketed else span
        lines = (opened, _PASTED), (span, _YAML_ADVICE), (source.span(max(1, span.line - 1)), _YAML_ADVICE)
        advice = next(
            (advice for line, clues in lines for clue, advice in clues.items() if clue in line.source_line),
            "check the indentation, brackets and quotes here and on the line before",
        )
        return span, f"invalid YAML: {error.problem}", advice
    control = yaml.reader.Reader.NON_PRINTABLE.search(source.text)
    span = source.span_at(control.start() if control else 0)
    return span, "invalid YAML: a control character", "remove it, and save the file as UTF-8"


class _Builder:
    def __init__(self, source: SourceFile, report: Report) -> None:
        self._source = source
        self._report = report
        self._events: Iterator[Any] = iter(())
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._written = 0
        self._size = 0
        self._expansion = 0
        self._deepest = 0

    def documents(self, events: Iterator[Any]) -> Iterator[Node]:
        self._events = events
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                node = self._node(next(events), 0)
                if not (isinstance(node, Scalar) and node.is_null):
                    yield node

    def _node(self, event: Any, depth: int) -> Node:
        start, end = event.start_mark, event.end_mark
        length = end.column - start.column if end.line == start.line else len(self._source.text)
        # Twice as fast as the named tuple's own constructor, and this runs for each value.
        span = tuple.__new__(Span, (self._source, start.line + 1, start.column + 1, length or 1))
        self._written += 1
        if self._written > MOST_VALUES:
            raise _PastALimit(span, "this file holds over two million values", "split it into several files")
        if event.anchor is None:
            return self._value(event, span, depth)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), span, depth)
        size_before, deepest_outside = self._size, self._deepest
        self._deepest = 0
        node = self._value(event, span, depth)
        self._anchors[event.anchor] = (node, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_outside)
        return node

    def _value(self, event: Any, span: Span, depth: int) -> Node:
        if event.tag is not None and event.tag != "tag:yaml.org,2002:str":
            self._report.error(span, "YAML tags are not supported", "remove the tag, or put the text in quotes")
        if depth > self._deepest:
            self._reach(depth, span)
        if type(event) is yaml.ScalarEvent:
            text = event.value
            self._size += 1 + len(text) // _CHARACTERS_TO_A_VALUE
            return Scalar(span, text if text.isascii() else _join_surrogates(text), not (event.style or event.tag))
        self._size += 1
        children = []
        while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(child, depth + 1))
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(span, children, bool(event.flow_style))
        if event.flow_style and len(children) > 1:
            typos.check_numbers_in_brackets(children, self._report)
        return Items(span, children)

    def _reach(self, depth: int, span: Span) -> None:
        if depth > DEEPEST_NESTING:
            raise _PastALimit(span, *_TOO_DEEP)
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
            raise _PastALimit(span, "aliases expand this file by over a million values", "use fewer nested aliases")
        return node

    def _mapping(self, span: Span, children: list[Node], in_braces: bool) -> Entries:
        own: dict[Name, Node] = {}
        merged: dict[Name, Node] | None = None
        for index in range(0, len(children), 2):
            key, value = children[index], children[index + 1]
            is_empty = in_braces and type(value) is Scalar and not value.text
            if not isinstance(key, Scalar):
                self._report.error(key.span, "a key must be text", "put text that starts with `{` or `[` in quotes")
            elif is_empty and typos.is_stray_key(key, children[index - 1] if index else None, self._report):
                continue
            elif key.text == "<<" and key.plain and merged is None:
                merged = self._merge(value)
            elif key.text in own or (key.text == "<<" and key.plain):
                self._report.error(key.span, f"repeated key `{key.text}`", "keep one, and join their values")
            else:
                own[Name.at(key.text, key.span)] = value
        if merged:
            own = {key: value for key, value in merged.items() if key not in own} | own
        return Entries(span, own)

    def _merge(self, value: Node) -> dict[Name, Node]:
        merged: dict[Name, Node] = {}
        for source in value.items if isinstance(value, Items) else [value]:
            if isinstance(source, Entries):
                merged |= {key: node for key, node in source.entries.items() if key not in merged}
            else:
                self._report.error(source.span, "`<<` merges only mappings", "point it at an anchored mapping")
        return merged


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
