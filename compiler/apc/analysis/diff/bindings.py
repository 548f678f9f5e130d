"""The facts and records that an approval is bound to, and whether they have changed by the time that it is used."""

from collections.abc import Iterator, Sequence

from apc.analysis.calls.arguments import Value
from apc.analysis.calls.sources import LookUp, kinds_in
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, implies, not_, or_
from apc.analysis.solver.transitions import Step
from apc.analysis.system.system import System
from apc.ir.expressions import LOOK_UPS, Operation, parts_of
from apc.language.paths import Path


class Bindings:
    def __init__(self, system: System) -> None:
        self._call, self._variables = system.world.call, system.world.variables
        self._scope = self._variables.of_each_step("step", "review", "changed")
        # Each with whether it has changed.
        self._facts: dict[Path, Term] = {}
        self._records: dict[object, tuple[Term, Sequence[LookUp]]] = {}
        # By side.
        self.is_stale = [any_of(self._changes(system, side.index)) for side in system.sides]
        self._variables.preferences += map(not_, (*self._facts.values(), *(each for each, _ in self._records.values())))

    def may_be(self, first: Step, last: Step) -> Term:
        """What holds of the changes between a request and a later call."""
        facts, sources = self._facts, self._call.sources
        plain = [path for path in facts if None not in path]
        kept = (implies(last(not_(facts[path])), self._is_same(path, first, last)) for path in plain)
        nested = (
            implies(facts[path], facts[above]) for path in plain for above in facts if path[: len(above)] == above
        )
        # A prerequisite that finds no call at either time has read the same, unless its key is an ignored argument.
        ignoring = (tool for own in self._call.readings for tool, readings in own.items() if readings[0].ignore_args)
        is_varied = self._call.tool.among(ignoring)
        earlier_calls = (
            implies(last(has_changed), or_(last(is_varied), *(at(each.exists) for each in own for at in (first, last))))
            for has_changed, own in self._records.values()
            if own and all(sources.kind(each.side, each.kind).is_event for each in own)
        )
        return and_(all_of(kept), last(all_of(nested)), all_of(earlier_calls))

    def are_played(self, first: Step, last: Step) -> Term:
        """Just those things change that the two steps read differently."""

        def differs(each: LookUp) -> Term:
            is_other = and_(last(each.exists), _differs(each.value, first, last))
            return and_(last(self._call.tool.among(each.tools)), or_(_differ([each.exists], first, last), is_other))

        facts = (
            (flag, _differs(self._call.roots["facts"].at(path), first, last)) for path, flag in self._facts.items()
        )
        records = ((flag, any_of(map(differs, own))) for flag, own in self._records.values())
        return all_of(equal(last(has_changed), is_so) for has_changed, is_so in (*facts, *records))

    def _changes(self, system: System, side: int) -> Iterator[Term]:
        """Sides share a look-up's change only if they hold the same records: one may forget what the other keeps."""
        sources = self._call.sources
        for is_read, condition in system.reviews[side].conditions():
            for path in (read[1:] for read in condition.text.reads if read[0] == "facts"):
                yield and_(is_read, self._facts.setdefault(path, self._scope.flag("fact", path)))
            for part in parts_of(condition.expression):
                if isinstance(part, Operation) and part.operator in LOOK_UPS:
                    kinds = list(kinds_in(part))
                    key = repr(part), *(sources.state(side, kind) for kind in kinds)
                    own = [each for each in sources.look_ups.values() if (each.side, each.kind) == (side, kinds[0])]
                    yield and_(is_read, self._records.setdefault(key, (self._scope.flag("record", key), own))[0])

    def _is_same(self, path: Path, first: Step, last: Step) -> Term:
        if (value := self._call.roots["facts"].at(path)) is None:
            return True
        return not_(_differ([*self._variables.inputs_under(value.scope.key).values()], first, last))


def _differs(value: Value | None, first: Step, last: Step) -> Term:
    return _differ([term for each in (value.walk() if value else ()) for term in each.contents], first, last)


def _differ(terms: Sequence[Term], first: Step, last: Step) -> Term:
    return any_of(not_(equal(first(term), last(term))) for term in terms)
