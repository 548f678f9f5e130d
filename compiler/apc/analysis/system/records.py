"""How calls give and drop records.

A proof knows only whether a kind may have any. A played session has one record of each kind, which never changes.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.analysis.calls.arguments import START, Value
from apc.analysis.calls.operands import Operand, Outcome
from apc.analysis.calls.sources import SOURCE, LookUp
from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, equal, implies, ite, less, not_, or_
from apc.analysis.system.profile import Kind, Profile, tables_of
from apc.analysis.system.world import World
from apc.ir.records import Forget, Remember
from apc.language.paths import Path

_ONE_RECORD = "sessions with several records of one kind, or with one that changes"


class _Update(NamedTuple):
    stated: Remember | Forget
    kind: Kind
    is_made: Term


class Records:
    def __init__(self, world: World, profiles: Sequence[Profile], repeats_resources: Term) -> None:
        """Once every condition has been asked about."""
        self._world, self._sources, self._variables = world, world.call.sources, world.variables
        look_ups = list(self._sources.look_ups.values())
        # The host reports what the call returned.
        self.is_reported = bool(look_ups) and self._variables.of_each_step("step").flag("reported")
        self._variables.preferences += [self.is_reported] if look_ups else []
        # By kind and place, each part of the played record's key.
        self.keys: dict[tuple[str, int], Value] = {}
        for (side, kind), own in itertools.groupby(sorted(look_ups, key=_kind_of), _kind_of):
            self._follow(side, kind, list(own), list(_updates(profiles[side], kind)))
        self._variables.facts += [fact for pair in itertools.permutations(look_ups, 2) for fact in self._related(*pair)]
        is_keyed = any_of(each.exists for each in look_ups if each.key)
        self._variables.approximate(implies(is_keyed, repeats_resources), _ONE_RECORD)
        if "now" in vars(self._sources):
            opened_at = self._variables.of_the_session("opening").amount("time")
            self._variables.facts.append(equal(self._sources.now, opened_at + world.move.now))
            self._variables.approximate(equal(opened_at, START), "the date on which a session opens")

    def finish(self) -> None:
        """Once nothing more will be asked of any value."""
        first = self._variables.of_the_session()
        own = [(key, term) for key, term in self._variables.inputs.items() if key[0] == SOURCE and key[1] != "found"]
        counts = {(*each.value.scope.key, "length") for each in self._sources.look_ups.values() if each.key is None}
        is_steady = all_of(equal(term, first.like(term, *key)) for key, term in own if key not in counts)
        self._variables.approximate(is_steady, "records or documents that change during a session")

    def _follow(self, side: int, kind: str, look_ups: Sequence[LookUp], updates: Sequence[_Update]) -> None:
        move, variables = self._world.move, self._variables
        given = and_(move.admitted, any_of(each.is_made for each in updates if isinstance(each.stated, Remember)))
        dropping = [
            (each.stated, and_(move.admitted, each.is_made)) for each in updates if isinstance(each.stated, Forget)
        ]
        emptied = any_of(is_made for each, is_made in dropping if not (each.key or each.uses_up))
        dropped, used = (
            any_of(is_made for each, is_made in dropping if each.uses_up == once) for once in (False, True)
        )
        may_have, held = self._sources.may_have(side, kind), variables.counter(side, "held", kind)
        may_have.assign(or_(given, and_(may_have.now, not_(emptied))))
        is_kept, has = and_(given, self.is_reported, not_(move.may_fail)), less(0, held.now)
        left = ite(dropped, 0, ite(and_(used, has), held.now - 1, held.now))
        held.assign(ite(is_kept, 1 if used is False else left + 1, left))
        exact = [self._has_the_key(kind, each) for each in updates]
        since = self._age(side, kind, is_kept) if self._sources.reads_an_age else None
        for each in look_ups:
            is_it = all_of(part.is_same_as(self._key(kind, place)).true for place, part in enumerate(each.key or ()))
            is_right = and_(equal(each.exists, and_(has, is_it)), *self._is_the_one(each, since))
            exact.append(implies(self._world.call.tool.among(each.tools), is_right))
        source = next((self._world.source_of(each.kind[0]) for each in updates), None)
        variables.approximate(all_of(exact), _ONE_RECORD, source)

    def _age(self, side: int, kind: str, is_kept: Term) -> Term:
        at, now = self._variables.counter(side, "remembered at", kind), self._world.move.now
        at.assign(ite(is_kept, now, at.now))
        return now - at.now

    def _is_the_one(self, look_up: LookUp, since: Term) -> Iterator[Term]:
        if look_up.key is None:
            yield at_most(look_up.value.length, 1)
        elif since is not None:
            yield implies(look_up.exists, equal(look_up.age, since))

    def _has_the_key(self, kind: str, update: _Update) -> Term:
        paths: list[Path | None] = []
        if isinstance(update.stated, Forget):
            paths += update.stated.key
        else:
            paths += (part.path if part.of_arguments else None for part in update.stated.key)
        given = ((n, self._world.call.argument(path, [update.kind[0]])) for n, path in enumerate(paths) if path)
        are_same = (Outcome.of(Operand.of(value)).is_same_as(self._key(kind, place)).true for place, value in given)
        matters = or_(isinstance(update.stated, Forget), self.is_reported)
        return implies(and_(self._world.move.admitted, update.is_made, matters), all_of(are_same))

    def _key(self, kind: str, place: int) -> Outcome:
        value = self.keys[kind, place] = self._sources.value("key", kind, place)
        self._variables.preferences.append(value.kind.is_("string"))
        return Outcome.of(Operand.of(value))

    def _related(self, one: LookUp, other: LookUp) -> Iterator[Term]:
        """Where each call that gives the one gives the other, and none that drops the other spares the one."""
        kind, its = (self._sources.kind(each.side, each.kind) for each in (one, other))
        if one.key is None or other.key is None or one.side == other.side or not kind.is_within(its):
            return
        if kind.is_event and set(other.written_key) <= set(one.written_key):
            yield implies(one.exists, and_(other.exists, at_most(other.age, one.age)))
        elif (one.kind, one.written_key) == (other.kind, other.written_key):
            yield implies(one.exists, other.exists)


def _kind_of(look_up: LookUp) -> tuple[int, str]:
    return look_up.side, look_up.kind


def _updates(profile: Profile, kind: str) -> Iterator[_Update]:
    for case, table in (each for item in profile.tools.items() for each in tables_of(*item)):
        stated: list[Remember | Forget] = [*table.remembers, *table.forgets]
        yield from (_Update(each, case, profile.is_among([case])) for each in stated if each.kind == kind)
