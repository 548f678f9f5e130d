"""What a proof knows of records: whether a kind may have any, and how look-ups hang together."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.analysis.calls.sources import LookUp
from apc.analysis.solver.terms import Term, and_, any_of, at_most, equal, implies, not_, or_
from apc.analysis.solver.variables import Register
from apc.analysis.system.profile import Profile, tables_of
from apc.analysis.system.world import World
from apc.ir.records import Forget, Remember
from apc.language.paths import EACH_VALUE


class Update(NamedTuple):
    stated: Remember | Forget
    tool: str
    # By an admitted call.
    is_made: Term


class Records:
    def __init__(self, world: World, profiles: Sequence[Profile]) -> None:
        """Once every condition has been asked about."""
        self._sources, self._variables = world.call.sources, world.variables
        look_ups = list(self._sources.look_ups.values())
        # By side and kind, for those that are looked up.
        self.updates = {
            (side, kind): list(_updates(profiles[side], kind, world.move.admitted))
            for side, kind in sorted({(each.side, each.kind) for each in look_ups})
        }
        for (side, kind), updates in self.updates.items():
            _note_until_emptied(self._sources.may_have(side, kind), updates, updates)
        self._variables.facts += [fact for pair in itertools.permutations(look_ups, 2) for fact in self._related(*pair)]
        if "now" in vars(self._sources):
            self.opened_at = self._variables.of_the_session("opening").amount("time")
            self._variables.facts.append(equal(self._sources.now, self.opened_at + world.move.now))

    def finish(self) -> None:
        """Once nothing more will be asked of any value."""
        self._variables.facts += [fact for each in self._sources.look_ups.values() for fact in self._of_contents(each)]

    def _of_contents(self, look_up: LookUp) -> Iterator[Term]:
        """A record has only fields that a call has kept, and a loop over its kind meets it.

        The sides may share the record's value although only one of them keeps and reads a field, so either's will do.
        """
        side, kind = look_up.side, look_up.kind
        by_side = {key[0]: updates for key, updates in self.updates.items() if key[1] == kind}
        giving = [each.stated for own in by_side.values() for each in own if isinstance(each.stated, Remember)]
        for is_there, record in look_up.records:
            if not any(() in each.keep for each in giving):
                yield implies(is_there, record.is_present)
            for name, value in record.fields.items():
                if not all(keeps(each, name) for each in giving):
                    may_have = (self._may_have_the_field(own, kind, name) for own in by_side)
                    yield implies(and_(is_there, value.is_present), any_of(may_have))
        # Loops leave only one of the items that are told apart to spare, so that is for the kind's first look-up.
        keys = (
            each.written_key for each in self._sources.look_ups.values() if each.kind == kind and each.key is not None
        )
        first = self._sources.look_ups.get((side, kind, next(keys, None)))
        if first and look_up.key is None and look_up.records:
            is_met = (and_(is_there, each.is_like(first.value)) for is_there, each in look_up.records)
            yield implies(first.exists, any_of(is_met))

    def _may_have_the_field(self, side: int, kind: str, name: str) -> Term:
        flag, updates = self._variables.flag(side, "may have", kind, name), self.updates[side, kind]
        keeping = [each for each in updates if isinstance(each.stated, Remember) and keeps(each.stated, name)]
        _note_until_emptied(flag, keeping, updates)
        return flag.now

    def _related(self, one: LookUp, other: LookUp) -> Iterator[Term]:
        """Where each call that gives the one gives the other, and none that drops the other spares the one."""
        kind, its = (self._sources.kind(each.side, each.kind) for each in (one, other))
        if one.key is not None and other.key is None and (one.side, one.kind) == (other.side, other.kind):
            yield implies(one.exists, other.exists)
        if one.side == other.side or not kind.is_within(its):
            return
        if one.key is None and other.key is None and one.kind == other.kind:
            yield at_most(one.value.length, other.value.length)
            are_alike = self._sources.contents(one.side, one.kind) == self._sources.contents(other.side, other.kind)
            for own, theirs in ((one.loops[t], other.loops[t]) for t in one.loops if are_alike and t in other.loops):
                yield and_(implies(own.true, theirs.true), implies(theirs.false, own.false))
        elif one.key is not None and other.key is not None:
            is_same = (one.kind, one.written_key) == (other.kind, other.written_key)
            if is_same or (kind.is_event and set(other.written_key) <= set(one.written_key)):
                yield implies(one.exists, and_(other.exists, at_most(other.age, one.age)))


def keeps(remember: Remember, name: str) -> bool:
    """Something of this field."""
    return any(path[:1] in ((), (name,), (EACH_VALUE,)) for path in remember.keep)


def _note_until_emptied(flag: Register, giving: Sequence[Update], updates: Sequence[Update]) -> None:
    given = any_of(each.is_made for each in giving if isinstance(each.stated, Remember))
    forgets = [(each.stated, each.is_made) for each in updates if isinstance(each.stated, Forget)]
    emptied = any_of(is_made for each, is_made in forgets if not (each.key or each.uses_up))
    flag.assign(or_(given, and_(flag.now, not_(emptied))))


def _updates(profile: Profile, kind: str, is_admitted: Term) -> Iterator[Update]:
    for case, table in (each for item in profile.tools.items() for each in tables_of(*item)):
        stated: list[Remember | Forget] = [*table.remembers, *table.forgets]
        is_made = and_(is_admitted, profile.is_among([case]))
        yield from (Update(each, case[0], is_made) for each in stated if each.kind == kind)
