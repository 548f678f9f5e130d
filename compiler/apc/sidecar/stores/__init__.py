"""Where sessions, approvals and evidence are kept."""

import os
from pathlib import Path

from apc.errors import InvalidInput
from apc.sidecar.stores.base import Store
from apc.sidecar.stores.sqlite import SqliteStore

DEFAULT_STORE = ".apc/state.db"


def open_store(location: str | os.PathLike[str] | None = None, *, create: bool = True) -> Store:
    """The store at `location`, or else at APC_STORE, or else at the default path. `:memory:` keeps nothing."""
    chosen = os.fspath(location or os.environ.get("APC_STORE") or DEFAULT_STORE)
    if "://" in chosen:
        scheme = chosen.partition("://")[0]
        raise InvalidInput(f"{scheme}:// stores are not supported by this release; give the path of a SQLite file")
    return SqliteStore(None if chosen == ":memory:" else Path(chosen), create=create)
