"""What a host is told of a session that retention has erased. Its conversation may still hold all that it read."""

from collections.abc import Iterator
from contextlib import contextmanager

from apc.errors import Conflict, NotFound
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.queries.sql import is_id

WHAT_HAPPENED = "was erased by `apc audit prune`, and cannot go on without its history. Start a new conversation"


class Erased(Conflict):
    """The name or the request id belongs to an erased session, and never opens another."""

    def __init__(self, subject: str = "the session that this request_id opened") -> None:
        super().__init__(f"{subject} {WHAT_HAPPENED}, and do not use this session's name or request_id for it")


@contextmanager
def explained(reader: Reader, session_id: str) -> Iterator[None]:
    """Says why a session is not found, if it was erased."""
    try:
        yield
    except NotFound:
        if is_id(session_id) and (head := reader.find_head(session_id)) and head.erased_by:
            raise NotFound(f"the session {session_id} {WHAT_HAPPENED}") from None
        raise
