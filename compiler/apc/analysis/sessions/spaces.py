"""All the calls that a session could make, through every chain, as one or two sets of manifests see them."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from apc.analysis.calls.concrete import Example, concrete_marks
from apc.analysis.calls.possible import possible_marks
from apc.analysis.calls.probes import Marks, Probes
from apc.analysis.limits import Limits
from apc.analysis.sessions import labels
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.moves import Doubt, Move, kind_of, move_of
from apc.analysis.sessions.setting import Setting, Step
from apc.analysis.sessions.vouching import Source, Supply, Vouching
from apc.errors import OutOfReach
from apc.language.vocabulary import UNTRUSTED_INPUT

MOST_CHAINS = 200

Moves = tuple[Move | None, ...]


@dataclass(frozen=True, eq=False)
class Option:
    """A call by one chain. Each tuple has an item for each side."""

    tool: str
    chains: tuple[Chain, ...]
    moves: Moves
    # Empty where the call is only possible, and may not exist.
    examples: list[tuple[str, Example]] = field(default_factory=list)
    # The hop that is started anew. Without examples, a principal is used there once, and the latest one is kept.
    afresh_from: int | None = None
    # With examples: what must have vouched for its values by then, and what it can vouch for itself.
    needs: frozenset[Source] = frozenset()
    gives: frozenset[Source] = frozenset()
    # Without: only an earlier approval can have vouched for its values.
    rests_on_approval: bool = False
    # It is no call, but the result of one, which brings labels that were stored since.
    is_late_result: bool = False

    @property
    def labels(self) -> labels.Stored:
        return tuple(move.labels if move else frozenset() for move in self.moves)

    @property
    def agents(self) -> tuple[str, ...]:
        return self.chains[0].agents


class Space:
    def __init__(self, settings: Sequence[Setting], watched: Sequence[Step] = (), *, every_path: bool = False) -> None:
        """Calls are also told apart by the `watched` steps. `every_path` keeps chains that only repeat an agent."""
        self.settings = settings
        self._watched = watched
        self._every_path = every_path
        self._possible: dict[str, Collection[Marks]] = {}
        self._concrete: dict[str, Mapping[Marks, list[Example]]] = {}
        self._options: dict[tuple[str, bool], list[Option]] = {}

    def under(self, *settings: Setting) -> "Space":
        """The same calls under settings that ask nothing new of them."""
        other = Space(settings, self._watched, every_path=self._every_path)
        other._possible, other._concrete = self._possible, self._concrete
        return other

    @cached_property
    def tools(self) -> list[str]:
        return list(
            dict.fromkeys(str(name) for setting in self.settings for name in setting.agent(setting.root)["tools"])
        )

    @cached_property
    def chains(self) -> list[tuple[Chain, ...]]:
        """Shortest first. If there are too many, those are left out that could do no more than a shorter one."""
        try:
            return self.every_chain
        except OutOfReach:
            if len(self.settings) > 1:
                raise
            return self._chains(_is_a_detour)

    @cached_property
    def every_chain(self) -> list[tuple[Chain, ...]]:
        """Raises OutOfReach."""
        return self._chains((lambda _shorter, _longer: False) if self._every_path else _is_a_cycle)

    def _chains(self, is_needless: Callable[[Chain, Chain], bool]) -> list[tuple[Chain, ...]]:
        found = [tuple(Chain(setting, (setting.root,)) for setting in self.settings)]
        for chains in found:
            for callee in self.settings[0].subject.data["callees"][chains[0].agents[-1]]:
                if all(chain.may_start(callee) for chain in chains):
                    longer = tuple(Chain(chain.setting, (*chain.agents, str(callee))) for chain in chains)
                    if not any(all(map(is_needless, shorter, longer)) for shorter in found):
                        found.append(longer)
            if len(found) > MOST_CHAINS:
                raise OutOfReach(f"{self.settings[0].root} can start more than {MOST_CHAINS} different chains")
        return found

    def options(self, limits: Limits, *, concrete: bool, tools: Collection[str] | None = None) -> list[Option]:
        """Either all that are possible, or those for which there are examples. Raises OutOfReach."""
        for name in self.tools if tools is None else tools:
            if (name, concrete) not in self._options:
                try:
                    self._options[name, concrete] = list(self._options_of(name, limits, concrete))
                except OutOfReach as error:
                    limits.check_time()
                    if not concrete:
                        raise OutOfReach(f"`{name}` is too intricate: {error}") from None
                    self._options[name, concrete] = []
        return [option for name in (self.tools if tools is None else tools) for option in self._options[name, concrete]]

    @cached_property
    def vouching(self) -> Vouching:
        return Vouching(self.chains)

    def _options_of(self, name: str, limits: Limits, concrete: bool) -> Iterator[Option]:
        kinds = self._kinds(name, limits, concrete)
        for chains in self.chains:
            alike: dict[tuple[object, ...], Option] = {}
            for moves, supply, examples in self._variants(chains, name, kinds, limits, concrete):
                terms = supply.needs, supply.gives, supply.rests_on_approval
                option = alike.setdefault((moves, terms), Option(name, chains, moves, [], None, *terms))
                option.examples.extend(
                    (name, replace(e, is_requested=True) if supply.is_requested else e) for e in examples
                )
            limited = {c.hop for chain in chains for c in chain.ceilings if c.hop and c.meter in ("steps", "spend")}
            anew = {hop for chain in chains for hop in chain.hand_offs}.union(limited if concrete else ())
            for option in _simplest([option for option in alike.values() if any(option.moves)]):
                yield option
                yield from (replace(option, afresh_from=hop) for hop in sorted(anew))

    def _variants(
        self,
        chains: Sequence[Chain],
        name: str,
        kinds: Sequence[tuple[Marks, Sequence[Example]]],
        limits: Limits,
        concrete: bool,
    ) -> Iterator[tuple[Moves, Supply, Sequence[Example]]]:
        """Each kind of call, with each way for its values to be doubted and for the store to be labelled."""
        slots, stores = [chain.slots(name) for chain in chains], labels.possible(self.settings, name)
        vouches = concrete and any("vouches" in (chain.listing(name) or ()) for chain in chains)
        # A side can refuse a value that only it reads.
        refusing = [] if concrete else [side for side, own in enumerate(slots) if own - slots[side - 1]]
        undoubted = Supply((Doubt.NONE,) * len(chains))
        for marks, examples in kinds:
            limits.check_time()
            supplies = self._supplies(chains, name, marks, concrete) if any(slots) else [undoubted]
            for supply, stored, disputes in _ways(chains, name, supplies, stores):
                moves = tuple(
                    move_of(chain, name, marks, side, doubt=supply.doubts[side], labels=stored[side], is_disputed=each)
                    for side, (chain, each) in enumerate(zip(chains, disputes, strict=True))
                )
                if vouches and not any(UNTRUSTED_INPUT in found for found in stored):
                    supply = supply._replace(gives=supply.gives | self.vouching.results_of(name))
                yield moves, supply, examples
                for side in refusing:
                    yield (*moves[:side], None, *moves[side + 1 :]), supply, examples

    def _supplies(self, chains: Sequence[Chain], name: str, marks: Marks, concrete: bool) -> list[Supply]:
        listings = (chain.listing(name) for chain in chains)
        kinds = (listing and kind_of(listing, marks, side) for side, listing in enumerate(listings))
        actions = tuple(kind["class"] if kind else "" for kind in kinds)
        if concrete:
            return self.vouching.concrete(chains, name, actions, marks)
        return self.vouching.possible(chains, name, actions)

    def _kinds(self, name: str, limits: Limits, concrete: bool) -> list[tuple[Marks, Sequence[Example]]]:
        if concrete:
            if name not in self._concrete:
                self._concrete[name] = concrete_marks(self._probes(name), limits)
            return list(self._concrete[name].items())
        if name not in self._possible:
            self._possible[name] = possible_marks(self._probes(name))
        return [(marks, ()) for marks in self._possible[name]]

    def _probes(self, name: str) -> list[Probes]:
        found = (setting.probes_of(side, name, self._watched) for side, setting in enumerate(self.settings))
        return [probes for probes in found if probes]


def _ways(
    chains: Sequence[Chain], name: str, supplies: Sequence[Supply], stores: Sequence[labels.Stored]
) -> Iterator[tuple[Supply, labels.Stored, tuple[bool, ...]]]:
    """With whether each side's hops may disagree about a call that one of them doubts."""
    terms = [{slot: chain.terms(name, slot) for slot in chain.slots(name)} for chain in chains]
    can_differ = [
        any(not slot.is_link for slot in own) and len(chain.checking(name)) > 1
        for chain, own in zip(chains, terms, strict=True)
    ]
    for supply, stored in itertools.product(supplies, stores):
        sides = [{False, may and doubt > Doubt.NONE} for may, doubt in zip(can_differ, supply.doubts, strict=True)]
        is_alike = terms[0] == terms[-1] and supply.doubts[0] == supply.doubts[-1] and can_differ[0] == can_differ[-1]
        yield from ((supply, stored, way) for way in itertools.product(*sides) if not is_alike or way[0] == way[-1])


def _is_a_cycle(shorter: Chain, longer: Chain) -> bool:
    """Going round one adds no policy, so it can gain the model nothing but another blast ceiling."""
    return list(dict.fromkeys(shorter.agents)) == list(dict.fromkeys(longer.agents)) and _ends_as_free(shorter, longer)


def _is_a_detour(shorter: Chain, longer: Chain) -> bool:
    """The agents on the way only tighten, unless they give resources a meaning, or an outcome is about them."""
    remaining, agents = iter(longer.agents), shorter.setting.subject.manifests.agents
    return (
        _ends_as_free(shorter, longer)
        and all(agent in remaining for agent in shorter.agents)
        and not any("risks" in policy for label, policy in longer.policies.items() if label not in shorter.policies)
        and not any(agents[name].outcomes or agents[name].provenance for name in {*longer.agents} - {*shorter.agents})
    )


def _ends_as_free(shorter: Chain, longer: Chain) -> bool:
    return (
        shorter.agents[-1] == longer.agents[-1]
        and shorter.inherited_blast >= longer.inherited_blast
        and _hand_offs(shorter) == _hand_offs(longer)
    )


def _hand_offs(chain: Chain) -> tuple[set[tuple[str, ...]], list[tuple[str, ...]]]:
    """Who hands off to whom: anywhere, and last."""
    pairs = [chain.agents[hop - 1 : hop + 1] for hop in chain.hand_offs]
    return set(pairs), pairs[-1:]


def _simplest(options: Sequence[Option]) -> list[Option]:
    """Without those that need more than another, to the same end."""
    return [
        option
        for option in options
        if not option.needs
        or not any(o.needs < option.needs and o.gives >= option.gives and o.moves == option.moves for o in options)
    ]
