"""The stored counts that bear on one call: of limits, of lifetime spend, and of denials for style."""

from collections.abc import Callable, Mapping

from apc.language.canonical import Json
from apc.language.units import MILLION, UNBOUNDED
from apc.protocol.description import GuardRails
from apc.protocol.questions import Counter, Counts, Spend
from apc.protocol.verdicts import Allow, Deny, Headroom, Verdict
from apc.sidecar.extract.arguments import Call
from apc.sidecar.guard_rails import spend
from apc.sidecar.guard_rails.limits import Refund, Tally, counter_name
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer

_NO_HEADROOM = Headroom({}, {})


class CallCounts:
    def __init__(self, described: GuardRails, call: Call, snapshot: Snapshot) -> None:
        self._tool, self._snapshot = call.tool, snapshot
        self._limits = {limit.key: Tally.of(limit, call, snapshot) for limit in described.limits.get(call.tool, ())}
        self._agents = described.lifetime
        self._styles = described.style if call.texts or call.problem else ()
        self.tallies: Mapping[str, Counts] = {}
        self.spent: Mapping[str, Spend] = {}
        self.style_denials: Mapping[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._limits or self._agents or self._styles)

    def look_up(self, reader: Reader) -> None:
        self.tallies = {key: Counts(tally.amount, tally.read(reader)) for key, tally in self._limits.items()}
        self.spent = spend.to_input(reader, self._agents)
        # A stored session may have one count for all policies.
        shared = reader.total(self._style_counter(), None) if self._styles else 0
        self.style_denials = {
            policy: (shared + reader.total(self._style_counter(policy), None)) // MILLION for policy in self._styles
        }

    def bear_out(self, verdict: Verdict, writer: Writer) -> bool:
        """Other sessions share these counts, and may have added to them. From here the transaction holds them."""
        if isinstance(verdict, Deny) and verdict.pause:
            return self._spend_is_within(dict.fromkeys(self.spent, UNBOUNDED), writer, may_be_paused=True)
        # A refusal adds to no count, so it need not wait for one to stand still.
        if not (self and isinstance(verdict, Allow)):
            return True
        headroom = verdict.next.headroom or _NO_HEADROOM
        # Counts of the session itself cannot change without raising its version.
        shared = {key: tally for key, tally in self._limits.items() if not tally.session_id and _binds(key, verdict)}
        writer.hold_counters(counter for tally in shared.values() for counter in tally.counters)
        return all(
            _has_grown_within(headroom.tallies.get(key, 0), before, now)
            for key, tally in shared.items()
            for before, now in zip(self.tallies[key].counters, tally.read(writer), strict=True)
        ) and self._spend_is_within(headroom.spent, writer, may_be_paused=False)

    def to_evidence(self, verdict: Verdict) -> Json:
        """What each limit that had a finding stood at."""
        keys = {finding.detail["limit"] for finding in verdict.reasons if finding.code == "limit"}
        used = {key: max((each.used for each in self.tallies[key].counters), default=0) for key in keys}
        return {"used": used} if used else {}

    def commit(self, writer: Writer, verdict: Verdict, hidden: Callable[[str], str]) -> Json:
        """Gives what the evidence must keep. `hidden` takes forbidden content out of a counter's name."""
        refunds: list[Refund] = []
        if isinstance(verdict, Allow) and verdict.call:
            for key, counted in (verdict.next.counted or {}).items():
                tally = self._limits[key]
                sharing = (each.limit for each in self._limits.values() if each.limit.counter == tally.limit.counter)
                refunds += tally.count(writer, counted, {limit.window for limit in sharing}, hidden)
            spend.add(writer, self._agents, verdict.call.cost)
        elif isinstance(verdict, Deny):
            for agent, below in sorted(verdict.pause.items()):
                spend.pause(writer, agent, below)
            for policy in verdict.style_denied_by:
                writer.add_to_total(self._style_counter(policy), MILLION, self._snapshot.now, self._snapshot.session_id)
                writer.touch(self._snapshot.session_id)
        return {"refunds": refunds} if refunds else {}

    def _spend_is_within(self, headroom: Mapping[str, int], writer: Writer, *, may_be_paused: bool) -> bool:
        """An operator's change always calls for a new decision."""
        return all(
            0 <= now.spent - before.spent <= headroom.get(agent, 0)
            and now.allowance == before.allowance
            and (now.paused_below >= before.paused_below if may_be_paused else now.paused_below == before.paused_below)
            for (agent, before), now in zip(
                self.spent.items(), spend.to_input(writer, self._agents).values(), strict=True
            )
        )

    def _style_counter(self, *policy: str) -> str:
        return counter_name("style", self._snapshot.session_id, self._tool, *policy)


def _binds(key: str, admission: Allow) -> bool:
    """The limits of a tool's other cases were looked up too."""
    following = admission.next
    return key in following.headroom.tallies if following.headroom else bool(following.counted)


def _has_grown_within(headroom: int, before: Counter, now: Counter) -> bool:
    return 0 <= now.used - before.used <= headroom and set(now.new) <= set(before.new)
