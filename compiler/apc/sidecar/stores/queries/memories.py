"""What a session keeps of results and of the user's later turns."""

import json
from collections.abc import Collection, Sequence

from apc.sidecar.stores.queries.sql import PAGE, Queries, Table
from apc.sidecar.stores.rows import Memory

# As a key, it stands for a whole kind.
WHOLE = ""

_MEMORIES = Table("memories", Memory)
_ROW = f"({', '.join('?' * len(_MEMORIES.names))})"
_NEWEST_WINS = (
    "ON CONFLICT (session_id, kind, exact_key, keeper) DO UPDATE SET position = excluded.position, at = excluded.at, "
    "call_id = excluded.call_id, content = excluded.content WHERE excluded.position >= memories.position"
)


def _seen_by(keepers: Collection[str]) -> str:
    return f"WHERE session_id = ? AND kind = ? AND keeper IN ({', '.join('?' * len(keepers))})"


class MemoryReads(Queries):
    def memory(self, session_id: str, kind: str, keepers: Sequence[str], exact_key: str) -> Memory | None:
        """The newest under this key."""
        found = self._all(_MEMORIES, f"{_seen_by(keepers)} AND exact_key = ?", session_id, kind, *keepers, exact_key)
        return max(found, key=lambda each: each.position, default=None)

    def event(self, session_id: str, kind: str, key: str) -> Memory | None:
        """The newest. Each has an exact key of its own, and the shared one as its loose key."""
        newest = "WHERE session_id = ? AND kind = ? AND loose_key = ? ORDER BY position DESC LIMIT 1"
        return next(iter(self._all(_MEMORIES, newest, session_id, kind, key)), None)

    def memories(self, session_id: str, kind: str, keepers: Sequence[str]) -> list[Memory]:
        found = self._all(_MEMORIES, f"{_seen_by(keepers)} ORDER BY position, exact_key", session_id, kind, *keepers)
        return sorted({each.exact_key: each for each in found}.values(), key=lambda each: each.position)

    def size_of_kind(self, session_id: str, kind: str, keepers: Sequence[str]) -> tuple[int, int]:
        """In keys, and in characters."""
        query = f"SELECT count(DISTINCT exact_key), coalesce(sum(length(content)), 0) FROM memories {_seen_by(keepers)}"
        keys, size = self._execute(query, [session_id, kind, *keepers]).fetchone()
        return int(keys), int(size)

    def kinds_kept(self, session_id: str) -> list[str]:
        return [
            kind for (kind,) in self._execute("SELECT DISTINCT kind FROM memories WHERE session_id = ?", [session_id])
        ]

    def forgotten_since(self, session_id: str, kind: str, position: int) -> set[str]:
        query = "SELECT loose_key FROM forgotten WHERE session_id = ? AND kind = ? AND position > ?"
        return {key for (key,) in self._execute(query, [session_id, kind, position])}

    def has_failed(self, session_id: str, call_id: str) -> bool:
        query = "SELECT 1 FROM failures WHERE session_id = ? AND call_id = ?"
        return self._execute(query, [session_id, call_id]).fetchone() is not None

    def turns(self, session_id: str) -> list[str]:
        query = "SELECT content FROM turns WHERE session_id = ? ORDER BY position"
        return [json.loads(content) for (content,) in self._execute(query, [session_id])]


class MemoryWrites(Queries):
    def remember(self, memories: Sequence[Memory]) -> None:
        """No two may have one key."""
        for start in range(0, len(memories), PAGE):
            page = memories[start : start + PAGE]
            values = [value for memory in page for value in _MEMORIES.values(memory)]
            self._execute(f"{_MEMORIES.insert}{f', {_ROW}' * (len(page) - 1)} {_NEWEST_WINS}", values)

    def forget(self, session_id: str, kind: str, loose_key: str, position: int) -> None:
        """It leaves a mark, so that the late result of an earlier call cannot bring the record back."""
        by_key, key = ("", []) if loose_key == WHOLE else ("AND loose_key = ?", [loose_key])
        for table in ("memories", "forgotten"):
            self._execute(f"DELETE FROM {table} WHERE session_id = ? AND kind = ? {by_key}", [session_id, kind, *key])
        query = "INSERT INTO forgotten (session_id, kind, loose_key, position) VALUES (?, ?, ?, ?)"
        self._execute(query, [session_id, kind, loose_key, position])

    def use_up(self, event: Memory, position: int) -> None:
        where = [event.session_id, event.kind, event.exact_key]
        self._execute("DELETE FROM memories WHERE session_id = ? AND kind = ? AND exact_key = ?", where)
        self.forget(event.session_id, event.kind, event.exact_key, position)

    def add_failure(self, session_id: str, call_id: str) -> None:
        self._execute("INSERT INTO failures (session_id, call_id) VALUES (?, ?)", [session_id, call_id])

    def forget_call(self, session_id: str, call_id: str) -> None:
        self._execute("DELETE FROM memories WHERE session_id = ? AND call_id = ?", [session_id, call_id])

    def add_turn(self, session_id: str, position: int, text: str, *, keep: int) -> None:
        """As JSON, since PostgreSQL takes no NUL."""
        query = "INSERT INTO turns (session_id, position, content) VALUES (?, ?, ?)"
        self._execute(query, [session_id, position, json.dumps(text)])
        newest = "SELECT position FROM turns WHERE session_id = ? ORDER BY position DESC LIMIT ?"
        query = f"DELETE FROM turns WHERE session_id = ? AND position NOT IN ({newest})"
        self._execute(query, [session_id, session_id, keep])
