"""What a kind of record rests on. Where two sides agree on that, their sessions hold the same records."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from apc.ir.program import Agent, Program
from apc.ir.records import Forget, KeyPart, Remember
from apc.language.paths import EACH_VALUE, Path

Update = TypeVar("Update", Remember, Forget)


class Calls(NamedTuple):
    """Those of one tool. With cases, those that meet only the last of these conditions, where None is no case."""

    tool: str
    cases: tuple[str | None, ...] = ()


class Kind(NamedTuple):
    is_event: bool
    given_by: frozenset[tuple[Calls, Path, tuple[KeyPart, ...]]]
    dropped_by: frozenset[tuple[Calls, tuple[Path, ...], bool]]
    # What else decides whether a result is remembered, and who sees it.
    bound_by: object = None

    @property
    def origin(self) -> object:
        """Of two kinds with the same, each has the other's record under a key, or none."""
        return self.is_event, self.given_by, self.bound_by

    def is_within(self, other: "Kind") -> bool:
        """Whether the other has a record whenever this one has. An event may have fewer keys there, and more givers.

        Other records may not: a call that fails after its result takes with it the record that it has overwritten.
        """
        own, theirs = ({each[0] for each in kind.given_by} for kind in (self, other))
        is_given = own <= theirs if self.is_event and other.is_event else self.origin == other.origin
        return is_given and all({each, (each[0], (), False)} & self.dropped_by for each in other.dropped_by)


def with_shared_tools(roots: Sequence[Agent]) -> list[Agent]:
    """No history that the sides have in common has a call of another."""
    shared = set.intersection(*(set(root.tools) for root in roots))
    return [replace(root, tools={name: own for name, own in root.tools.items() if name in shared}) for root in roots]


def as_carried_over(kind: Kind, name: str, old: Agent, new: Agent) -> Kind:
    """A session that is carried over loses the records of a kind that has changed, as if a call had dropped them."""
    stored_as = {root.kinds[name].stored_as for root in (old, new) if root.kinds and name in root.kinds}
    is_lost = new.replays and len(stored_as) > 1
    return kind._replace(dropped_by=kind.dropped_by | {(Calls(""), (), False)}) if is_lost else kind


def kind_of(name: str, agents: Sequence[Agent], labels: object) -> Kind:
    """`agents` start with the root. `labels` differs between sides that may find different labels."""
    root, remembering = agents[0], list(_updates(agents[0], name, Remember))
    given_by = frozenset((calls, each.each, each.key) for calls, each in remembering)
    dropped_by = frozenset((calls, each.key, each.uses_up) for calls, each in _updates(root, name, Forget))
    if not name.isidentifier():
        return Kind(True, given_by, dropped_by)
    reads = frozenset((calls.tool, own) for calls, _ in remembering if (own := root.tools[calls.tool].reading.reads))
    names = {agent.name for agent in agents}
    hand_offs = frozenset((agent.name, callee) for agent in agents for callee in agent.hands_off if callee in names)
    return Kind(False, given_by, dropped_by, (reads, labels if reads else None, hand_offs))


def is_kept_alike(name: str, programs: Sequence[Program], roots: Sequence[Agent]) -> bool:
    """Whether each side keeps, of what it reads of this kind, all that any side does."""
    kept = [_kept(name, root) for root in roots]
    return not any(
        _bears_on(read[2:], path)
        for own, program in zip(kept, programs, strict=True)
        for _, path in set().union(*kept) - own
        for condition in program.conditions.values()
        for read in condition.text.reads
        if read[:2] == ("seen", name)
    )


def keeps_less(name: str, root: Agent, than: Agent) -> bool:
    """Whether a call gives a record of this kind under both, and under `root` one that lacks something."""
    own, giving = _kept(name, root), {calls for calls, _ in _updates(root, name, Remember)}
    theirs = ((calls, path) for calls, path in _kept(name, than) if calls in giving)
    return any(own.isdisjoint((calls, path[:end]) for end in range(len(path) + 1)) for calls, path in theirs)


def _kept(name: str, root: Agent) -> set[tuple[Calls, Path]]:
    return {(calls, path) for calls, each in _updates(root, name, Remember) for path in each.keep}


def _bears_on(read: Path, kept: Path) -> bool:
    return all(EACH_VALUE in pair or pair[0] == pair[1] for pair in zip(read, kept, strict=False))


def _updates(root: Agent, name: str, sort: type[Update]) -> Iterator[tuple[Calls, Update]]:
    return ((calls, each) for calls, each in _all_updates(root, name) if isinstance(each, sort))


def _all_updates(root: Agent, name: str) -> Iterator[tuple[Calls, Remember | Forget]]:
    for tool, listing in root.tools.items():
        conditions = [*(case.when for case in listing.cases), None]
        tables = [*(case.table for case in listing.cases), listing.table]
        for number, table in enumerate(tables):
            updates: list[Remember | Forget] = [*table.remembers, *table.forgets]
            for update in (each for each in updates if each.kind == name):
                is_in_all = all(update in other.remembers or update in other.forgets for other in tables)
                yield Calls(tool, () if is_in_all else tuple(conditions[: number + 1])), update
