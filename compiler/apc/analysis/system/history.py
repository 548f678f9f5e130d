"""What one side keeps of the admitted calls: classes, domains, cursors and properties."""

import itertools
from collections.abc import Collection

from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, implies, ite, not_, or_
from apc.analysis.solver.variables import Register
from apc.analysis.system.chain import cell_of
from apc.analysis.system.profile import LABELLED, TOOL, Profile
from apc.analysis.system.world import World
from apc.ir.registers import Step
from apc.language.vocabulary import PROPERTIES, STATE_CHANGE_OR_EGRESS, UNTRUSTED_INPUT, Property

_HISTORY = "history"


class History:
    def __init__(self, world: World, side: int, profile: Profile) -> None:
        self._world, self._side, self._profile, self._variables = world, side, profile, world.variables
        self._seen: dict[str, Term] = {}
        self._cursors: dict[tuple[Step, ...], Term] = {(): True}
        self._confining = self._confining_hops()
        # Whether the call's property stays with a sub-agent.
        self.is_confined = {name: name == UNTRUSTED_INPUT and any_of(self._confining.values()) for name in PROPERTIES}
        self.shared = {
            name: self._once(("property", name), and_(profile.has[name], not_(self.is_confined[name])))
            for name in PROPERTIES
        }
        # What the caller holds: all that the session shares, and what is confined to its own chain.
        self.held = {name: or_(self.shared[name], *self._on_hops(name)) for name in PROPERTIES}
        sets = (some for size in (2, 3) for some in itertools.combinations(self.shared.values(), size))
        self._variables.guesses += (not_(all_of(some)) for some in sets)
        self._added_by = {name: self._sources_so_far(name) for name in PROPERTIES}

    def has_seen(self, action: str, *, instead_of: Collection[str] = ()) -> Term:
        seen = self._seen[action] = self._once(("class", action), self._profile.classes.get(action, False))
        self._variables.guesses += (not_(and_(seen, self._seen[other])) for other in instead_of if other in self._seen)
        return seen

    def has_another_domain(self, domain: str) -> Term:
        others = ((name, holds) for name, holds in self._profile.domains.items() if name != domain)
        return any_of(self._once(("domain", name), holds) for name, holds in others)

    def has_filled(self, steps: tuple[Step, ...]) -> Term:
        """Sequences that start alike share that much of their cursor."""
        if steps not in self._cursors:
            before = self.has_filled(steps[:-1])
            self._cursors[steps] = self._once(("cursor", steps), and_(before, self._profile.fills(steps[-1])))
            self._variables.facts.append(implies(self._cursors[steps], before))
        return self._cursors[steps]

    def holds_among(self, allowed: Collection[Collection[Property]]) -> Term:
        together = {name: or_(self.held[name], self._profile.has[name]) for name in PROPERTIES}
        return any_of(all_of(equal(holds, name in names) for name, holds in together.items()) for names in allowed)

    def adds_a_property(self, policy: str) -> Term:
        return any_of(and_(self._profile.has[name], self._is_new_to(policy, name)) for name in PROPERTIES)

    def guess_against(self, other: "History") -> None:
        """What stays with a sub-agent here, all may hold there. That flag never falls, so a cell can be tied to it."""
        own = (self._once(("confined", hop), keeps, hop) for hop, keeps in self._confining.items())
        self._variables.guesses += (implies(is_held, other.shared[UNTRUSTED_INPUT]) for is_held in own)

    def finish(self) -> None:
        cursors = ((steps[-1].action, is_filled) for steps, is_filled in self._cursors.items() if steps)
        self._variables.guesses += (implies(is_filled, self._seen.get(action, True)) for action, is_filled in cursors)

    def _once(self, key: tuple[object, ...], happens: Term, hop: int = 0) -> Term:
        """Whether an admitted call has done this."""
        if happens is False:
            return False
        register = self._variables.flag(self._side, _HISTORY, *key, cell=cell_of(hop))
        if not register.may_rise:
            register.set_when(and_(self._world.move.admitted, happens))
            self._variables.guesses.append(not_(register.now))
        return register.now

    @property
    def is_in_a_hand_off(self) -> Term:
        return any_of(map(self._is_handed_off, self._world.chain.hops[1:]))

    def _is_handed_off(self, hop: int) -> Term:
        chain, agents = self._world.chain, self._world.agents[self._side]
        parents = chain.agents[hop - 1]
        return any_of(and_(parents.is_(name), chain.has_at(hop, agents[name].hands_off)) for name in parents.options)

    def _confining_hops(self) -> dict[int, Term]:
        """The lowest hop that was handed off to keeps the call's untrusted input."""
        found: dict[int, Term] = {}
        for hop in reversed(self._world.chain.hops[1:]):
            found[hop] = and_(
                self._is_handed_off(hop), not_(any_of(found.values())), self._profile.has[UNTRUSTED_INPUT]
            )
        return found

    def _on_hops(self, name: Property) -> list[Term]:
        confined = self._confining.items() if name == UNTRUSTED_INPUT else ()
        held = [and_(self._world.chain.has(hop), self._once(("confined", hop), keeps, hop)) for hop, keeps in confined]
        for label, arrives in self._world.labels.late[self._side].items():
            if label == name and arrives is not False:
                (late := self._variables.flag(self._side, _HISTORY, "late", name)).set_when(arrives)
                self._variables.guesses.append(not_(late.now))
                held.append(late.now)
        return held

    def _is_new_to(self, policy: str, name: Property) -> Term:
        earlier, sources = self._added_by[name], self._profile.sources[name]

        def would_hold(source: str) -> Term:
            own = (each.now for other, each in earlier.items() if other in (policy, source))
            foreign = (each.now for other, each in earlier.items() if other not in (policy, source))
            return ite(self.shared[name], any_of(own), not_(any_of(foreign)))

        is_doubted = any_of(and_(gives, not_(would_hold(source))) for source, gives in sources.items() if earlier)
        return or_(not_(self.held[name]), and_(any_of(each.now for each in earlier.values()), is_doubted))

    def _sources_so_far(self, name: Property) -> dict[str, Register]:
        """As history/added_by.rego: while no tool has brought a property in, the state says what did."""
        sources = {source: gives for source, gives in self._profile.sources[name].items() if gives is not False}
        if name == STATE_CHANGE_OR_EGRESS or sources.keys() <= {TOOL, LABELLED}:
            return {}
        kept = {each: self._variables.flag(self._side, "added by", name, each) for each in sources if each != TOOL}
        held, shared, is_open = self.held[name], self.shared[name], any_of(each.now for each in kept.values())
        is_certain = or_(sources.get(TOOL, False), ite(held, not_(is_open), sources.get(LABELLED, False)))
        is_added = and_(self._world.move.admitted, self._profile.has[name])
        for source, register in kept.items():
            confined = or_(register.now, and_(not_(shared), not_(is_certain), sources[source]))
            for_all = and_(not_(is_certain), or_(and_(shared, register.now), sources[source]))
            register.assign(ite(is_added, ite(self.is_confined[name], confined, for_all), register.now))
            self._variables.guesses += [not_(register.now), implies(register.now, shared)]
        return kept
