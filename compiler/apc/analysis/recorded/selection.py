"""Which recorded sessions a command looks at."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from apc.errors import NotFound, StoreError
from apc.language.canonical import Json
from apc.sidecar.clock import show_time
from apc.sidecar.sessions import principals
from apc.sidecar.stores import open_store
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.migrations import Outdated
from apc.sidecar.stores.rows import Principal


@contextmanager
def reading_only(location: str | None) -> Iterator[Reader]:
    """Not even a migration: the sidecars that run on this store may be of an older release."""
    try:
        store = open_store(location, create=False, migrate=False)
    except Outdated as error:
        raise StoreError(f"this command only reads the store, and {error}") from error
    with closing(store), store.read() as reader:
        yield reader


@dataclass(frozen=True)
class Selection:
    agent: str | None = None
    session: str | None = None
    opened_since: int = 0

    def roots(self, reader: Reader) -> Iterator[Principal]:
        """Newest first. Raises NotFound at once, so that a misspelt name cannot pass for a clean result."""
        if self.agent is not None and not reader.has_run(self.agent):
            raise NotFound(f"no agent called {self.agent} has run on this store")
        roots: Iterable[Principal]
        roots = reader.newest_roots() if self.session is None else principals.chain_of(reader, self.session)[:1]
        recent = itertools.takewhile(self._is_recent, roots)
        return (root for root in recent if self._has_agent(reader, root))

    def _is_recent(self, root: Principal) -> bool:
        return bool(root.terms.get("started_at", self.opened_since) >= self.opened_since)

    def _has_agent(self, reader: Reader, root: Principal) -> bool:
        return self.agent in (None, root.agent) or any(each.agent == self.agent for each in reader.principals(root.id))


def heading(root: Principal) -> Json:
    opened_at = show_time(root.terms.get("started_at", 0))
    return {"id": root.id, "agent": root.agent, "user": root.terms.get("user"), "opened_at": opened_at}
