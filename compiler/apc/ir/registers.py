"""What is kept from one decision to the next. Money, blast and time are whole millionths."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import field

from apc.ir.node import ArgumentPath, Count, Node, Pattern, doc
from apc.language.vocabulary import LimitScope, Property

# Each hop of a chain has these counters, for its own work and its descendants'.
Usage = Literal["steps", "spend", "tokens", "denials"]


class State(Node, frozen=True):
    """The session's history in bounded form. Store next.state and send it back unchanged."""

    properties: tuple[Property, ...]
    classes: tuple[str, ...]
    domains: tuple[str, ...]
    blast: Count
    irreversible: Count
    cursors: Annotated[Mapping[str, Count], doc("For each sequence, how many of its steps are filled.")]
    added_by: Annotated[
        Mapping[str, tuple[str, ...]], doc("For each property that no tool has brought in, what added it.")
    ] = field(default_factory=dict)


class Step(Node, frozen=True):
    """One step of a sequence. An admitted call that fills the next step advances the sequence's cursor."""

    action: str = field(name="class")
    resource: Pattern | None = None


class Tally(Node, frozen=True):
    """The counter of a limit. The store keeps it, since several sessions may share it."""

    key: Annotated[str, doc("Names it in the input and in the result.")]
    counter: Annotated[str, doc("Names its counts in a store. Limits may share one.")]
    title: Annotated[str, doc("Names it for an operator.")]
    per: LimitScope
    max: Annotated[Count, doc("Millionths, of calls and resources too.")]
    sum: ArgumentPath | None = None
    distinct: Pattern | None = None
    window: Count | None = None
    max_by: Annotated[str | None, doc("The rule that gives its maximum. `max` is then the most that it can give.")] = (
        None
    )
    except_failed: Annotated[bool, doc("Whether a call that is reported as failed is taken off the count.")] = False
