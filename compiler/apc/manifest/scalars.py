"""The shapes of single values. What a scalar means depends on what is expected, so `no` can be a name."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from apc.language.text import has_surrogate
from apc.language.units import LARGEST_AMOUNT, LARGEST_COUNT, is_exact
from apc.manifest import typos
from apc.manifest.diagnostics import Name, Report, listing, suggestion
from apc.manifest.shapes import Schema, Shape
from apc.manifest.tree import Entries, Items, Node, Scalar

_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]{0,400}(?:_[0-9]{3}){0,9})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
)
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass
class Text(Shape):
    """A name, a glob or a condition; or, as `prose`, anything that a person wants to say."""

    expected: str = "text"
    prose: bool = False
    may_wrap: bool = False

    def read(self, node: Node, report: Report) -> Name | None:
        if not isinstance(node, Scalar) or node.is_null:
            self.mismatch(node, report, "put text that holds `{`, `[` or `: ` in quotes")
        elif has_surrogate(node.text):
            report.error(node.span, "this text holds a lone surrogate", "write the whole character")
        elif self.prose:
            return Name.at(node.text, node.span)
        elif not node.text:
            report.error(node.span, f"expected {self.expected}, found empty text", "fill it in, or remove it")
        elif node.text.isascii() or typos.check_characters(node.text, node.span, report):
            if not self.may_wrap and (" " in node.text or "\n" in node.text):
                typos.check_one_line(node, report)
            return Name.at(node.text, node.span)
        return None

    def schema(self) -> Schema:
        return {"type": "string"} if self.prose else {"type": "string", "minLength": 1}


@dataclass
class Choice(Shape):
    what: str
    options: Sequence[str]

    def __post_init__(self) -> None:
        self.expected = f"one of {listing(self.options)}"

    def read(self, node: Node, report: Report) -> str | None:
        if not isinstance(node, Scalar) or node.is_null:
            self.mismatch(node, report)
        elif node.text not in self.options:
            advice = suggestion(node.text, self.options, f"write {self.expected}")
            report.error(node.span, f"unknown {self.what} `{node.text}`", advice)
        else:
            return node.text
        return None

    def schema(self) -> Schema:
        return {"enum": list(self.options)}


class Flag(Shape):
    expected = "true or false"

    def read(self, node: Node, report: Report) -> bool | None:
        if isinstance(node, Scalar) and node.plain and node.text.lower() in _FLAGS:
            return _FLAGS[node.text.lower()]
        self.mismatch(node, report, "write true or false, without quotes")
        return None

    def schema(self) -> Schema:
        return {"type": "boolean"}


@dataclass
class Amount(Shape):
    """An exact decimal from zero up."""

    most: int = LARGEST_AMOUNT
    expected = "a number"

    def read(self, node: Node, report: Report) -> Any:
        if isinstance(node, Scalar) and _NOT_FINITE.fullmatch(node.text):
            report.error(node.span, "a number must be finite", "leave the key out for no ceiling")
        elif not (isinstance(node, Scalar) and node.plain and _NUMBER.fullmatch(node.text)):
            self.mismatch(node, report, "write digits and a point, with no quotes, comma, unit or leading zero")
        elif (number := Decimal(node.text)) < 0:
            report.error(node.span, "a number cannot be negative", "write zero or more")
        elif number > self.most:
            report.error(node.span, f"`{node.text}` is too large", f"write a number from 0 to {self.most:,}")
        elif not is_exact(number):
            report.error(node.span, f"`{node.text}` has more than six decimal places", "round it to six places")
        else:
            return number
        return None

    def schema(self) -> Schema:
        return {"type": "number", "minimum": 0, "maximum": self.most}


@dataclass
class Count(Amount):
    most: int = LARGEST_COUNT
    expected = "a whole number"

    def read(self, node: Node, report: Report) -> int | None:
        number = super().read(node, report)
        if number is not None and number != int(number):
            self.mismatch(node, report)
            return None
        return None if number is None else int(number)

    def schema(self) -> Schema:
        return super().schema() | {"type": "integer"}


@dataclass
class Json(Shape):
    """Any JSON value. Only `true`, `false`, `null` and decimal numbers are not text."""

    mapping_only: bool = False
    may_be_null: bool = True

    def __post_init__(self) -> None:
        self.expected = "a mapping" if self.mapping_only else "a value"

    def read(self, node: Node, report: Report) -> Any:
        is_null = isinstance(node, Scalar) and node.is_null
        if (self.mapping_only and not isinstance(node, Entries)) or (is_null and not self.may_be_null):
            self.mismatch(node, report)
            return None
        typos.check_value(node, report)
        return to_json(node)

    def schema(self) -> Schema:
        return {"type": "object"} if self.mapping_only else {}


def to_json(node: Node) -> Any:
    if isinstance(node, Entries):
        return {str(key): to_json(value) for key, value in node.entries.items()}
    if isinstance(node, Items):
        return [to_json(item) for item in node.items]
    if node.is_null:
        return None
    if not node.plain:
        return node.text
    if node.text.lower() in ("true", "false"):
        return _FLAGS[node.text.lower()]
    if _NOT_FINITE.fullmatch(node.text):
        return float(node.text.replace(".", ""))
    if _NUMBER.fullmatch(node.text):
        exact = Decimal(node.text)
        return int(exact) if math.isfinite(exact) and exact == int(exact) else float(exact)
    return node.text
