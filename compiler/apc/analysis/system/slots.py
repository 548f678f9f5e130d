"""The records of a played session. Each kind has two slots, whose keys and contents stay the same throughout.

Two slots with one key are a record that changes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.analysis.calls.arguments import Value
from apc.analysis.calls.numbers import MILLIONTH, is_a_key
from apc.analysis.calls.operands import Operand, Outcome
from apc.analysis.calls.sources import LookUp
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, implies, ite, less, not_, or_, total
from apc.analysis.system.records import Update, keeps
from apc.analysis.system.world import World
from apc.ir.records import Forget, Remember
from apc.language.paths import EACH_VALUE, Path
from apc.language.vocabulary import UNTRUSTED_INPUT

SLOTS = (0, 1)


class Read(NamedTuple):
    """Where this holds, a condition finds the slot's contents as this value."""

    when: Term
    value: Value
    side: int
    slot: int


class Slots:
    """Those of one kind, which the sides share."""

    def __init__(self, world: World, kind: str, is_reported: Term) -> None:
        self._world, self._variables, self._kind, self._is_reported = world, world.variables, kind, is_reported
        # By slot and place, each part of a key.
        self.keys: dict[tuple[int, int], Value] = {}
        self.reads: list[Read] = []
        # By side and slot: each way to remember it, with the steps that do.
        self._given: dict[tuple[int, int], list[tuple[Remember, Term]]] = {}

    def returns(self, remember: Remember, slot: int) -> Term:
        """The call's result has that record where this looks for it."""
        return self._variables.of_each_step("step").flag("returns", self._kind, remember.each, remember.key, slot)

    def is_followed(self, remember: Remember) -> bool:
        """A side that never looks the kind up has no slots for it."""
        return any(remember == each for given in self._given.values() for each, _ in given)

    def follow(self, side: int, updates: Sequence[Update], look_ups: Sequence[LookUp], is_confined: Term) -> Term:
        """What a step must meet for this side's look-ups to find just what the slots hold."""
        world, is_event = self._world, self._world.call.sources.kind(side, self._kind).is_event
        remembers = [(each.stated, each) for each in updates if isinstance(each.stated, Remember)]
        places = range(max((len(stated.key) for stated, _ in remembers), default=0))
        are_one = all_of(self._key(0, place).is_same_as(self._key(1, place)).true for place in places)
        is_trusted = is_event or not_(world.labels.found[side][UNTRUSTED_INPUT])
        is_kept = and_(self._is_reported, not_(world.move.may_fail), is_trusted)
        for slot in SLOTS:
            self._given[side, slot] = [(s, and_(u.is_made, is_kept, self.returns(s, slot))) for s, u in remembers]
        shown = [self._follow_slot(side, slot, updates, are_one, not is_event and is_confined) for slot in SLOTS]
        return and_(
            all_of(self._key(slot, place).has(is_a_key) for slot in SLOTS for place in places),
            *(implies(and_(u.is_made, self._is_reported), self._can_return(s, u.tool, are_one)) for s, u in remembers),
            *(implies(world.call.tool.among(each.tools), self._finds(each, shown)) for each in look_ups),
        )

    def contents(self) -> Iterator[Term]:
        """Once nothing more will be asked of any value. Each read of a slot finds the same, as far as it was kept."""
        constants = self._variables.of_the_session("slot", self._kind)
        for when, value, side, slot in self.reads:
            sharing = {each.side for each in self.reads if each.value is value}
            lacks = {name: all_of(self._lacks(each, slot, name) for each in sorted(sharing)) for name in value.fields}
            for rest, term in self._variables.inputs_under(value.scope.key).items():
                is_lacking = rest[1:2] == (None,) and lacks.get(rest[0], False)
                yield implies(and_(when, not_(is_lacking)), equal(term, constants.like(term, slot, *rest)))
            yield from (implies(and_(when, lacks[name]), not_(each.is_present)) for name, each in value.fields.items())
            starts = {path[:1] for stated, _ in self._given[side, slot] for path in stated.keep}
            shapes = ["object", *["array"] * ((None,) in starts)]
            yield implies(when, value.is_present if () in starts else value.kind.among(shapes))

    def _follow_slot(
        self, side: int, slot: int, updates: Sequence[Update], are_one: Term, is_confined: Term
    ) -> tuple[Term, Term]:
        """Whether the caller sees it, and its age."""
        variables, move = self._variables, self._world.move
        is_given, is_replaced = (any_of(term for _, term in self._given[side, each]) for each in (slot, 1 - slot))
        forgets = [(each.stated, each) for each in updates if isinstance(each.stated, Forget)]
        is_dropped, is_used = (
            any_of(and_(u.is_made, self._hits(s, u.tool, slot)) for s, u in forgets if s.uses_up == once)
            for once in (False, True)
        )
        held, is_private = variables.counter(side, "held", self._kind, slot), False
        has = less(0, held.now)
        left = ite(or_(is_dropped, and_(is_replaced, are_one)), 0, ite(and_(is_used, has), held.now - 1, held.now))
        held.assign(ite(is_given, 1 if is_used is False else left + 1, left))
        if is_confined is not False:
            private = variables.flag(side, "private", self._kind, slot)
            private.assign(ite(is_given, and_(is_confined, or_(private.now, not_(has))), private.now))
            is_private = and_(private.now, not_(is_confined))
        if not self._world.call.sources.reads_an_age:
            return and_(has, not_(is_private)), None
        at = variables.counter(side, "remembered at", self._kind, slot)
        at.assign(ite(is_given, move.now, at.now))
        return and_(has, not_(is_private)), move.now - at.now

    def _can_return(self, remember: Remember, tool: str, are_one: Term) -> Term:
        """A result can leave out a record or its key, but not an argument."""
        first, second = returned = [self.returns(remember, slot) for slot in SLOTS]
        self._variables.preferences += [first, not_(second)]
        is_listed = None in remember.each or EACH_VALUE in remember.each
        given = [
            (place, self._argument(part.path, tool)) for place, part in enumerate(remember.key) if part.of_arguments
        ]
        return and_(
            implies(and_(first, second), and_(is_listed, not_(are_one))),
            or_(is_listed, len(given) < len(remember.key), first, second),
            not remember.is_event or implies(are_one, not_(second)),
            *(implies(returned[s], each.is_same_as(self._key(s, place)).true) for s in SLOTS for place, each in given),
        )

    def _hits(self, forget: Forget, tool: str, slot: int) -> Term:
        """A key that cannot be read drops them all."""
        given = [self._argument(path, tool) for path in forget.key]
        is_it = all_of(each.is_same_as(self._key(slot, place)).true for place, each in enumerate(given))
        return is_it if forget.uses_up else or_(is_it, not_(all_of(each.has(is_a_key) for each in given)))

    def _finds(self, look_up: LookUp, shown: Sequence[tuple[Term, Term]]) -> Term:
        (first, _), (second, _) = shown
        is_asked, terms = self._world.call.tool.among(look_up.tools), []
        if look_up.key is None:
            terms.append(equal(look_up.value.length, total(ite(each, 1, 0) for each in (first, second))))
            items = [item for _, item in look_up.value.items] if look_up.value.has("items") else []
            places = [(0, 0, first), (0, 1, and_(not_(first), second)), (1, 1, and_(first, second))]
            for item, slot, when in ((items[place], slot, when) for place, slot, when in places if items):
                self.reads.append(Read(and_(is_asked, when), item.field("value"), look_up.side, slot))
                if age := item.fields.get("age"):
                    terms.append(
                        implies(when, and_(age.kind.is_("number"), equal(age.number, MILLIONTH * shown[slot][1])))
                    )
            return all_of(terms)
        found = []
        for slot, (is_shown, age) in enumerate(shown):
            is_it = (part.is_same_as(self._key(slot, place)).true for place, part in enumerate(look_up.key))
            found.append(and_(is_shown, *is_it))
            self.reads.append(Read(and_(is_asked, found[slot]), look_up.value, look_up.side, slot))
            terms += [] if age is None else [implies(found[slot], equal(look_up.age, age))]
        return and_(equal(look_up.exists, any_of(found)), *terms)

    def _lacks(self, side: int, slot: int, name: str) -> Term:
        """The call that gave it last does not keep this field."""
        given = self._given[side, slot]
        lacking = [term for each, term in given if not keeps(each, name)]
        if not lacking:
            return False
        register = self._variables.flag(side, "lacks", self._kind, slot, name)
        if not register.may_rise:
            register.assign(ite(any_of(term for _, term in given), any_of(lacking), register.now))
        return register.now

    def _argument(self, path: Path, tool: str) -> Outcome:
        return Outcome.of(Operand.of(self._world.call.argument(path, [tool])))

    def _key(self, slot: int, place: int) -> Outcome:
        if (slot, place) not in self.keys:
            self.keys[slot, place] = self._world.call.sources.value("key", self._kind, slot, place)
            self._variables.preferences.append(self.keys[slot, place].kind.is_("string"))
        return Outcome.of(Operand.of(self.keys[slot, place]))
