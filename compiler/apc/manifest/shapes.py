"""Shapes read a tree into typed values, and describe themselves as JSON Schema.

One declaration serves the compiler and the editor, so the two cannot drift apart. A shape that
cannot read its node reports why and gives None; its siblings are still read.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from apc.language.text import nearest
from apc.manifest import typos
from apc.manifest.diagnostics import Name, Report, Span, listing, suggestion
from apc.manifest.tree import Entries, Items, Node, Scalar

Schema = dict[str, Any]


class Shape(ABC):
    expected: str

    @abstractmethod
    def read(self, node: Node, report: Report) -> Any: ...

    @abstractmethod
    def schema(self) -> Schema: ...

    def mismatch(self, node: Node, report: Report, advice: str | None = None) -> None:
        if isinstance(node, Scalar) and node.is_null:
            report.error(node.span, f"expected {self.expected}, found null", "give a value, or remove the key")
            return
        found = f"`{node.text}`" if isinstance(node, Scalar) else "a list" if isinstance(node, Items) else "a mapping"
        report.error(node.span, f"expected {self.expected}, found {found}", advice or f"write {self.expected} here")


@dataclass
class ListOf(Shape):
    item: Shape
    least: int = 0
    most: int | None = None
    wrong_length: str = "this list is empty"
    advice: str = "add an entry, or remove the key"
    expected = "a list"

    def read(self, node: Node, report: Report) -> tuple[Any, ...] | None:
        if not isinstance(node, Items):
            self.mismatch(node, report, "write a list as [a, b], even with one entry")
            return None
        values = tuple(value for item in node.items if (value := self.item.read(item, report)) is not None)
        if not self.least <= len(node.items) <= (self.most or len(node.items)):
            report.error(node.span, self.wrong_length, self.advice)
            return None
        return values if len(values) >= self.least else None

    def schema(self) -> Schema:
        bounds = {"minItems": self.least, "maxItems": self.most}
        return {"type": "array", "items": self.item.schema()} | {key: n for key, n in bounds.items() if n}


@dataclass
class MapOf(Shape):
    key: Shape
    value: Shape
    expected = "a mapping"

    def read(self, node: Node, report: Report) -> dict[Name, Any] | None:
        if not isinstance(node, Entries):
            self.mismatch(node, report, "write it as {name: value}")
            return None
        pairs = [
            (self.key.read(Scalar(key.span, key, plain=False), report), self.value.read(value, report))
            for key, value in node.entries.items()
        ]
        return {key: value for key, value in pairs if key is not None and value is not None}

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.value.schema()}


@dataclass
class Key:
    shape: Shape
    doc: str
    required: bool = False
    attribute: str | None = None


@dataclass
class Record(Shape):
    """A mapping with known keys, built as `build(span=..., given=..., **values)`."""

    build: Callable[..., Any]
    keys: Mapping[str, Key]
    # Keys that are refused with a reason of their own.
    refused: Mapping[str, str] = field(default_factory=dict)
    extensible: bool = False
    may_be_null: bool = False
    expected = "a mapping"

    def read(self, node: Node, report: Report) -> Any:
        if self.may_be_null and isinstance(node, Scalar) and node.is_null:
            node = Entries(node.span)
        if not isinstance(node, Entries):
            self.mismatch(node, report, f"write a mapping; its keys are {listing(self.keys)}")
            return None
        values: dict[str, Any] = {}
        given: dict[str, Span] = {}
        for name, child in node.entries.items():
            if key := self.keys.get(name):
                given[name] = name.span
                if (value := key.shape.read(child, report)) is not None:
                    values[key.attribute or name] = value
            elif not (self.extensible and name.startswith("x-")):
                self._refuse(name, report)
        span = next(iter(given.values()), node.span)
        lacking = [name for name, key in self.keys.items() if key.required and (key.attribute or name) not in values]
        for absent in lacking:
            if absent not in given:
                report.error(span, f"`{absent}` is missing", f"add `{absent}`. {self.keys[absent].doc}")
        return None if lacking else self.build(span=span, given=given, **values)

    def _refuse(self, name: Name, report: Report) -> None:
        if name in self.refused:
            report.error(name.span, f"`{name}` cannot be used here", self.refused[name])
        elif name.isdigit():
            report.error(name.span, f"unknown key `{name}`", typos.DECIMAL_POINT)
        elif name.isascii() or typos.check_characters(name, name.span, report):
            advice = suggestion(name, self.keys, f"the keys here are {listing(self.keys)}")
            report.error(name.span, f"unknown key `{name}`", advice)

    def schema(self) -> Schema:
        schema: Schema = {
            "type": ["object", "null"] if self.may_be_null else "object",
            "properties": {name: {"description": key.doc} | key.shape.schema() for name, key in self.keys.items()},
            "additionalProperties": False,
        }
        if required := [name for name, key in self.keys.items() if key.required]:
            schema["required"] = required
        if self.extensible:
            schema["patternProperties"] = {"^x-": {}}
        return schema


@dataclass
class Either(Shape):
    """A value with several forms, told apart by whether it is a scalar, a list or a mapping."""

    expected: str
    forms: Mapping[type[Node], Shape]

    def read(self, node: Node, report: Report) -> Any:
        if form := self.forms.get(type(node)):
            return form.read(node, report)
        self.mismatch(node, report)
        return None

    def schema(self) -> Schema:
        return {"anyOf": [form.schema() for form in self.forms.values()]}


@dataclass
class Tagged(Shape):
    """A mapping whose kind is named by the one tag key that it has."""

    expected: str
    kinds: Mapping[str, Shape]

    def read(self, node: Node, report: Report) -> Any:
        tags = listing(self.kinds)
        if not isinstance(node, Entries):
            self.mismatch(node, report, f"write a mapping with one of {tags}")
            return None
        found = [name for name in node.entries if name in self.kinds]
        if not found:
            return self._read_untagged(node, report)
        for extra in found[1:]:
            report.error(extra.span, f"{self.expected} has only one of {tags}", f"split `{extra}` from `{found[0]}`")
        rest = {name: value for name, value in node.entries.items() if name not in found[1:]}
        return self.kinds[found[0]].read(Entries(node.span, rest), report)

    def _read_untagged(self, node: Entries, report: Report) -> Any:
        message = f"{self.expected} needs one of {listing(self.kinds)}"
        for name in node.entries:
            if tag := nearest(name, self.kinds):
                report.error(name.span, message, f"did you mean `{tag}`?")
                mended = {Name.at(tag, key.span) if key is name else key: value for key, value in node.entries.items()}
                return self.kinds[tag].read(Entries(node.span, mended), report)
        report.error(node.span, message, "add the one that says what this is")
        return None

    def schema(self) -> Schema:
        return {"oneOf": [kind.schema() for kind in self.kinds.values()]}


@dataclass
class Refined(Shape):
    """Another shape, followed by a step that checks or converts its value and may give None."""

    base: Shape
    refine: Callable[[Any, Span, Report], Any]
    expected = ""

    def read(self, node: Node, report: Report) -> Any:
        value = self.base.read(node, report)
        return None if value is None else self.refine(value, node.span, report)

    def schema(self) -> Schema:
        return self.base.schema()


def one_or_more(item: Shape, expected: str) -> Shape:
    alone = Refined(item, lambda value, _span, _report: (value,))
    return Either(expected, {Scalar: alone, Items: ListOf(item)})
