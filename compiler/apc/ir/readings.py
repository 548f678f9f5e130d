"""How a gateway turns a tool's arguments, and its result, into what the atoms ask about."""

from typing import Annotated

from apc.ir.node import ArgumentPath, Node, Regex, doc
from apc.language.canonical import Json
from apc.language.vocabulary import RECIPIENT_ARGUMENTS


class Placeholder(Node, frozen=True):
    path: ArgumentPath
    filters: tuple[str, ...]
    default: str | None = None


Template = tuple[str | Placeholder, ...]
Paths = tuple[ArgumentPath, ...]


class TrustedArgument(Node, frozen=True):
    path: ArgumentPath
    kind: str


class Reading(Node, frozen=True):
    """How a gateway reads a tool's arguments."""

    args: Annotated[Json | None, doc("JSON Schema 2020-12 that the arguments must meet.")] = None
    templates: tuple[Template, ...] = ()
    writes: tuple[Template, ...] = ()
    reads: tuple[Template, ...] = ()
    trusted: Annotated[tuple[TrustedArgument, ...], doc("Arguments whose values go in call.values.")] = ()
    texts: Annotated[Paths, doc("Arguments that hold free text, for `egress` and `style`.")] = ()
    links: Annotated[Paths, doc("Arguments whose links go in call.values, as the kind url.")] = ()
    urls: Annotated[Paths, doc("Arguments that hold a URL or a host, for `egress`.")] = ()
    named: Annotated[Paths, doc("No argument may differ from one of these in letter case alone.")] = ()
    named_by_policies: Annotated[tuple[Paths, ...], doc("As `named`, for each policy whose entries read some.")] = ()
    ignore_args: tuple[str, ...] = ()
    recipients: Annotated[bool, doc(f"Whether the addresses in {', '.join(RECIPIENT_ARGUMENTS)} are needed.")] = False
    other_args: Annotated[bool, doc("Whether any other argument that is an address or a link is checked too.")] = False


class FieldMatch(Node, frozen=True):
    path: ArgumentPath
    regex: Regex


class Vouch(Node, frozen=True):
    """A field of a result that vouches for the values in it."""

    kind: str
    path: Annotated[ArgumentPath, doc("Field names; null is each item of a list, and * each value of an object.")]
    links: Annotated[bool, doc("Whether the values are the links in the field's text.")]
    classes: Annotated[tuple[str, ...], doc("The only classes that may rely on it, or empty for any.")]
    named_by: Annotated[
        ArgumentPath | None, doc("From the innermost list item of `path`: what must stand in the request.")
    ] = None
    only_if: Annotated[tuple[FieldMatch, ...], doc("From there too: values that must all match.")] = ()
