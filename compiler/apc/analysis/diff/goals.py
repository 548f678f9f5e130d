"""The ways in which one side can let more through than the other, after a history that both admit."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from apc.analysis.diff.bindings import Bindings
from apc.analysis.diff.cautions import cautions
from apc.analysis.diff.panels import Panel
from apc.analysis.solver.terms import (
    Term,
    all_of,
    and_,
    any_of,
    at_most,
    equal,
    implies,
    ite,
    less,
    lesser,
    not_,
    or_,
)
from apc.analysis.solver.transitions import Goal, Step
from apc.analysis.system.side import Side, is_any
from apc.analysis.system.store import ExtraLabel
from apc.analysis.system.system import System
from apc.analysis.system.tables import Raised
from apc.analysis.witnesses.json_values import ValueOf
from apc.analysis.witnesses.traces import Review
from apc.scenarios.repeats import MOST_DECIDED


class Widening(NamedTuple):
    goal: Goal
    review: Callable[[ValueOf, ValueOf], Review] | None = None
    # In words, where no effect gets better.
    what: str | None = None


class Goals:
    def __init__(self, system: System, tight: int) -> None:
        self._system, self._world = system, system.world
        self._tight, self._loose = self._sides = system.sides[tight], system.sides[1 - tight]
        self._scope = system.world.variables.of_each_step("step", "review")
        self._both_ask = and_(self._tight.asks, self._loose.asks)
        self._is_held = and_(self._both_ask, not_(self._world.move.admitted))
        self._panel = Panel(system)
        self.widenings = [self._effect(), *(self._reviews() if self._tight.questions and self._loose.questions else ())]
        # What each of these loosens lies outside the sessions of these manifests, so it is shown by itself.
        self.fewer_labels, self.untold_doubt = self._fewer_labels(), self._untold_doubt()
        self.every_way = [*self.widenings, self.fewer_labels, self.untold_doubt]
        # What is not plain can make almost any change a widening, so it is shown only where nothing else is.
        validity = self._world.validity
        odd = (self._world.intents.is_inline, *validity.twins.values(), *validity.excesses.values())
        self.is_plain = not_(or_(*odd, system.spans_the_change))
        self.cautions = dict(cautions(system, tight))

    def _effect(self) -> Widening:
        """A proposal gets a better effect."""
        tight, loose, move, chain = self._tight, self._loose, self._world.move, self._world.chain
        is_better = or_(and_(tight.denies, not_(loose.denies)), and_(tight.asks, loose.allows))
        # An answer carries nothing past the policy unless it ends a hand-off.
        is_handed_off = any_of(
            and_(chain.caller.is_(hop), chain.agents[hop - 1].is_(name), chain.agents[hop].among(agent.hands_off))
            for hop in chain.hops[1:]
            for name, agent in loose.agents.items()
        )
        return Widening(Goal([and_(is_better, implies(move.kind.is_("answer"), is_handed_off))]))

    def _fewer_labels(self) -> Widening:
        """Other manifests may read the same store."""
        system = self._system
        extra = (at for each, at in system.surpluses if isinstance(each, ExtraLabel) and each.side == self._tight.index)
        goal = Goal([and_(any_of(extra), system.goes_on)])
        return Widening(goal, what="a call may store fewer labels, which loosens every agent that reads them")

    def _untold_doubt(self) -> Widening:
        goal = Goal([and_(self._is_held, self._tight.doubts_a_value, not_(self._loose.doubts_a_value))])
        return Widening(goal, what="a reviewer may no longer be told of a value that nothing vouches for")

    def _reviews(self) -> Iterator[Widening]:
        """Both ask about a call, and what reviewers did about an earlier one goes further on the loose side."""
        yield self._approval()
        if self._system.reviews[self._loose.index].offers_a_grant is not False:
            yield from self._grants()
        if self._ignored_only_by(self._tight, self._loose):
            yield self._rejection()

    def _approval(self) -> Widening:
        world, ignored = self._world, self._ignored_only_by(self._loose, self._tight)
        is_varied, age = and_(self._scope.flag("varied"), world.call.tool.among(ignored)), self._scope.amount("age")
        reviews = [self._system.reviews[side.index] for side in self._sides]
        ttls, now, are_enough = [each.ttl for each in reviews], world.move.now, list(map(self._are_enough, self._sides))
        world.variables.preferences.append(not_(is_varied))
        bindings = Bindings(self._system)

        def holds(number: int, first: Step, last: Step) -> Term:
            side, review, elapsed = self._sides[number], reviews[number], last(now) - first(now)
            has_run = and_(first(review.counts_down), last(review.counts_down), at_most(first(review.delay), elapsed))
            # A model that must wait longer on the loose side could have started later on the tight one.
            delays = first(review.delay), ite(first(reviews[1].counts_down), first(reviews[1].delay), 0)
            ttl = lesser(first(ttls[number]), last(ttls[number]))
            is_on_time = any_of(less(elapsed, delay + ttl) for delay in delays)
            is_answered = or_(and_(last(are_enough[number]), less(last(age), ttl)), and_(has_run, is_on_time))
            is_answered = and_(first(side.asks), is_answered)
            return and_(is_answered, self._were_shown(side, first, last), last(not_(bindings.is_stale[side.index])))

        def tie(first: Step, last: Step) -> Term:
            is_same = self._same_call(first, last, self._loose)
            is_stopped = or_(last(is_varied), not_(holds(0, first, last)))
            is_timed = at_most(last(age), last(now) - first(now))
            is_wider = and_(holds(1, first, last), is_stopped, self._is_a_loss(first, last))
            return and_(is_same, is_timed, bindings.may_be(first, last), is_wider)

        def exact_tie(first: Step, last: Step) -> Term:
            is_timed = equal(last(age), last(now) - first(now))
            return and_(self._same_call(first, last), is_timed, bindings.are_played(first, last))

        def review(_first: ValueOf, last: ValueOf) -> Review:
            varied = ignored[world.call.tool.chosen(last)] if last(is_varied) else None
            return Review("approve", *self._panel.chosen(last), varied=varied)

        is_held = and_(self._loose.asks, not_(self._tight.denies), not_(world.move.admitted))
        return Widening(Goal([is_held, self._both_ask], tie=tie, exact_tie=exact_tie), review)

    def _is_a_loss(self, first: Step, last: Step) -> Term:
        """Asking sooner about the same matter is none, though it lets the model have its answer sooner.

        A host's intent could ask about any call, so its question does not count as the tight side's.
        """
        own = [is_any(q for q in side.questions if q.finding.policy != "intent:inline") for side in self._sides]
        untold = (
            and_(last(each.when), not_(first(is_any(q for q in self._loose.questions if q.finding.code == code))))
            for each in self._tight.questions
            for code in [each.finding.code]
        )
        return or_(first(and_(self._tight.asks, implies(own[1], own[0]))), any_of(untold))

    def _grants(self) -> Iterator[Widening]:
        """Each side's grant has been used equally often."""
        world, uses = self._world, self._scope.amount("uses")
        age, now, are_enough = self._scope.amount("age"), world.move.now, list(map(self._are_enough, self._sides))
        reviews = [self._system.reviews[side.index] for side in self._sides]
        terms = [(each.grant(lambda own: own.max_uses), each.grant(lambda own: own.ttl)) for each in reviews]
        world.variables.preferences += [at_most(uses, 20), equal(uses, 1)]

        def covers(number: int, first: Step, last: Step) -> Term:
            side = self._sides[number]
            is_offered = and_(reviews[number].offers_a_grant, side.asks)
            is_alike = and_(_same_class(side, first, last), self._were_shown(side, first, last))
            return and_(first(is_offered), last(is_offered), is_alike)

        def holds(number: int, first: Step, last: Step) -> Term:
            most, ttl = terms[number]
            lasts = (and_(less(last(uses), step(most)), less(last(age), step(ttl))) for step in (first, last))
            return and_(covers(number, first, last), last(are_enough[number]), *lasts)

        def only_for(number: int, first: Step, last: Step) -> Term:
            """A smaller grant has to be renewed sooner, and is not wider for that."""
            same_caller = all_of(equal(first(bit), last(bit)) for bit in world.chain.caller.bits)
            is_plausible = and_(same_caller, less(0, last(uses)), at_most(last(age), last(now) - first(now)))
            other = holds(0, first, last) if number else covers(1, first, last)
            return and_(is_plausible, holds(number, first, last), not_(other))

        def exact_tie(is_playable: Term, first: Step, last: Step) -> Term:
            is_approved = and_(implies(first(self._tight.asks), last(are_enough[0])), last(are_enough[1]))
            return and_(is_approved, last(is_playable), equal(last(age), last(now) - first(now)))

        def review(_first: ValueOf, last: ValueOf) -> Review:
            return Review("grant", *self._panel.chosen(last), later_calls=last(uses))

        def renewal(_first: ValueOf, last: ValueOf) -> Review:
            """The tight side's grant is used up, or if it is too large for that, left to expire."""
            most, ttl = terms[0]
            calls, wait = (last(most) + 1, 0) if last(can_be_used_up) else (2, last(ttl - age))
            return Review("grant", *self._panel.chosen(last), later_calls=calls, wait=wait, is_renewed=True)

        can_be_used_up = less(terms[0][0], MOST_DECIDED)
        is_granted = and_(self._loose.asks, reviews[1].grants_several_uses)
        marks = [and_(is_granted, world.move.admitted), self._both_ask]
        exact = partial(exact_tie, at_most(uses, MOST_DECIDED))
        yield Widening(Goal(marks, tie=partial(only_for, 1), exact_tie=exact), review)
        # Only the loose side asks again, and the grant that it gets then outlasts the tight side's.
        marks = [and_(self._both_ask, world.move.admitted), and_(self._both_ask, is_granted, world.move.admitted)]
        exact = partial(exact_tie, or_(can_be_used_up, less(0, age)))
        yield Widening(Goal(marks, tie=partial(only_for, 0), exact_tie=exact), renewal)

    def _rejection(self) -> Widening:
        """A rejection binds the calls that differ only in ignored arguments."""
        ignored, tool = self._ignored_only_by(self._tight, self._loose), self._world.call.tool
        marks = [and_(self._is_held, tool.among(ignored)), not_(self._loose.denies)]

        def tie(first: Step, last: Step) -> Term:
            return all_of(equal(first(bit), last(bit)) for bit in (*tool.bits, *self._world.move.kind.bits))

        goal = Goal(marks, tie=tie, exact_tie=self._same_call)
        return Widening(goal, lambda _, last: Review("reject", varied=ignored[tool.chosen(last)]))

    def _ignored_only_by(self, side: Side, other: Side) -> dict[str, str]:
        """By tool, one such argument."""
        readings = self._world.call.readings
        own, theirs = ({t: set(readings[each.index][t][0].ignore_args) for t in readings[0]} for each in (side, other))
        return {tool: min(names - theirs[tool]) for tool, names in own.items() if names - theirs[tool]}

    def _are_enough(self, side: Side) -> Term:
        return self._panel.meets(self._system.reviews[side.index].rules)

    def _were_shown(self, side: Side, first: Step, last: Step) -> Term:
        """Each finding that asks now was in the request. One of provenance is for each argument, which is not told."""
        alike = defaultdict[object, list[Raised]](list)
        for each in side.questions:
            finding, test = each.finding, each.check and each.check.test
            is_by_argument = finding.code == "provenance" and side is self._tight
            alike[finding.policy, finding.code, finding.entry, is_by_argument and test].append(each)
        shown = (implies(last(is_any(own)), first(is_any(own))) for own in alike.values())
        doubts = side is self._tight and side.doubts_a_value
        return and_(*shown, implies(last(doubts), _same_class(side, first, last)))

    def _same_call(self, first: Step, last: Step, ignoring: Side | None = None) -> Term:
        """What comes of an ignored argument may differ, and any measurement could."""
        call, terms = self._world.call, []
        ignored = {t: own[0].ignore_args for t, own in call.readings[ignoring.index].items()} if ignoring else {}
        for key, term in self._world.variables.inputs.items():
            if key[0] == "args":
                may_differ = call.tool.among(tool for tool, names in ignored.items() if key[1] in names)
            elif key[0] == "call":
                is_fixed = key[1] in ("tool", "caller", "kind")
                may_differ = not is_fixed and call.tool.among(tool for tool, names in ignored.items() if names)
            else:
                continue
            terms.append(or_(last(may_differ), equal(first(term), last(term))))
        return all_of(terms)


def _same_class(side: Side, first: Step, last: Step) -> Term:
    return all_of(equal(first(holds), last(holds)) for holds in side.profile.classes.values())
