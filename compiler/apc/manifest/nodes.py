"""A document as a tree with positions.

Scalars stay text here. What `no` or `010` means is left to the shape that expects a value there.
"""

from dataclasses import dataclass, field

from apc.manifest.diagnostics import Name, Span

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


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
