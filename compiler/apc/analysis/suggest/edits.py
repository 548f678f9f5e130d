"""What a suggestion is made of, and how several edits of one place become changes of its file."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from apc.analysis.suggest.questions import Question
from apc.analysis.suggest.splicing import Change, Path, spelled


class Place(NamedTuple):
    policy: str
    path: Path


@dataclass(frozen=True)
class Edit(ABC):
    """It loosens one place. Edits of one class and place are made together."""

    place: Place
    value: Any
    # Whether it loosens what that call was asked about, or permits something that the call touched.
    covers: Callable[[Question], bool] = field(compare=False, repr=False)

    # For ranking. To take a check away counts for more than to permit what was seen.
    size = 1

    @property
    def purpose(self) -> object:
        """Edits with one purpose are offered as one."""
        return self

    @classmethod
    @abstractmethod
    def changes(cls, edits: Sequence[Any]) -> Iterator[Change]:
        """Of edits that have this class and one place."""


@dataclass(frozen=True)
class Permit(Edit):
    """Adds a glob or a name to a list that permits."""

    # All the globs for the resource and its like, of which only those that were needed are added.
    family: tuple[str, ...] = ()

    @property
    def purpose(self) -> object:
        return self.place, self.family or self.value

    @classmethod
    def changes(cls, edits: Sequence["Permit"]) -> Iterator[Change]:
        policy, path = edits[0].place
        return (Change("append", policy, path, value) for value in sorted({edit.value for edit in edits}))


@dataclass(frozen=True)
class Extend(Permit):
    """Adds a glob to an exemption's resources."""

    # What its reason becomes, if that would no longer be true as it stands.
    reason: str | None = None

    @classmethod
    def changes(cls, edits: Sequence[Any]) -> Iterator[Change]:
        yield from super().changes(edits)
        policy, path = edits[0].place
        if edits[0].reason:
            yield Change("set", policy, (*path[:-1], "reason"), edits[0].reason)


@dataclass(frozen=True)
class Exempt(Permit):
    """Adds an exemption for a tool, with this glob among its resources unless it is None."""

    selectors: tuple[tuple[str, str], ...] = ()

    @property
    def purpose(self) -> object:
        return self.place, self.selectors, self.family

    @classmethod
    def changes(cls, edits: Sequence[Any]) -> Iterator[Change]:
        for selectors in sorted({edit.selectors for edit in edits}):
            listed = {edit.value for edit in edits if edit.selectors == selectors}
            entry = {key: [name] for key, name in selectors} | ({} if None in listed else {"resources": sorted(listed)})
            yield Change("append", edits[0].place.policy, edits[0].place.path, entry)


@dataclass(frozen=True)
class Raise(Edit):
    """Raises a number, which may stand inside a condition."""

    around: tuple[str, str] | None = None

    @property
    def purpose(self) -> object:
        return self.place, self.around

    @classmethod
    def changes(cls, edits: Sequence["Raise"]) -> Iterator[Change]:
        highest: Decimal = max(edit.value for edit in edits)
        around = edits[0].around
        yield Change("set", *edits[0].place, spelled(highest).join(around) if around else highest)


@dataclass(frozen=True)
class Except(Edit):
    """Adds a clause to a rule's `unless`."""

    stated: str | None = None

    @classmethod
    def changes(cls, edits: Sequence["Except"]) -> Iterator[Change]:
        stated = [edits[0].stated] if edits[0].stated else []
        yield Change("set", *edits[0].place, " or ".join([*stated, *sorted({edit.value for edit in edits})]))


@dataclass(frozen=True)
class Unlist(Edit):
    """Takes a tool or a glob off a list that selects. A glob's other tools are listed by name in its place."""

    # By their indexes: the items that go, each with the names that it stood for.
    items: tuple[tuple[int, tuple[str, ...]], ...] = ()
    # The length of the list, if it is a rule's, since a rule that selects nothing has to go.
    rule_needs_one_of: int | None = None

    size = 2

    @classmethod
    def changes(cls, edits: Sequence["Unlist"]) -> Iterator[Change]:
        (policy, path), items = edits[0].place, dict(item for edit in edits for item in edit.items)
        others = sorted({name for names in items.values() for name in names} - {edit.value for edit in edits})
        if not others and len(items) == edits[0].rule_needs_one_of:
            yield Change("remove", policy, path[:-1])
            return
        yield from (Change("append", policy, path, name) for name in others)
        yield from (Change("remove", policy, (*path, index)) for index in items)


@dataclass(frozen=True)
class Remove(Edit):
    """Takes a whole entry away."""

    size = 3

    @classmethod
    def changes(cls, edits: Sequence["Remove"]) -> Iterator[Change]:
        yield Change("remove", *edits[0].place)


def changes_of(edits: Iterable[Edit]) -> list[Change]:
    """In an order in which they can be made: a removal moves what follows it, so those come last, from the end."""
    alike = defaultdict(list)
    for edit in edits:
        alike[type(edit), edit.place].append(edit)
    changes = [change for (kind, _), each in alike.items() for change in kind.changes(each)]
    removed = {Place(change.policy, change.path) for change in changes if change.verb == "remove"}

    def is_inside_a_removal(change: Change) -> bool:
        return any((change.policy, change.path[:end]) in removed for end in range(len(change.path)))

    others = sorted((change for change in changes if change.verb != "remove"), key=lambda each: (each.policy, each.key))
    removals = (Change("remove", *place) for place in sorted(removed, reverse=True))
    return [change for change in (*others, *removals) if not is_inside_a_removal(change)]
