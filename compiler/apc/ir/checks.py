"""Checks, and the findings that they raise."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from apc.ir.atoms import Atom
from apc.ir.node import ArgumentPath, Node, doc
from apc.language.vocabulary import Effect

_Position = Annotated[str, Meta(pattern=r":[0-9]{1,9}:[0-9]{1,9}\Z")]


class Origin(Node, frozen=True, kw_only=True):
    """The manifest entry that something comes from."""

    policy: Annotated[str | None, doc("The kind and name of the policy, as in role:support.")] = None
    entry: Annotated[str | None, doc("Identifies the entry within its policy.")] = None
    source: Annotated[_Position | None, doc("file:line:column, relative to the manifest folder.")] = None
    id: Annotated[str | None, doc("The entry's id, or the intent's name.")] = None
    reason: Annotated[str | None, doc("The entry's reason.")] = None


class ConditionText(Node, frozen=True):
    """Tells the reader of a finding which values to look at."""

    text: str
    reads: tuple[ArgumentPath, ...]
    by_vouched: Annotated[bool, doc("Its rule has a result for each value of vouched().")] = False


Detail = Mapping[str, str | int | bool | ConditionText]


class Quote(Node, frozen=True):
    """A value of the witness that goes into a message, and the text that follows it."""

    name: str
    then: str


class Finding(Origin, frozen=True, kw_only=True):
    """One objection of one policy. If it takes values from a witness, there is one finding for each witness.

    A host may pass a message on, so it never quotes an argument, a fact, a context value or a resource.
    """

    code: str
    effect: Effect
    message: str
    detail: Detail
    quotes: Annotated[tuple[Quote, ...], doc("The rest of the message.")] = ()
    shows: Annotated[tuple[str, ...], doc("The values of the witness that join the detail.")] = ()


class Alternative(Node, frozen=True):
    """The finding to raise in place of a check's own, if all these atoms are shown."""

    when: tuple[Atom, ...]
    finding: Finding


class Check(Node, frozen=True):
    """Raises its finding unless `test` is shown, or all the atoms of one entry of `unless` are."""

    test: Atom
    finding: Finding
    unless: tuple[tuple[Atom, ...], ...] = ()
    alternatives: Annotated[tuple[Alternative, ...], doc("The first that applies counts.")] = ()
    rests_on_case: Annotated[bool, doc("An approval of it is bound to the facts that the tool's cases read.")] = False
