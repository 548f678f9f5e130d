"""The counts behind limits, and each agent's spend."""

from collections.abc import Iterable, Iterator, Sequence

from apc.sidecar.stores.queries.sql import Queries, Table
from apc.sidecar.stores.rows import NamedCounter, Spend

_SPENDS = Table("spends", Spend)
_SAVE_SPEND = _SPENDS.upsert("spent", "allowance", "paused_below")
_COUNTERS = Table("counters", NamedCounter)
_NAME_COUNTER = (
    f"{_COUNTERS.upsert('title', 'terms')} WHERE (counters.title, counters.terms) <> (excluded.title, excluded.terms)"
)
_EVER = -(2**62)


class CounterReads(Queries):
    def total(self, counter: str, since: int | None) -> int:
        """What was added after `since`. Totals run on, so this takes two look-ups however many rows it spans."""
        return self._latest(counter)[1] - (0 if since is None else self._latest(counter, until=since)[1])

    def item_count(self, counter: str, since: int | None) -> int:
        query = "SELECT count(*) FROM items WHERE counter = ? AND at > ?"
        return int(self._execute(query, [counter, _EVER if since is None else since]).fetchone()[0])

    def counted_items(self, counter: str, among: Sequence[str], since: int | None) -> set[str]:
        query = f"SELECT item FROM items WHERE counter = ? AND at > ? AND item IN ({', '.join('?' * len(among))})"
        rows = self._execute(query, [counter, _EVER if since is None else since, *among]) if among else ()
        return {item for (item,) in rows}

    def counter(self, counter: str) -> NamedCounter | None:
        return self._one(_COUNTERS, "WHERE id = ?", counter)

    def counters(self, session_id: str | None) -> Iterator[NamedCounter]:
        """Those of one session, or with None those that span sessions."""
        own, given = ("IS NULL", []) if session_id is None else ("= ?", [session_id])
        query = f"SELECT {', '.join(_COUNTERS.names)}, id FROM counters WHERE session_id {own}"
        return (NamedCounter(*row) for row in self._pages(query, ("id",), *given))

    def spend(self, agent: str) -> Spend:
        if "\0" in agent:
            return Spend(agent)
        self._hold_counter(f"spend of {agent}")
        return self._one(_SPENDS, "WHERE agent = ?", agent) or Spend(agent)

    def spends(self) -> list[Spend]:
        return self._all(_SPENDS, "ORDER BY agent")

    def _latest(self, counter: str, until: int = -_EVER) -> tuple[int, int]:
        query = "SELECT at, total FROM totals WHERE counter = ? AND at <= ? ORDER BY at DESC LIMIT 1"
        at, total = self._execute(query, [counter, until]).fetchone() or (_EVER, 0)
        return at, total


class CounterWrites(CounterReads):
    def hold_counters(self, counters: Iterable[str]) -> None:
        for counter in sorted(set(counters)):
            self._hold_counter(counter)

    def add_to_total(self, counter: str, amount: int, at: int, session_id: str | None) -> int:
        """Gives its date. If the clock has gone back, that is the latest, so that it cannot leave the window early."""
        latest, total = self._latest(counter)
        self._execute(
            "INSERT INTO totals (counter, at, total, session_id) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (counter, at) DO UPDATE SET total = excluded.total",
            [counter, max(at, latest), total + amount, session_id],
        )
        return max(at, latest)

    def take_off_total(self, counter: str, amount: int, at: int) -> None:
        """Totals run on, so every later one falls too."""
        self._execute("UPDATE totals SET total = total - ? WHERE counter = ? AND at >= ?", [amount, counter, at])

    def add_items(self, counter: str, items: Iterable[str], at: int, session_id: str | None) -> None:
        for item in items:
            self._execute(
                "INSERT INTO items (counter, item, at, session_id) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (counter, item) DO UPDATE SET uses = items.uses + 1, "
                "at = CASE WHEN excluded.at > items.at THEN excluded.at ELSE items.at END",
                [counter, item, at, session_id],
            )

    def take_off_items(self, counter: str, items: Iterable[str]) -> None:
        """An item stays while another call has counted it too."""
        for item in items:
            self._execute("UPDATE items SET uses = uses - 1 WHERE counter = ? AND item = ?", [counter, item])
            self._execute("DELETE FROM items WHERE counter = ? AND item = ? AND uses <= 0", [counter, item])

    def name_counter(self, counter: NamedCounter) -> None:
        self._execute(_NAME_COUNTER, _COUNTERS.values(counter))

    def clear_counter(self, counter: str) -> None:
        for table in ("totals", "items"):
            self._execute(f"DELETE FROM {table} WHERE counter = ?", [counter])
        self._execute("UPDATE counters SET resets = resets + 1 WHERE id = ?", [counter])

    def resets_of(self, counter: str) -> int:
        found = self._execute("SELECT resets FROM counters WHERE id = ?", [counter]).fetchone()
        return int(found[0]) if found else 0

    def save_spend(self, spend: Spend) -> None:
        self._execute(_SAVE_SPEND, _SPENDS.values(spend))
