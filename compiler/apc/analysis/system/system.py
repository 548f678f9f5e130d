"""Putting the sides together. A step enters the history only if every side admits it, or every side denies it."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from apc.analysis.solver.terms import Term, all_of, and_, any_of, at_most, equal, implies, not_, or_
from apc.analysis.solver.transitions import Transitions
from apc.analysis.solver.variables import Register
from apc.analysis.system import counts
from apc.analysis.system.chain import HOP
from apc.analysis.system.moves import Kind
from apc.analysis.system.played_records import PlayedRecords
from apc.analysis.system.records import Records
from apc.analysis.system.reviews import Reviews
from apc.analysis.system.side import Side, is_any
from apc.analysis.system.store import ExtraLabel, Surplus
from apc.analysis.system.values import VALUE
from apc.analysis.system.world import World
from apc.ir.program import Program
from apc.language.vocabulary import DENY, LABELS, LabelName
from apc.lowering.features.delegation import DEEPEST_HOP


class System:
    """Ask all that you will about resources and arguments before `transitions`, which settles what is known of them."""

    def __init__(
        self,
        programs: Sequence[Program],
        root: str,
        *,
        surpluses: Collection[Surplus] = (),
        resources: Sequence[str | None] = (),
        deepest: int = DEEPEST_HOP,
    ) -> None:
        """Raises OutOfReach."""
        self.world = world = World(programs, root, surpluses, resources, deepest)
        self.sides = [Side(world, index) for index in range(len(programs))]
        self.reviews = [Reviews(world, side) for side in self.sides]
        self.unreviewed = all_of(map(self._needs_no_reviewer, self.sides, self.reviews))
        world.intents.relate([side.profile.classes for side in self.sides])
        for side, other in itertools.permutations(self.sides, 2):
            side.atoms.provenance.guess_against(other.atoms.provenance)
            side.atoms.history.guess_against(other.atoms.history)
        kept = [list(side.atoms.limits.counts.values()) for side in self.sides]
        # Each with the steps that leave it in the store.
        self.surpluses: list[tuple[Surplus, Term]] = list(counts.relate(world, kept))
        # Only a count that outlasts a session can make a second one worth playing.
        self._may_reopen = bool(self.surpluses)
        self.surpluses += self._extra_labels()
        old, new = ({count.counter for count in own if count.lasts} for own in (kept[0], kept[-1]))
        self._new_counters = new - old
        # Earlier sessions were under the old policy, so what only the new one counts is at zero.
        self.spans_the_change = bool(new - old) and world.variables.of_the_session("opening").flag("spans the change")
        world.variables.preferences.append(not_(self.spans_the_change))

    def stores(self, side: int, label: LabelName) -> Term:
        """If the call writes, this is among the labels."""
        atoms = self.sides[side].atoms
        return or_(atoms.history.held[label], atoms.profile.has[label])

    @cached_property
    def goes_on(self) -> Term:
        move, sides = self.world.move, self.sides
        kinds = or_(move.kind.among(("call", "delegate")), self._may_reopen and move.kind.is_("open"))
        is_admitted = and_(kinds, *(not_(side.denies) for side in sides))
        # A model could as well skip a call that would suspend it on one side, and that the other denies for a rule.
        is_fair = all_of(
            and_(
                equal(side.is_over_budget, sides[0].is_over_budget),
                equal(side.is_over_lifetime, sides[0].is_over_lifetime),
            )
            for side in sides[1:]
        )
        is_denied = and_(not_(move.kind.is_("open")), is_fair, *(side.denies for side in sides))
        # A request is left open. A side that would allow the call does not get it.
        is_left = or_(move.kind.is_("idle"), and_(any_of(s.asks for s in sides), *(not_(s.denies) for s in sides)))
        return or_(
            and_(move.admitted, not_(move.denied), is_admitted),
            and_(move.denied, not_(move.admitted), is_denied),
            and_(not_(move.admitted), not_(move.denied), is_left),
        )

    @cached_property
    def records(self) -> Records:
        return Records(self.world, [side.profile for side in self.sides])

    @cached_property
    def played_records(self) -> PlayedRecords:
        return PlayedRecords(self.world, self.records, self.sides, self.counts_a_resource)

    @cached_property
    def counts_a_resource(self) -> Term:
        """The call adds to a count that tells resources apart."""
        own = (count for side in self.sides for count in side.atoms.limits.counts.values())
        return any_of(not_(equal(each.adds, 0)) for each in own if each.is_by_resource or each.distinct)

    @cached_property
    def transitions(self) -> Transitions:
        world, move, variables = self.world, self.world.move, self.world.variables
        played, repeats = self.played_records, self.sides[0].atoms.limits.repeats_resources
        if self.counts_a_resource is not False:
            variables.approximate(or_(self.counts_a_resource, repeats), "which resources were counted before")
        for side in self.sides:
            side.atoms.limits.finish()
            side.atoms.history.finish()
        variables.facts += list(world.values.ties(world.validity.is_valid))
        variables.facts += [*world.call.facts(world.validity.is_read), *world.values.facts(world.validity.is_valid)]
        self.records.finish()
        played.finish()
        has_replaced = variables.flag(None, "has replaced")
        has_replaced.set_when(any_of(and_(self._replaces(hop), each.now) for hop, each in world.chain.alive.items()))
        self._restart_registers()
        variables.facts += list(self._were_started())
        swaps = {(HOP,): has_replaced.now if world.chain.alive else False, (VALUE,): bool(world.values.cells)}
        return Transitions(variables, self.goes_on, [move.admissions_skipped, move.denials_skipped], swaps)

    def _needs_no_reviewer(self, side: Side, review: Reviews) -> Term:
        """A principal can start all its countdowns as soon as it starts."""
        move, chain = self.world.move, self.world.chain
        has_waited = review.counts_down
        if has_waited is not False:
            has_waited = and_(has_waited, at_most(review.delay, chain.of_caller([move.age(hop) for hop in chain.hops])))
        return implies(and_(move.admitted, side.asks), has_waited)

    def _replaces(self, hop: int) -> Term:
        return and_(self.world.move.admits("delegate", "open"), not_(self.world.chain.has(hop)))

    def _restart_registers(self) -> None:
        """A delegation starts the principals below the caller afresh, and an opening the whole session."""
        move, chain = self.world.move, self.world.chain
        values: dict[Register, Term] = dict.fromkeys(move.starts.values(), move.now) if move.starts else {}
        for hop, alive in chain.alive.items():
            values[alive] = and_(move.kind.is_("delegate"), chain.caller.is_(hop - 1))
            values |= zip(chain.identities[hop], chain.agents[hop].bits_for(move.callee.is_), strict=True)
        for register in self.world.variables.registers.values():
            if register.cell and register.cell[0] == HOP:
                register.restart_when(self._replaces(register.cell[1]), values.get(register))
            elif self._may_reopen and register.initial is not None and not register.lasts:
                register.restart_when(move.admits("open"), values.get(register))
            elif register.side and register.lasts and register.key[1] in self._new_counters:
                register.restart_when(and_(move.admits("open"), self.spans_the_change))

    def _were_started(self) -> Iterator[Term]:
        """Each principal was admitted once, whatever the counters were then."""
        chain, move, variables = self.world.chain, self.world.move, self.world.variables
        identities = [each for listed in chain.identities for each in listed]

        def was_admitted(kind: Kind, hop: int, *proposal: Term) -> Term:
            denials = (each for side in self.sides for each in side.by_kind[kind] if each.finding.effect == DENY)
            is_admitted = and_(move.kind.is_(kind), not_(is_any(denials)), *proposal)
            return variables.at_some_step(is_admitted, hop, unchanged=identities)

        for hop, alive in chain.alive.items():
            is_it = any_of(
                and_(chain.agents[hop].is_(name), move.callee.is_(name)) for name in chain.agents[hop].options
            )
            yield implies(alive.now, was_admitted("delegate", hop, chain.caller.is_(hop - 1), is_it))
        yield or_(move.kind.is_("open"), was_admitted("open", 0, chain.caller.is_(0)))

    def _extra_labels(self) -> Iterator[tuple[ExtraLabel, Term]]:
        world = self.world
        for sides, by_tool in world.labels.writes.by_sides.items() if len(self.sides) > 1 else ():
            for template in dict.fromkeys(template for own in by_tool.values() for template in own):
                writes = world.call.tool.among(tool for tool, own in by_tool.items() if template in own)
                for side, label in ((side, label) for side in sides for label in LABELS):
                    is_matched = len(sides) > 1 and self.stores(1 - side, label)
                    is_extra = and_(world.move.admitted, writes, self.stores(side, label), not_(is_matched))
                    yield ExtraLabel(side, label, template), is_extra
