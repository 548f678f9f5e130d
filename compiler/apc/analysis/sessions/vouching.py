"""Whether the values of a call can be doubted, or vouched for, on each side.

What vouches for one value says nothing of another, so values are followed one at a time. A value may stand in the
request or not, and match the `allow` lists in any way. Every result and every approval that some chain could get
is taken to be had for nothing, which leaves out no voucher and keeps them all out of a session's history.
"""

import itertools
import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from apc.analysis.calls import overlaps, templates
from apc.analysis.calls.probes import Marks, classes_of, classing
from apc.analysis.calls.slots import Slot, is_always_filled
from apc.analysis.sessions import labels
from apc.analysis.sessions.chains import Chain, Terms
from apc.analysis.sessions.moves import Doubt
from apc.analysis.sessions.records import Path, Record, records
from apc.language.canonical import Json
from apc.language.vocabulary import EMAIL, UNTRUSTED_INPUT, URL

# Each of these has an item for each side. Vouchers are the classes of call that may rely on a value.
Doubts = tuple[Doubt, ...]
Vouchers = tuple[frozenset[str], ...]

_ANY_CLASS = ""
_NONE = frozenset[str]()


class Sources(NamedTuple):
    # Whether the request has it as an argument, and as a link. `notes.md` is only the second.
    is_requested: tuple[bool, bool]
    # The regexes of the `allow` lists that it matches.
    allowed: frozenset[str]


class Result(NamedTuple):
    """A value in a field of a tool's result."""

    kind: str
    vouchers: Vouchers
    tool: str
    path: Path
    record: Record


class Approval(NamedTuple):
    """A value in a call that was approved. Only a side that doubted it remembers it."""

    kind: str
    vouchers: Vouchers
    allowed: frozenset[str]


Source = Result | Approval


class Supply(NamedTuple):
    """How a call comes to have these doubts."""

    doubts: Doubts
    is_requested: bool = False
    needs: frozenset[Source] = frozenset()
    gives: frozenset[Source] = frozenset()
    rests_on_approval: bool = False


class _Check(NamedTuple):
    """One slot of one call. For each side: the terms of the hops that check it, and the call's class."""

    kind: str
    is_link: bool
    terms: tuple[frozenset[Terms], ...]
    actions: tuple[str, ...]
    # Whether any value of the call can be asked about.
    may_ask: tuple[bool, ...]

    def doubts(self, sources: Sources, vouchers: Vouchers) -> Doubts:
        is_requested = sources.is_requested[self.is_link]
        passed = Doubt.UNCHECKED if self.is_link else Doubt.NONE

        def doubt(hop: Terms, action: str, classes: frozenset[str]) -> Doubt:
            if (hop.from_request and is_requested) or hop.allow in sources.allowed or classes & {_ANY_CLASS, action}:
                return passed
            return Doubt.MONITORED if hop.monitors else Doubt.ASKS

        return tuple(
            max((doubt(hop, action, classes) for hop in hops), default=Doubt.UNCHECKED)
            for hops, action, classes in zip(self.terms, self.actions, vouchers, strict=True)
        )

    def approvals(self, sources: Sources, vouchers: Vouchers) -> Iterator[Vouchers]:
        """A value that is only monitored is remembered too, if a reviewer is asked about another beside it."""
        ways = (
            {doubt == Doubt.ASKS, doubt > Doubt.NONE and may_ask}
            for doubt, may_ask in zip(self.doubts(sources, vouchers), self.may_ask, strict=True)
        )
        return map(_remembered, itertools.product(*ways))


class Vouching:
    def __init__(self, chains: Sequence[tuple[Chain, ...]]) -> None:
        self._chains = chains
        self._settings = [chain.setting for chain in chains[0]]
        self._nothing: Vouchers = (_NONE,) * len(self._settings)
        self._states: dict[tuple[str, bool], list[tuple[Sources, Vouchers]]] = {}

    def possible(self, chains: Sequence[Chain], name: str, actions: tuple[str, ...]) -> list[Supply]:
        """Every way in which the sides could doubt a call, and perhaps more. Raises OutOfReach."""
        alone, at_all = (self._doubts(chains, name, actions, with_approvals=each) for each in (False, True))
        return [Supply(doubts, rests_on_approval=doubts not in alone) for doubts in sorted(at_all)]

    def concrete(self, chains: Sequence[Chain], name: str, actions: tuple[str, ...], marks: Marks) -> list[Supply]:
        """The simplest ways to have the values that left these marks vouched for, or not."""
        checks = _checks(chains, name, actions)
        values = [(checks[mark[2]], mark[3]) for mark in marks if mark[1] == "value" and mark[2] in checks]
        results = [result for result in self._results if any(result.kind == check.kind for check, _ in values)]
        approvals = [
            {Approval(check.kind, _remembered(sides), allowed) for check, allowed in values if allowed is not None}
            for sides in itertools.product((False, True), repeat=len(chains))
            if any(sides)
        ]
        tries: list[Collection[Source]] = [(), *((result,) for result in results)]
        tries += [pair for pair in itertools.combinations(results, 2) if pair[0].kind != pair[1].kind]
        found: list[Supply] = []
        for needs, is_requested in itertools.product([*tries, *approvals], (False, True)):
            supply = self._supplied(values, is_requested, frozenset(needs))
            alike = (other for other in found if (other.doubts, other.gives) == (supply.doubts, supply.gives))
            if not any(other.needs <= supply.needs for other in alike):
                found.append(supply)
        return found

    def results_of(self, name: str) -> frozenset[Source]:
        return frozenset(result for result in self._results if result.tool == name)

    def _supplied(
        self, values: Iterable[tuple[_Check, frozenset[str] | None]], is_requested: bool, needs: frozenset[Source]
    ) -> Supply:
        """A value that cannot be read has None for what allows it, and nothing vouches for it."""
        doubts, doubted = (Doubt.UNCHECKED,) * len(self._settings), []
        for check, allowed in values:
            vouchers = self._nothing
            for source in (source for source in needs if source.kind == check.kind and allowed is not None):
                vouchers = _joined(vouchers, source.vouchers)
            is_found = is_requested and allowed is not None
            own = check.doubts(Sources((is_found, is_found), allowed or _NONE), vouchers)
            doubts = _worst(doubts, own)
            if allowed is not None:
                doubted.append((check.kind, own, allowed))
        gives: set[Source] = set()
        for kind, own, allowed in doubted:
            if any(sides := [one > Doubt.NONE and whole == Doubt.ASKS for one, whole in zip(own, doubts, strict=True)]):
                gives.add(Approval(kind, _remembered(sides), allowed))
        return Supply(doubts, is_requested, needs, frozenset(gives))

    def _doubts(
        self, chains: Sequence[Chain], name: str, actions: tuple[str, ...], *, with_approvals: bool
    ) -> set[Doubts]:
        found = {(Doubt.UNCHECKED,) * len(chains)}
        for slot, check in _checks(chains, name, actions).items():
            of_one = {check.doubts(*state) for state in self._reachable(check.kind, with_approvals)}
            listings = (chain.listing(name) for chain in chains)
            is_filled = all(listing and is_always_filled(slot, listing["reading"]) for listing in listings)
            # A slot may have a value for each side to doubt.
            for count in range(len(chains)):
                more = {_worst(doubts, own) for doubts in found for own in of_one}
                found = more if is_filled and not count else found | more
        return found

    def _reachable(self, kind: str, with_approvals: bool) -> list[tuple[Sources, Vouchers]]:
        if (kind, with_approvals) not in self._states:
            checks = [check for check in self._every_check if check.kind == kind]
            gains = {result.vouchers for result in self._results if result.kind == kind}
            gains |= {spoilt for result in self._results if result.kind == kind for spoilt in self._spoilt(result)}
            states = [(sources, self._nothing) for sources in self._possible_sources(kind)]
            seen = set(states)
            for sources, vouchers in states:
                approved = {gain for check in checks if with_approvals for gain in check.approvals(sources, vouchers)}
                fresh = {(sources, _joined(vouchers, gain)) for gain in gains | approved} - seen
                seen |= fresh
                states += fresh
            self._states[kind, with_approvals] = states
        return self._states[kind, with_approvals]

    def _possible_sources(self, kind: str) -> Iterator[Sources]:
        regexes = {regex for setting in self._settings for regex in setting.allowed.get(kind, ())}
        ways = overlaps.possible(templates.ANY_ADDRESS if kind == EMAIL else ".*", tuple(sorted(regexes)))
        requested = [(False, False), (True, True), *([(False, True)] if kind == URL else [])]
        # No glob vouches for a value that a tool might read otherwise.
        return itertools.starmap(Sources, itertools.product(requested, {_NONE, *ways}))

    def _spoilt(self, result: Result) -> Iterator[Vouchers]:
        """What was stored under an injection vouches for nothing, on a side that knows it."""
        for stored in labels.possible(self._settings, result.tool):
            yield tuple(_NONE if UNTRUSTED_INPUT in s else v for s, v in zip(stored, result.vouchers, strict=True))

    @cached_property
    def _callable(self) -> list[tuple[tuple[Chain, ...], str]]:
        tools = self._settings[0].agent(self._settings[0].root)["tools"]
        return [
            (chains, str(name)) for chains in self._chains for name in tools if all(c.listing(name) for c in chains)
        ]

    @cached_property
    def _every_check(self) -> set[_Check]:
        found: set[_Check] = set()
        for chains, name in self._callable:
            tools = [chain.listing(name) or {} for chain in chains]
            is_alike = all(classing(tool) == classing(tools[0]) for tool in tools)
            for actions in itertools.product(*map(classes_of, tools)):
                if not is_alike or len(set(actions)) == 1:
                    found.update(_checks(chains, name, actions).values())
        return found

    @cached_property
    def _results(self) -> list[Result]:
        names = dict.fromkeys(name for _, name in self._callable)
        return [result for name in names for result in self._results_of(name)]

    def _results_of(self, name: str) -> Iterator[Result]:
        sides = [setting.agent(setting.root)["tools"][name].get("vouches", ()) for setting in self._settings]
        for kind, path, links in dict.fromkeys(map(_field, itertools.chain(*sides))):
            own = [[vouch for vouch in side if _field(vouch) == (kind, path, links)] for side in sides]
            barest: dict[Vouchers, Record] = {}
            for record in records(list(itertools.chain(*own))):
                met = (filter(record.counts_for, side) for side in own)
                vouchers = tuple(frozenset(c for each in side for c in each["classes"] or [_ANY_CLASS]) for side in met)
                barest.setdefault(vouchers, record)
            yield from (Result(kind, given, name, path, record) for given, record in barest.items() if any(given))


def _field(vouch: Json) -> tuple[str, Path, bool]:
    return str(vouch["kind"]), tuple(vouch["path"]), vouch["links"]


def _checks(chains: Sequence[Chain], name: str, actions: tuple[str, ...]) -> dict[Slot, _Check]:
    slots: set[Slot] = set().union(*(chain.slots(name) for chain in chains))
    terms = {slot: tuple(chain.terms(name, slot) for chain in chains) for slot in slots}
    may_ask = tuple(
        any(not hop.monitors for hops in side for hop in hops) for side in zip(*terms.values(), strict=True)
    )
    return {slot: _Check(slot.kind, slot.is_link, own, actions, may_ask) for slot, own in terms.items()}


def _worst(some: Doubts, others: Doubts) -> Doubts:
    return tuple(max(pair) for pair in zip(some, others, strict=True))


def _remembered(sides: Iterable[bool]) -> Vouchers:
    return tuple(frozenset([_ANY_CLASS]) if remembers else _NONE for remembers in sides)


def _joined(some: Vouchers, others: Vouchers) -> Vouchers:
    unions = map(operator.or_, some, others)
    return tuple(frozenset([_ANY_CLASS]) if _ANY_CLASS in classes else classes for classes in unions)
