"""What an admitted call does to the registers."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import field

from apc.ir.checks import Origin
from apc.ir.node import Count, Node, Regex, doc
from apc.language.vocabulary import Property, Sensitivity


class Basis(Node, frozen=True):
    """Hashes of the tool's cases and of its templates, where it has them.

    They are recorded with each call, so that a later policy can tell if it would read the arguments alike.
    """

    cases: str | None = None
    resource: str | None = None
    reads: str | None = None
    vouching: Annotated[str | None, doc("Of all that decides what a call of it can vouch for.")] = None


class Profile(Node, frozen=True):
    """What a call is taken to be. The state gains its class, properties, domains and damage, and each hop its cost."""

    action: str = field(name="class")
    properties: tuple[Property, ...]
    sensitivity: Sensitivity
    domains: tuple[str, ...]
    blast: Count
    cost: Count
    irreversible: bool
    basis: Basis


class Addition(Node, frozen=True):
    """What a call's profile gains from one entry of a policy's `resources`."""

    properties: tuple[Property, ...]
    sensitivity: Annotated[Count, doc("0 is public, and 3 is restricted.")]
    blast: Annotated[Count, doc("For each resource that matches.")]
    origin: Origin


class Risk(Node, frozen=True):
    regex: Regex
    adds: Addition
    excepted: Annotated[Regex | None, doc("It does not apply to a resource that matches this too.")] = None


class Advance(Node, frozen=True):
    """Moves a sequence's cursor on from `at`, if the call has a resource that matches, where one is given."""

    sequence: str
    at: Count
    resource: Regex | None = None


class Advances(Node, frozen=True):
    """Those of every sequence that an agent's sessions have a cursor for, by the class of the call.

    None moves a cursor past the last step, so an approved last step asks again.
    """

    by_class: Mapping[str, tuple[Advance, ...]]
