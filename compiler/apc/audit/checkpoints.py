"""A signed head of the whole store, small enough to keep anywhere."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from apc.errors import Conflict, InvalidInput, StoreError
from apc.language.canonical import Json, canonical_json
from apc.sidecar.access.keys import Key
from apc.sidecar.clock import show_time
from apc.sidecar.records import journal
from apc.sidecar.stores.base import Store
from apc.sidecar.stores.rows import JOURNAL

_HEADS_PER_RECORD = 200
_FORMAT = {"apc_checkpoint": 1}


@dataclass(frozen=True)
class Checkpoint:
    """One record of the journal, which by then vouches for the head of every session."""

    at: str
    position: int
    hash: str
    signature: str = ""

    def to_json(self) -> Json:
        return _FORMAT | asdict(self)

    @property
    def signed_text(self) -> str:
        return canonical_json([self.at, self.position, self.hash])


def take(store: Store, key: Key, *, by: str, now: int) -> Checkpoint:
    with store.read() as reader:
        try:
            anchored = {session_id: last for session_id, _, last in journal.anchors(reader.records(JOURNAL))}
        except (LookupError, TypeError, ValueError) as error:
            raise StoreError("the journal is damaged; run `apc audit verify`") from error
        moved = [head for head in reader.heads() if head.head != anchored.get(head.id) and head.erased_by is None]
    for start in range(0, len(moved), _HEADS_PER_RECORD):
        with store.write() as writer:
            journal.anchor(writer, moved[start : start + _HEADS_PER_RECORD], now)
    with store.write() as writer:
        record = journal.append(writer, "checkpoint", now, {"by": by})
    unsigned = Checkpoint(show_time(now), record.position, record.hash)
    return replace(unsigned, signature=key.sign("checkpoint", unsigned.signed_text))


def read(path: Path, key: Key) -> Checkpoint:
    """Raises InvalidInput for a file that is no checkpoint, and Conflict for one that this key did not sign."""
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("apc_checkpoint") != _FORMAT["apc_checkpoint"]:
            raise InvalidInput(f"{path} is a checkpoint from a newer release of apc")
        checkpoint = Checkpoint(**fields)
        genuine = key.verifies("checkpoint", checkpoint.signed_text, checkpoint.signature)
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InvalidInput(f"{path} is not what `apc audit checkpoint` writes") from None
    if not genuine:
        raise Conflict(f"the checkpoint {path} was edited, or signed with another key")
    return checkpoint
