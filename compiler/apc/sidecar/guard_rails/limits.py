"""The counters behind `limits`. Everything is in millionths, so that calls and amounts share one table."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from apc.language.canonical import Json, canonical_json, sha256_hex
from apc.language.paths import Path
from apc.language.text import fold_case
from apc.language.units import LARGEST_AMOUNT, MILLION, UNBOUNDED, to_millionths
from apc.protocol.description import Limit
from apc.protocol.questions import Counter
from apc.protocol.verdicts import Counted
from apc.sidecar.extract.arguments import Call
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer

UNREADABLE = -1


@dataclass(frozen=True)
class Tally:
    """One limit, as one call meets it."""

    limit: Limit
    counters: Sequence[str]
    amount: int
    resources: Sequence[str]
    # Of the session, where the counts go with it.
    session_id: str | None
    now: int

    @classmethod
    def of(cls, limit: Limit, call: Call, snapshot: Snapshot) -> Self:
        holders = {
            "session": [snapshot.session_id],
            "agent": list(limit.agents),
            # Sessions without a user share one count.
            "user": [_loosely(snapshot.user or "")],
            "resource": sorted(set(map(_loosely, call.resources))),
        }[limit.per]
        return cls(
            limit,
            [counter_name(limit.counter, holder) for holder in holders],
            amount_in(call.args, limit.sum) if limit.sum else MILLION,
            list(map(counter_name, call.resources)) if limit.distinct else (),
            snapshot.session_id if limit.per == "session" else None,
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

    def count(self, writer: Writer, counted: Counted) -> None:
        """`counted` is what OPA says to add."""
        for counter in self.counters:
            if self.limit.distinct:
                items = [self.resources[index] for index in counted.resources]
                writer.add_items(counter, items, self.now, self.session_id)
            elif counted.amount:
                writer.add_to_total(counter, counted.amount, self.now, self.session_id)


def counter_name(*parts: str) -> str:
    return sha256_hex(canonical_json(parts))[:32]


def _loosely(name: str) -> str:
    """Spellings that a back end might take for one name share a count."""
    plain = unicodedata.normalize("NFKC", name)
    return fold_case("".join(char for char in plain if char.isprintable() and not char.isspace()))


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
