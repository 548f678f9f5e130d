"""Answering OPA's look-ups of records, within bounds that keep its input small."""

import json
from collections.abc import Mapping

from apc.language.canonical import Json
from apc.protocol.questions import Answer, Found
from apc.protocol.verdicts import Wanted
from apc.sidecar.flows.record_keys import RecordKeys, joined
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.queries.memories import WHOLE
from apc.sidecar.stores.rows import Memory

# For one decision.
MOST_LOOK_UPS = 2000
MOST_CHARACTERS = 1_000_000
MOST_IN_A_LOOP = 1000

_PAST_A_LIMIT = Answer((), 0, is_complete=False)


class Recalled:
    """The records that one decision has read."""

    def __init__(self, snapshot: Snapshot, keys: RecordKeys) -> None:
        self._keys, self._keepers = keys, [hop.id for hop in snapshot.chain]
        self.answers: dict[str, Answer] = {}
        self._shown: list[Json] = []
        self._room = MOST_CHARACTERS

    def answer(self, wanted: Mapping[str, Wanted], reader: Reader) -> None:
        if len(self.answers) + len(wanted) > MOST_LOOK_UPS:
            self.answers |= dict.fromkeys(wanted, _PAST_A_LIMIT)
            return
        for name, each in wanted.items():
            memories, count = self._one(each, reader) if each.operator == "record" else self._all(each, reader)
            self._room -= (size := sum(len(memory.content or "") for memory in memories))
            if count is None or (size and self._room < 0) or any(memory.content is None for memory in memories):
                memories, self.answers[name] = [], _PAST_A_LIMIT
            else:
                found = [Found(json.loads(str(memory.content)), memory.at) for memory in memories]
                self.answers[name] = Answer(found, count, is_complete=True)
            self._show(each, self.answers[name], memories)

    def to_payload(self) -> Json:
        return {"records": self._shown} if self._shown else {}

    def _one(self, wanted: Wanted, reader: Reader) -> tuple[list[Memory], int | None]:
        """A key of another type than the kind's is simply not found."""
        key = joined([self._keys.of_part(part, of_any_type=True) for part in wanted.key])
        if wanted.is_event:
            found = [reader.event(self._keys.session_id, wanted.stored_as, key.exact) if key else None]
        else:
            found = [self._memory(wanted, each, reader) for each in (WHOLE, *([key.exact] if key else []))]
        newest = sorted(filter(None, found), key=lambda memory: memory.position)[-1:]
        return newest, len(newest)

    def _all(self, wanted: Wanted, reader: Reader) -> tuple[list[Memory], int | None]:
        where = self._keys.session_id, wanted.stored_as, self._keepers
        count, size = reader.size_of_kind(*where)
        if self._memory(wanted, WHOLE, reader):
            return [], None
        if wanted.operator == "count_records":
            return [], count
        return (reader.memories(*where), count) if count <= MOST_IN_A_LOOP and size <= self._room else ([], None)

    def _memory(self, wanted: Wanted, key: str, reader: Reader) -> Memory | None:
        return reader.memory(self._keys.session_id, wanted.stored_as, self._keepers, key)

    def _show(self, wanted: Wanted, answer: Answer, memories: list[Memory]) -> None:
        found = [{"value": f.value, "at": f.at, "call": m.call_id} for f, m in zip(answer.found, memories, strict=True)]
        about = {"operator": wanted.operator, "kind": wanted.kind, "key": wanted.key}
        self._shown.append(about | {"found": found, "count": answer.count, "is_complete": answer.is_complete})
