"""Records: what a session keeps of results, for conditions to look up."""

from typing import Annotated

from apc.ir.node import ArgumentPath, Node, doc

_IsEvent = Annotated[
    bool,
    doc("It says only that a call had a result. Its key is any JSON, and neither labels nor hand-offs bear on it."),
]


class KeyPart(Node, frozen=True):
    path: ArgumentPath
    of_arguments: Annotated[bool, doc("Whether it is read in the call's arguments, and not in the record.")] = False


class Remember(Node, frozen=True):
    """When the call's result is reported."""

    kind: str
    each: Annotated[ArgumentPath, doc("Field names; null is each item of a list, and * each value of an object.")] = ()
    key: tuple[KeyPart, ...] = ()
    keep: tuple[ArgumentPath, ...] = ()
    is_event: _IsEvent = False


class Forget(Node, frozen=True):
    """When the call is admitted."""

    kind: str
    key: Annotated[tuple[ArgumentPath, ...], doc("In the arguments. With none, the whole kind goes.")] = ()
    uses_up: Annotated[bool, doc("Only the newest event under the key goes, even if the key has no parts.")] = False


class Kind(Node, frozen=True):
    stored_as: Annotated[str, doc("Its name, with a hash of all that remembers or forgets it.")]
    tools: Annotated[tuple[str, ...], doc("Those that remember it.")]
    is_event: _IsEvent = False
