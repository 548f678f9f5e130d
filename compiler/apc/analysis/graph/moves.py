"""The kinds of call that a session can make, named as a drawing can show them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from apc.analysis.limits import Limits
from apc.analysis.solver.queries import Solver
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, id_of, not_, value_in
from apc.analysis.system.intents import Given
from apc.analysis.system.side import is_any
from apc.analysis.system.system import System
from apc.analysis.witnesses.json_values import ValueOf
from apc.language.vocabulary import ALLOW, DENY, PROPERTIES, REQUIRE_APPROVAL

State = tuple[str, ...]


@dataclass(frozen=True)
class Move:
    tool: str
    # The agents that can make the call.
    by: tuple[str, ...] = ()
    case: str | None = None
    on: tuple[str, ...] = ()
    # Where that turns on the arguments: whether this is the effect with an exemption, or without.
    exempt: bool | None = None


class Kind(NamedTuple):
    """One kind of call, in one state."""

    label: Move
    caller: str
    target: State
    effect: str
    # Whether the Rule of Two objects, and the policies from whose check an exemption spares it.
    is_objected_to: bool
    exempt_from: frozenset[str | None]


class Kinds:
    """Of calls in a session where nothing else has happened, under no intent that stops any. Raises OutOfReach."""

    def __init__(self, system: System, limits: Limits) -> None:
        self._system, self._limits, self._side = system, limits, system.sides[0]
        world, side, transitions = system.world, self._side, system.transitions
        self._step, self._solver, history = transitions.step(0), Solver(), side.atoms.history
        self._shared = history.shared
        shared = {id_of(term) for term in history.shared.values() if term is not False}
        # A value may have been vouched for, though not by a reviewer.
        fresh = (each for each in transitions.registers if each.side is not None and each.key[0] != "vouched")
        is_fresh = all_of(equal(each.now, each.initial) for each in fresh if id_of(each.now) not in shared)
        by_intent = is_any(each for each in side.by_kind["call"] if each.finding.code == "intent")
        is_plain = and_(not_(by_intent), world.intents.given.among([Given(), Given(inline_mode="strict")]))
        self._solver.add(self._step(and_(transitions.facts, is_fresh, is_plain, side.is_read)))
        rule_of_two = [each for each in side.by_kind["call"] if each.finding.code == "rule_of_two"]
        self._objects = is_any(each for each in rule_of_two if each.finding.effect != ALLOW)
        self._is_denied_otherwise = is_any(each for each in side.denials if each.finding.code != "rule_of_two")
        exemptions = defaultdict[str | None, list[Term]](list)
        for each in rule_of_two:
            exemptions[each.finding.policy] += each.waivers[1:]
        self._exempt = {policy: any_of(terms) for policy, terms in exemptions.items()}
        self._brings = {name: and_(side.profile.has[name], not_(history.is_confined[name])) for name in PROPERTIES}
        self._on = [
            (str(r.adds.origin.id), t) for r, t in side.profile.risks.items() if r.adds.properties or r.adds.sensitivity
        ]
        self._on.append(("stored labels", world.labels.is_any_found))

    def usable(self, state: State) -> Iterator[Kind]:
        """Those that nothing but the Rule of Two may deny."""
        side, held = self._side, all_of(equal(term, name in state) for name, term in self._shared.items())
        told = [side.denies, side.asks, self._objects, *self._exempt.values(), *self._brings.values()]
        for label, caller, value_of in self._each(and_(held, not_(self._is_denied_otherwise)), told):
            target = tuple(name for name in PROPERTIES if name in state or value_of(self._brings[name]))
            effect = DENY if value_of(side.denies) else REQUIRE_APPROVAL if value_of(side.asks) else ALLOW
            exempt = frozenset(policy for policy, term in self._exempt.items() if value_of(term))
            yield Kind(label, caller, target, effect, value_of(self._objects), exempt)

    def denied(self) -> Iterator[tuple[Move, str]]:
        return ((label, caller) for label, caller, _ in self._each(self._is_denied_otherwise, []))

    def _each(self, holds: Term, told: list[Term]) -> Iterator[tuple[Move, str, ValueOf]]:
        """One call for each tool, caller, label and value of the terms that are `told` apart."""
        world, profile, solver = self._system.world, self._side.profile, self._solver
        chain, switch, on = world.chain, solver.switch(self._step(holds)), [(n, self._step(t)) for n, t in self._on]
        callers = {name: self._step(chain.of_caller([each.is_(name) for each in chain.agents])) for name in chain.names}
        told = [*map(self._step, told), *(term for _, term in on)]
        for name, tool in profile.tools.items():
            cases = [(case.text.text, self._step(profile.cases[name, n])) for n, case in enumerate(tool.cases)]
            for caller in (caller for caller in callers if name in self._side.agents[caller].tools):
                assumed = [switch, self._step(world.call.tool.is_(name)), callers[caller]]
                while (model := solver.model(assumed, self._limits)) is not None:
                    case = next((text for text, term in cases if value_in(model, term)), None)
                    label = Move(
                        name, case=case, on=tuple(sorted({each for each, term in on if value_in(model, term)}))
                    )
                    yield label, caller, partial(lambda found, term: value_in(found, self._step(term)), model)
                    assumed.append(not_(all_of(equal(t, value_in(model, t)) for t in (*told, *(t for _, t in cases)))))


def merged(made: Iterable[tuple[Move, str]]) -> list[Move]:
    """One entry for all agents that make a move, and none where the tool does the same with fewer conditions."""
    makers: dict[Move, set[str]] = defaultdict(set)
    for move, agent in made:
        makers[move].add(agent)

    def covers(wider: Move, move: Move) -> bool:
        is_wider = (
            wider.case in (None, move.case) and wider.exempt in (None, move.exempt) and set(wider.on) <= set(move.on)
        )
        return wider != move and wider.tool == move.tool and is_wider and makers[move] <= makers[wider]

    kept = [move for move in makers if not any(covers(other, move) for other in makers)]
    tools = list(dict.fromkeys(move.tool for move in kept))
    kept.sort(key=lambda move: (tools.index(move.tool), move.case or "", move.on))
    return [replace(move, by=tuple(sorted(makers[move]))) for move in kept]
