"""Vouchers, which last as long as their session, and labels, which outlast it."""

from collections.abc import Iterable, Iterator

from apc.sidecar.stores.queries.sql import Queries, Table
from apc.sidecar.stores.rows import Label, Voucher

_VOUCHERS = Table("vouchers", Voucher)
_LABELS = Table("labels", Label)
_SAVE_LABEL = _LABELS.upsert("session_id", "record_id", "written_at", key="label, resource")
# An index entry in PostgreSQL has to fit a third of a page.
LONGEST_RESOURCE = 500
# Both databases order text by its bytes, so the names with one prefix are a range.
_BEYOND = "\U0010ffff" * LONGEST_RESOURCE


class ProvenanceReads(Queries):
    def vouchers(self, value_key: str) -> list[Voucher]:
        return self._all(_VOUCHERS, "WHERE value_key = ? ORDER BY action", value_key)

    def vouching_calls(self, session_id: str) -> list[str]:
        query = "SELECT DISTINCT record_id FROM vouchers WHERE session_id = ?"
        return [call_id for (call_id,) in self._execute(query, [session_id])]

    def label(self, resource: str, label: str, *, as_prefix: bool) -> Label | None:
        where = "label = ? AND resource BETWEEN ? AND ? ORDER BY resource LIMIT 1"
        return self._one(_LABELS, f"WHERE {where}", label, resource, resource + _BEYOND * as_prefix)

    def labels(self, prefix: str) -> Iterator[Label]:
        query = f"SELECT {', '.join(_LABELS.names)}, resource, label FROM labels WHERE resource BETWEEN ? AND ?"
        return (Label(*row) for row in self._pages(query, ("resource", "label"), prefix, prefix + _BEYOND))


class ProvenanceWrites(Queries):
    def add_vouchers(self, vouchers: Iterable[Voucher]) -> None:
        """The first to vouch for a value stays on record."""
        for voucher in vouchers:
            self._execute(f"{_VOUCHERS.insert} ON CONFLICT DO NOTHING", _VOUCHERS.values(voucher))

    def remove_vouchers(self, session_id: str, call_id: str) -> None:
        self._execute("DELETE FROM vouchers WHERE session_id = ? AND record_id = ?", [session_id, call_id])

    def save_label(self, label: Label) -> None:
        self._execute(_SAVE_LABEL, _LABELS.values(label))

    def remove_label(self, resource: str, label: str) -> bool:
        return bool(self._execute("DELETE FROM labels WHERE label = ? AND resource = ?", [label, resource]).rowcount)
