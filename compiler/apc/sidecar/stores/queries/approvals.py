"""Approval requests, and which of them a webhook has yet to announce."""

from collections.abc import Iterator, Sequence

from apc.sidecar.stores.queries.sql import PAGE, Queries, Table, is_id
from apc.sidecar.stores.rows import Approval

_MOST_GRANTS = 32
_APPROVALS = Table("approvals", Approval)
_SAVE_APPROVAL = _APPROVALS.upsert("status", "reviewer", "reviewed_at", "ttl", "terms", "signers", "uses")
_OLDEST_FIRST = "ORDER BY requested_at, id"
_WAITING = "status = 'pending' AND ((admits_at = 0 AND requested_at > ?) OR admits_at > ?)"


class ApprovalReads(Queries):
    def approval(self, approval_id: str) -> Approval | None:
        if not is_id(approval_id):
            return None
        self._hold("SELECT session_id FROM approvals WHERE id = ?", approval_id)
        return self._one(_APPROVALS, "WHERE id = ?", approval_id)

    def approvals(self, *statuses: str) -> Iterator[Approval]:
        """Those stored with one of these statuses, or all; oldest first."""
        where = f"status IN ({', '.join('?' * len(statuses))})" if statuses else "TRUE"
        query = f"SELECT {', '.join(_APPROVALS.names)}, requested_at, id FROM approvals WHERE {where}"
        return (Approval(*row) for row in self._pages(query, ("requested_at", "id"), *statuses))

    def waiting_approvals(self, *, requested_after: int, now: int) -> list[Approval]:
        """Those that still wait for a reviewer, or for their countdown."""
        return self._all(_APPROVALS, f"WHERE {_WAITING} {_OLDEST_FIRST}", requested_after, now)

    def waiting_count(self, session_id: str | None, *, requested_after: int, now: int) -> int:
        """In one session, or with None in all."""
        own, given = ("", []) if session_id is None else ("session_id = ? AND", [session_id])
        query = f"SELECT count(*) FROM approvals WHERE {own} {_WAITING}"
        return int(self._execute(query, [*given, requested_after, now]).fetchone()[0])

    def no_longer_waiting(self, ids: Sequence[str], *, requested_after: int, now: int) -> Iterator[Approval]:
        for start in range(0, len(ids), PAGE):
            page = ids[start : start + PAGE]
            where = f"id IN ({', '.join('?' * len(page))}) AND NOT ({_WAITING})"
            yield from self._all(_APPROVALS, f"WHERE {where}", *page, requested_after, now)

    def open_approvals(self, session_id: str) -> list[Approval]:
        return self._all(
            _APPROVALS, "WHERE session_id = ? AND status IN ('pending', 'approved', 'granted')", session_id
        )

    def approvals_for_call(self, session_id: str, call_key: str) -> list[Approval]:
        """Those that still bear on it. A principal has at most one that is pending or approved."""
        where = "session_id = ? AND call_key = ? AND status IN ('pending', 'approved', 'rejected')"
        return self._all(_APPROVALS, f"WHERE {where}", session_id, call_key)

    def rejections(self, session_id: str, tool_key: str) -> list[Approval]:
        return self._all(
            _APPROVALS, "WHERE session_id = ? AND tool_key = ? AND status = 'rejected'", session_id, tool_key
        )

    def grants(self, principal_id: str, now: int) -> list[Approval]:
        """The newest, for OPA to judge. Its input is bounded, so those that have run out go last."""
        order = f"ORDER BY reviewed_at + ttl <= ?, reviewed_at DESC LIMIT {_MOST_GRANTS}"
        return self._all(_APPROVALS, f"WHERE principal_id = ? AND status = 'granted' {order}", principal_id, now)

    def due_announcement(self, now: int) -> tuple[str, int] | None:
        """A request's id, and how often it has been tried."""
        query = "SELECT id, announce_tries FROM approvals WHERE status = 'pending' AND announce_at <= ?"
        row = self._execute(f"{query} ORDER BY announce_at, requested_at LIMIT 1", [now]).fetchone()
        return (row[0], row[1]) if row else None


class ApprovalWrites(Queries):
    def save_approval(self, approval: Approval) -> None:
        self._execute(_SAVE_APPROVAL, _APPROVALS.values(approval))

    def claim_announcement(self, approval_id: str, tries: int, *, again_at: int) -> bool:
        """False if another replica got there first."""
        query = "UPDATE approvals SET announce_at = ?, announce_tries = ? WHERE id = ? AND announce_tries = ?"
        return bool(self._execute(query, [again_at, tries + 1, approval_id, tries]).rowcount)

    def end_announcement(self, approval_id: str) -> None:
        self._execute("UPDATE approvals SET announce_at = NULL WHERE id = ?", [approval_id])
