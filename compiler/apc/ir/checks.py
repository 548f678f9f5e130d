"""Checks, and the findings that they raise."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from msgspec import Meta

from apc.ir.atoms import Atom, Evaluates, TallyFits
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
    looks_up: Annotated[bool, doc("A rule with `_look_ups` after its name says which records it reads.")] = False
    asks_opa: Annotated[bool, doc("It reads a document outside data.apc.")] = False
    is_number: Annotated[bool, doc("It is a limit's maximum, and not true or false.")] = False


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


def conditions_of(check: Check) -> Iterator[str]:
    for atom in (check.test, *(atom for waiver in check.unless for atom in waiver)):
        if isinstance(atom, Evaluates):
            yield atom.condition
        elif isinstance(atom, TallyFits) and atom.tally.max_by:
            yield atom.tally.max_by
