"""A count that the store keeps for one side.

Its register holds what this session is sure to have counted. A check may find more: what other sessions have added,
or what is left of an earlier window. `relate` says how what two sides find hangs together.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from apc.analysis.solver.terms import Term, and_, at_most, equal, implies, ite, less, not_, or_, plus
from apc.analysis.solver.variables import Register
from apc.analysis.system.store import ExtraCount
from apc.analysis.system.world import World
from apc.ir.atoms import TimeFits
from apc.language.vocabulary import LimitScope


@dataclass(eq=False)
class Count:
    """One counter, as the checks of one window find it."""

    world: World
    side: int
    counter: str
    per: LimitScope
    most: int
    source: str | None
    # What an admission adds. Of a `distinct` count, that is all the call's resources, whether they are new or not.
    adds: Term
    charged: Term = 0
    # The agent, where each has its own.
    holder: str | None = None
    window: int | None = None
    except_failed: bool = False
    distinct: str | None = None
    used: Term = 0
    new: Term = 0

    @property
    def key(self) -> tuple[object, ...]:
        return self.counter, self.holder, self.window

    @property
    def lasts(self) -> bool:
        """Whether it outlasts a session."""
        return not self.per.startswith("session")

    @property
    def is_by_resource(self) -> bool:
        return self.per.endswith("resource")

    @property
    def stays(self) -> Term:
        """What this step adds is not taken off again."""
        return not self.except_failed or not_(self.world.move.fails)

    @cached_property
    def more(self) -> Term:
        """What a check finds besides the register."""
        if self.per == "session" and not self.window and not self.except_failed and not self.world.may_be_carried_over:
            return 0
        # A session that is carried over has added nothing for the calls that only the new policy would have counted.
        scope, may_be_less = self.world.variables.of_each_step("step"), self.side and self.world.may_be_carried_over
        more = (scope.integer if may_be_less else scope.amount)("more", self.side, *self.key)
        what = "an earlier window" if self.window and not self.lasts else "what was counted before this session"
        is_carried = not self.lasts and self.world.may_be_carried_over
        what = "what a session had counted when it was carried over" if is_carried else what
        what = "calls that have yet to fail" if self.except_failed else what
        self.world.variables.approximate(equal(more, 0), what, self.source)
        return more

    def so_far(self, *name: object) -> Term:
        return self._register("count", *name).now

    def kept(self, adds: Term, *name: object, goes_on: Term = True) -> Term:
        """A register as this step finds it. Unless it `goes_on`, it starts afresh."""
        move, register, adds = self.world.move, self._register("count", *name), ite(self.stays, adds, 0)
        self.world.variables.ceilings[register, self.most] = None
        if self.window is None and goes_on is True:
            return move.count(register, adds, self.charged)
        found = ite(goes_on, register.now, 0)
        if self.window:
            found = self._within_the_window(self.window, found, adds, name)
        found = plus(found, move.skipped(ite(goes_on, adds, 0)))
        register.assign(plus(found, ite(move.admitted, adds, 0)))
        return found

    def sees_no_more_than(self, other: "Count") -> bool:
        """Whether it covers no session and no time that the other does not."""
        is_longer = other.window is None or (self.window is not None and self.window <= other.window)
        if not self.lasts and not self.world.may_be_carried_over:
            return is_longer and (self.is_by_resource or not other.is_by_resource)
        is_same = (self.counter, self.holder) == (other.counter, other.holder)
        return is_longer and is_same and ExtraCount(self.side, self.counter) not in self.world.surpluses

    def _register(self, part: str, *name: object) -> Register:
        return self.world.variables.counter(self.side, part, *self.key, *name, lasts=self.lasts)

    def _within_the_window(self, window: int, counted: Term, adds: Term, name: tuple[object, ...]) -> Term:
        """It is counted from its first call, and starts afresh once that has left it. That is never too much."""
        move, variables = self.world.move, self.world.variables
        first, last = self._register("first", *name), self._register("last", *name)
        has_left = and_(less(0, counted), at_most(first.now + window, move.now))
        first.assign(ite(or_(has_left, equal(counted, 0)), move.now, first.now))
        last.assign(ite(and_(move.admitted, less(0, adds)), move.now, last.now))
        is_empty = implies(has_left, at_most(last.now + window, move.now))
        variables.approximate(is_empty, "a window that only some calls have left", self.source)
        variables.facts.append(at_most(first.now, move.clock.now))
        checks = self.world.roots[self.side].checks["credential"]
        ends = [check.test.max for check in checks if isinstance(check.test, TimeFits)]
        if ends and not name and len(self.world.roots) == 1:
            # A session that must end has only so many windows, which bounds all that it ever counts.
            ever, windows, own = (self._register(part) for part in ("ever", "windows", "count"))
            move.count(ever, adds)
            windows.add(ite(has_left, 1, 0))
            variables.guesses.append(at_most(window * windows.now, first.now))
            variables.guesses.append(at_most(ever.now, own.now + self.most * windows.now))
            variables.ceilings[ever, self.most * math.ceil(min(ends) / window)] = None
        return ite(has_left, 0, counted)


def relate(world: World, sides: Sequence[Sequence[Count]]) -> Iterator[tuple[ExtraCount, Term]]:
    """Where every step so far has added no more to one count than to another, a check finds no more in it.

    For each count that outlasts the session, this gives the steps that add more to it than the other side does.
    """
    variables, admitted = world.variables, world.move.admitted
    for own, others in itertools.permutations(sides, 2):
        for one in own:
            has_no_others = world.call.resources.has_no_more(one.side)
            keeps_up = and_(equal(one.charged, 0), implies(admitted, equal(one.adds, 0)))
            for other in (other for other in others if other.distinct == one.distinct):
                is_alike = has_no_others if one.distinct or one.is_by_resource else True
                adds_no_more = or_(equal(one.adds, 0), and_(is_alike, at_most(one.adds, other.adds)))
                is_kept_alike = or_(equal(one.adds, 0), implies(one.stays, other.stays))
                is_charged_alike = at_most(one.charged, other.charged)
                holds = and_(is_charged_alike, implies(admitted, and_(adds_no_more, is_kept_alike)))
                keeps_up = holds if (one.counter, one.holder) == (other.counter, other.holder) else keeps_up
                if one.sees_no_more_than(other):
                    has_more = variables.flag(None, "has more", one.side, one.key, other.key, lasts=True)
                    has_more.set_when(not_(holds))
                    variables.guesses.append(not_(has_more.now))
                    premise = and_(not_(has_more.now), is_charged_alike, not one.is_by_resource or has_no_others)
                    variables.facts.append(implies(premise, _finds_no_more(one, other, adds_no_more)))
            if one.lasts:
                yield ExtraCount(one.side, one.counter), not_(keeps_up)


def _finds_no_more(one: Count, other: Count, adds_no_more: Term) -> Term:
    terms = [implies(equal(one.world.move.admissions_skipped, 0), at_most(one.used, other.used))]
    if one.distinct:
        terms.append(implies(adds_no_more, at_most(plus(one.used, one.new), plus(other.used, other.new))))
        terms.append(implies(and_(adds_no_more, equal(one.adds, other.adds)), at_most(other.new, one.new)))
    return and_(*terms)
