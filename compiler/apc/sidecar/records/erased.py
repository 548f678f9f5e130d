"""What a host is told of a session that retention has erased. Its conversation may still hold all that it read."""

from apc.errors import Conflict

WHAT_HAPPENED = "was erased by `apc audit prune`, and cannot go on without its history. Start a new conversation"


class Erased(Conflict):
    """The name or the request id belongs to an erased session, and never opens another."""

    def __init__(self, subject: str = "the session that this request_id opened") -> None:
        super().__init__(f"{subject} {WHAT_HAPPENED}, and do not use this session's name or request_id for it")
