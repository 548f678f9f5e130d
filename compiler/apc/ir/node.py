"""What every part of the IR, and of the exchange with OPA, is built from."""

from typing import Annotated, Any

from msgspec import Meta, Struct, json

from apc.language.paths import Path
from apc.language.units import UNBOUNDED

# Names are subclasses of str, which msgspec does not take by itself.
encode = json.Encoder(enc_hook=str.__str__, order="sorted").encode


class Node(Struct, frozen=True, omit_defaults=True):
    """Its JSON leaves out each field that has its default."""


def to_json(value: object) -> Any:
    """As plain lists and dictionaries."""
    return json.decode(encode(value))


def doc(text: str) -> Meta:
    """Describes a field, here and in the JSON Schemas."""
    return Meta(description=text)


Count = Annotated[int, Meta(ge=0, le=UNBOUNDED)]
Regex = Annotated[str, doc("Anchored RE2.")]
ArgumentPath = Annotated[Path, doc("Field names; null stands for each item of a list.")]


class Pattern(Node, frozen=True):
    regex: Regex
