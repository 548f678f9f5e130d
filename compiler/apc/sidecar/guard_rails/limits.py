"""The counters behind `limits`. Everything is in millionths, so that calls and amounts share one table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from msgspec import Struct

from apc.language.canonical import Json, canonical_json, sha256_hex
from apc.language.paths import Path
from apc.language.text import fold_case, loosely, printable, shortened
from apc.language.units import LARGEST_AMOUNT, MILLION, UNBOUNDED, to_millionths
from apc.protocol.description import Limit
from apc.protocol.questions import Counter
from apc.protocol.verdicts import Counted
from apc.sidecar.extract.arguments import Call
from apc.sidecar.guard_rails import expiry
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import NamedCounter

UNREADABLE = -1
_LONGEST_NAME = 500


class Refund(Struct, frozen=True):
    """What comes off one counter if the call is reported as failed."""

    counter: str
    resets: int
    at: int
    amount: int
    items: Sequence[str]
    # When the call leaves the count's longest window. Later, its rows may be gone and another call's in their place.
    until: int | None = None


@dataclass(frozen=True)
class Tally:
    """One limit, as one call meets it."""

    limit: Limit
    # Each with whose it is, in words.
    counters: Mapping[str, str]
    amount: int
    resources: Sequence[str]
    # Of the session, where the counts go with it.
    session_id: str | None
    now: int

    @classmethod
    def of(cls, limit: Limit, call: Call, snapshot: Snapshot) -> Self:
        return cls(
            limit,
            {counter_name(limit.counter, *holder): holder[-1] for holder in _holders(limit, call, snapshot)},
            amount_in(call.args, limit.sum) if limit.sum else MILLION,
            list(map(counter_name, call.resources)) if limit.distinct else (),
            snapshot.session_id if limit.per.startswith("session") else None,
            snapshot.now,
        )

    def read(self, reader: Reader) -> list[Counter]:
        since = self.now - self.limit.window if self.limit.window else None
        if not self.limit.distinct:
            return [Counter(min(reader.total(counter, since), UNBOUNDED), ()) for counter in self.counters]
        readings = []
        for counter in self.counters:
            known = reader.counted_items(counter, self.resources, since)
            new = [index for index, item in enumerate(self.resources) if item not in known]
            readings.append(Counter(reader.item_count(counter, since) * MILLION, new))
        return readings

    def count(
        self, writer: Writer, counted: Counted, windows: Set[int | None], hidden: Callable[[str], str]
    ) -> Iterator[Refund]:
        """`counted` is what OPA says to add. `windows` are those of all the limits that share the counters."""
        longest = max(filter(None, windows)) if all(windows) else None
        limit, items = self.limit, [self.resources[index] for index in counted.resources]
        most = None if limit.max_by else limit.max
        terms = {"per": limit.per, "max": most, "window": limit.window, "is_distinct": bool(limit.distinct)}
        for counter, holder in self.counters.items() if items or (counted.amount and not limit.distinct) else ():
            at = self.now
            if limit.distinct:
                writer.add_items(counter, items, at, self.session_id)
                for window in windows:
                    writer.note_item_count(counter, window, at, self.session_id)
            else:
                at = writer.add_to_total(counter, counted.amount, at, self.session_id)
            title, whose = (shortened(printable(text), _LONGEST_NAME) for text in (limit.title, hidden(holder)))
            named = NamedCounter(counter, title, whose, canonical_json(terms), self.session_id, longest)
            window = expiry.note_use(writer, named, self.now).longest_window
            if limit.except_failed:
                amount = 0 if limit.distinct else counted.amount
                yield Refund(counter, writer.resets_of(counter), at, amount, items, window and at + window)


def _holders(limit: Limit, call: Call, snapshot: Snapshot) -> Iterable[tuple[str, ...]]:
    match limit.per:
        case "session":
            return [(snapshot.session_id,)]
        case "agent":
            return zip(limit.agents)
        case "user":
            # Sessions without a user share one count.
            return [(loosely(snapshot.user or ""),)]
        case "resource":
            return zip(sorted(set(map(loosely, call.resources))))
        case "session and resource":
            return [(snapshot.session_id, resource) for resource in sorted(set(map(loosely, call.resources)))]


def take_back(writer: Writer, refunds: Sequence[Refund], now: int) -> None:
    """A count that an operator has cleared since no longer has the call in it."""
    refunds = [each for each in refunds if each.until is None or now < each.until]
    writer.hold_counters(each.counter for each in refunds)
    for each in (each for each in refunds if writer.resets_of(each.counter) == each.resets):
        writer.take_off_total(each.counter, each.amount, each.at)
        writer.take_off_items(each.counter, each.items)


def counter_name(*parts: str) -> str:
    return sha256_hex(canonical_json(parts))[:32]


def amount_in(args: Json, path: Path) -> int:
    """Rounded up. Anything above the largest maximum counts as just above it."""
    amounts = list(_numbers(args, path))
    if not amounts or not all(type(amount) in (int, float) and amount >= 0 for amount in amounts):
        return UNREADABLE
    return min(sum(to_millionths(Decimal(repr(amount))) for amount in amounts), LARGEST_AMOUNT * MILLION + 1)


def _numbers(value: Any, path: Path) -> Iterator[Any]:
    """None stands for one that is missing, or that the tool might take from a twin in another letter case."""
    if not path:
        yield value
    elif path[0] is None:
        yield from (n for item in value for n in _numbers(item, path[1:])) if isinstance(value, list) else [None]
    elif isinstance(value, dict) and [key for key in value if fold_case(key) == fold_case(path[0])] == [path[0]]:
        yield from _numbers(value[path[0]], path[1:])
    else:
        yield None
