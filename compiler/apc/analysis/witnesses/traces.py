"""A session that is yet to be played."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from apc.language.canonical import Json
from apc.sidecar.reviewing.people import Person


@dataclass(frozen=True)
class Review:
    """What reviewers do about a call that a later one is to profit from."""

    answer: Literal["approve", "grant", "reject"]
    # Without any, the request is left to count down.
    reviewers: Sequence[Person] = ()
    user: str | None = None
    # The later call differs from this one in this argument alone, if in any.
    varied: str | None = None
    later_calls: int = 1
    # Microseconds that pass between those.
    wait: int = 0
    # The first of the later calls gets a grant too, where it asks.
    is_renewed: bool = False


@dataclass(frozen=True)
class Proposal:
    # The keys of a scenario step, such as `call` and `args`. It has none where only time passes or the host charges.
    step: Json
    depth: int
    is_admitted: bool
    # Microseconds that pass before it, and what is charged then.
    wait: int = 0
    charge: Json = field(default_factory=dict)
    result: Any = None
    times: int = 1
    # It is admitted once a countdown of so many microseconds has run.
    delay: int = 0
    review: Review | None = None
    # It is made for the sake of its request, and only the last side would ask.
    only_to_ask: bool = False
    # Changes to its arguments that make no difference but to its request.
    variations: Sequence[Json] = ()
    # For each side, the labels that it must find in the store.
    labels: Sequence[frozenset[str]] = ()
    # And those that an earlier call takes on after this step.
    late_labels: Sequence[frozenset[str]] = ()


@dataclass(frozen=True)
class Trace:
    opening: Json
    proposals: Sequence[Proposal]
    # The sessions that store its labels.
    earlier: Sequence["Trace"] = ()
    # The keys `opa` and `now` of a scenario, where they matter.
    surroundings: Json = field(default_factory=dict)
    # All its sessions but the last were under the old policy.
    spans_the_change: bool = False

    def ways_to_play(self) -> list["Trace"]:
        """With each countdown sat out where it comes, and with all started as early as they must be."""
        if not any(each.delay for each in self.proposals):
            return [self]
        in_turn = [replace(each, wait=max(each.wait - each.delay, 0)) for each in self.proposals]
        without_waits = [replace(each, wait=0) for each in self.proposals]
        ways = (without_waits, in_turn, _started_early(self.proposals))
        return [replace(self, proposals=proposals) for proposals in ways]


def distinct_from(proposal: Proposal, others: Sequence[Json]) -> Json:
    """Its call, with a request of its own if it can have one."""
    step, taken = proposal.step, [(other.get("call"), other.get("args", {})) for other in others]
    tried = (step | {"args": step.get("args", {}) | more} if more else step for more in ({}, *proposal.variations))
    return next((each for each in tried if (each.get("call"), each.get("args", {})) not in taken), step)


def _started_early(proposals: Sequence[Proposal]) -> list[Proposal]:
    timed: list[tuple[int, int, Proposal]] = []
    now, counting = 0, list[Json]()
    for each in proposals:
        now += each.wait
        if each.delay:
            counting.append(distinct_from(each, counting))
            timed.append((now - each.delay, 1, Proposal(counting[-1], each.depth, is_admitted=False)))
        timed.append((now, 0, replace(each, step=counting[-1], delay=0) if each.delay else each))
    timed.sort(key=lambda entry: entry[:2])
    times = [0, *(time for time, _, _ in timed)]
    return [replace(each, wait=time - before) for before, (time, _, each) in zip(times, timed, strict=False)]
