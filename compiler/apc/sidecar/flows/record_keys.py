"""The keys of records. They are kept as keyed hashes, since they may be a call's arguments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from apc.language.canonical import canonical_json, sha256_hex
from apc.language.paths import Path, value_at
from apc.language.text import loosely
from apc.sidecar.access.keys import Key


class Hashes(NamedTuple):
    exact: str
    # Shared by keys that differ only in letter case, spaces or Unicode form, or as 7 and "7" do.
    loose: str


class RecordKeys(NamedTuple):
    key: Key
    session_id: str

    def of_part(self, value: Any, *, of_any_type: bool) -> Hashes | None:
        """None if it cannot be a key."""
        value = _plain(value)
        if value is None or not (of_any_type or type(value) in (str, int)):
            return None
        exact = canonical_json(value)
        loose = loosely(value if isinstance(value, str) else exact)
        return Hashes(*(self.key.sign("record", canonical_json([self.session_id, each])) for each in (exact, loose)))

    def in_value(self, value: Any, path: Path, *, of_any_type: bool) -> Hashes | None:
        return self.of_part(value_at(value, *path), of_any_type=of_any_type)


def joined(parts: Sequence[Hashes | None]) -> Hashes | None:
    """The key that has these parts."""
    known = [each for each in parts if each]
    return (
        Hashes(*(sha256_hex(" ".join(p[end] for p in known)) for end in (0, 1))) if len(known) == len(parts) else None
    )


def _plain(value: Any) -> Any:
    """20.0 is 20."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
