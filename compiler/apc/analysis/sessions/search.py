"""The shortest sessions that take certain steps and then end in a certain call.

Only two kinds of call need be tried on the way: one that takes the next step, and one that brings in a property.
Any other only adds to the classes, cursors and counts, and more of those never admit more. A property is the
exception, because a call that adds none may be spared the Rule of Two. So sessions are short, and states few.

A result or an approval also admits more, by vouching for a value. A call that is only possible takes that as done.
One with examples says what it needs, and so a third kind of call is tried before it: one that gives that.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from apc.analysis.limits import Limits
from apc.analysis.sessions import histories
from apc.analysis.sessions.histories import DENIED, History, Ruling
from apc.analysis.sessions.moves import Move
from apc.analysis.sessions.spaces import Option
from apc.analysis.sessions.vouching import Source
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL

Trace = tuple[Option, ...]
Histories = tuple[History, ...]

_MOST_SOURCES = 3


@dataclass(frozen=True)
class Goal:
    # Each must hold of the first side's view of an admitted call, in this order.
    steps: Sequence[Callable[[Move], bool]]
    # Which calls could be the last, and whether one is, given each side's ruling.
    may_end: Callable[[Option], bool]
    ends: Callable[[Option, Sequence[Ruling]], bool]
    with_approvals: bool
    # Whether the last call matters for being stopped by the Rule of Two, and so for the properties before it.
    rests_on_properties: bool = False
    may_end_after: Callable[[Option, Histories], bool] = lambda _option, _histories: True


class Node(NamedTuple):
    histories: Histories
    progress: int = 0
    approvals: int = 0
    trace: Trace = ()
    sources: frozenset[Source] = frozenset()


def start(option: Option) -> Node:
    return Node(tuple(histories.empty(chain.setting) for chain in option.chains))


def attempt(before: Histories, option: Option, *, egress_only: bool = False) -> tuple[list[Ruling], list[History]]:
    """Each side's ruling, and its history once the option's chain has been started."""
    rulings, ready = [], []
    for history, chain, move in zip(before, option.chains, option.moves, strict=True):
        started = seen = histories.with_chain_started(history, chain, option.afresh_from if option.examples else None)
        if started and option.afresh_from is not None:
            seen = histories.without_confined(started, chain.agents[: option.afresh_from + 1])
        rulings.append(histories.ruling(seen, chain, move, egress_only=egress_only) if seen and move else DENIED)
        ready.append((seen if option.examples else started) or history)
    return rulings, ready


def admitted(ready: Sequence[History], option: Option) -> Histories:
    found = []
    for history, chain, move in zip(ready, option.chains, option.moves, strict=True):
        if move:
            following = histories.after(history, chain, move, charge_sub_agents=bool(option.examples))
            if chain.confined_to and _is_in_passing(option) and option.afresh_from in range(len(chain.confined_to)):
                following = following._replace(confined=history.confined)
            found.append(following)
    return tuple(found)


def _is_in_passing(option: Option) -> bool:
    return option.afresh_from is not None and not option.examples


def needs_reviewer(option: Option, rulings: Sequence[Ruling]) -> bool:
    return option.rests_on_approval or any(
        ruling.effect == REQUIRE_APPROVAL and chain.delay(ruling.questions) is None
        for chain, ruling in zip(option.chains, rulings, strict=True)
    )


def traces(options: Sequence[Option], goal: Goal, limits: Limits, *, rough: bool = False) -> Iterator[Trace]:
    """Those with the fewest approvals first, and among them those with the fewest calls. Raises OutOfReach.

    A `rough` search is quicker, and finds a trace wherever there is one, but may find one where there is none.
    It relaxes the Rule of Two, so that no property need be brought in. If the goal rests on them, it forgets all else.
    """
    last_calls = sorted(filter(goal.may_end, options), key=lambda option: len(option.agents))
    if not last_calls:
        return
    egress_only, forgetful = rough and not goal.rests_on_properties, rough and goal.rests_on_properties
    live = [option for option in options if all(move and not move.is_denied for move in option.moves)]
    usable = _distinct(live, _wanted(live, last_calls, goal))
    late = [] if egress_only else _late_results(options, live)
    order, first = itertools.count(), start(last_calls[0])
    waiting = [(0, len(goal.steps), 0, 0, next(order), first, False)]
    seen: dict[tuple[object, ...], list[Node]] = defaultdict(list)

    def enqueue(node: Node, *, is_whole: bool = False) -> None:
        hops = sum(len(option.agents) + (option.afresh_from is not None) for option in node.trace)
        at_least = len(node.trace) + len(goal.steps) - node.progress - is_whole
        heapq.heappush(waiting, (node.approvals, at_least, -len(node.trace), hops, next(order), node, is_whole))

    while waiting:
        *_, node, is_whole = heapq.heappop(waiting)
        if is_whole:
            yield node.trace
            continue
        if _is_outdone(node, seen):
            continue
        limits.count_state()
        for option in last_calls if node.progress == len(goal.steps) else ():
            if not (option.needs <= node.sources and goal.may_end_after(option, node.histories)):
                continue
            rulings, _ = attempt(node.histories, option, egress_only=egress_only)
            if not goal.ends(option, rulings):
                continue
            if needs_reviewer(option, rulings):
                enqueue(node._replace(approvals=node.approvals + 1, trace=(*node.trace, option)), is_whole=True)
            else:
                yield (*node.trace, option)
        for following in itertools.chain(_following(node, usable, goal, egress_only), _labelled(node, late)):
            if forgetful:
                kept = (
                    old._replace(properties=new.properties, confined=new.confined, added_by=new.added_by)
                    for old, new in zip(first.histories, following.histories, strict=True)
                )
                following = following._replace(histories=tuple(kept))
            enqueue(following)


def _following(node: Node, usable: Sequence[Option], goal: Goal, egress_only: bool) -> Iterator[Node]:
    for option in usable:
        if option.needs and not option.needs <= node.sources:
            continue
        moves = [move for move in option.moves if move]
        advances = node.progress < len(goal.steps) and goal.steps[node.progress](moves[0])
        vouches = option.gives and not option.gives <= node.sources and len(node.sources) < _MOST_SOURCES
        if not (advances or vouches) and (
            egress_only or not any(map(histories.adds_a_property, node.histories, option.chains, moves))
        ):
            continue
        # Its principal may be an older one, which the untrusted input that it holds would spare on either side.
        may_be_spared = _is_in_passing(option) and len(moves) > 1 and all(chain.hand_offs for chain in option.chains)
        rulings, ready = attempt(node.histories, option, egress_only=egress_only or may_be_spared)
        if all(ruling.effect != DENY for ruling in rulings):
            asks = needs_reviewer(option, rulings)
            if goal.with_approvals or not asks:
                yield Node(
                    admitted(ready, option),
                    node.progress + advances,
                    node.approvals + asks,
                    (*node.trace, option),
                    node.sources | option.gives,
                )


def _late_results(options: Sequence[Option], live: Sequence[Option]) -> list[Option]:
    """No scenario can store a label between a call and its result, so these are only ever possible."""
    readers = {name for name in {option.tool for option in live if not option.examples} if _reads(live[0], name)}
    by_labels = {option.labels: option for option in options if option.tool in readers and all(option.moves)}
    return [replace(option, is_late_result=True) for option in by_labels.values() if any(option.labels)]


def _reads(option: Option, name: str) -> bool:
    return any("reads" in chain.setting.agent(chain.agents[0])["tools"][name]["reading"] for chain in option.chains)


def _labelled(node: Node, late: Sequence[Option]) -> Iterator[Node]:
    """Such labels reach the whole session, and no check sees them come."""
    for option in late:
        sides = zip(node.histories, option.labels, strict=True)
        following = tuple(history._replace(properties=history.properties | labels) for history, labels in sides)
        if following != node.histories:
            yield node._replace(histories=following, trace=(*node.trace, option))


def _wanted(live: Sequence[Option], last_calls: Sequence[Option], goal: Goal) -> frozenset[Source]:
    """What the calls of the goal need, and what those need that give it."""
    needy = [option for option in live if option.needs]
    taking = (o for o in needy if o.moves[0] and any(step(o.moves[0]) for step in goal.steps))
    wanted = frozenset[Source]().union(*(option.needs for option in (*last_calls, *taking)))
    return wanted.union(*(option.needs for option in needy if option.gives & wanted))


def _distinct(options: Sequence[Option], wanted: frozenset[Source]) -> list[Option]:
    """Tools that come to the same are one, with the examples of all."""
    alike: dict[tuple[object, ...], list[Option]] = defaultdict(list)
    for option in options:
        terms = option.needs, option.gives & wanted, option.rests_on_approval
        alike[option.agents, option.moves, option.afresh_from, terms].append(option)
    return [
        replace(first, examples=[e for o in (first, *rest) for e in o.examples], gives=first.gives & wanted)
        if rest or first.gives
        else first
        for first, *rest in alike.values()
    ]


def _is_outdone(node: Node, seen: dict[tuple[object, ...], list[Node]]) -> bool:
    """Nodes come cheapest first, so one that was seen before and is no worse makes this one needless."""
    earlier = seen[node.progress, node.sources, *((h.properties, h.confined, h.added_by) for h in node.histories)]
    if any(all(map(History.is_no_worse_than, other.histories, node.histories)) for other in earlier):
        return True
    earlier.append(node)
    return False
