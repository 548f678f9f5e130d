"""Taking a name from its session, so that the next opening under that name starts a new history."""

from collections.abc import Iterator
from typing import NamedTuple

from apc.errors import NotFound
from apc.sidecar.host_input import read_name, read_optional_text
from apc.sidecar.records import journal
from apc.sidecar.retries import request_key
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader, Writer


class Named(NamedTuple):
    name: str
    agent: str
    session_id: str
    status: str


def release(writer: Writer, name: object, *, host: str | None, by: object, now: int) -> str:
    """Closes the session, unless it is revoked or erased, and gives its id. `host` holds the token that opened it."""
    key = _key_of(read_name(name, "the session's name"), host)
    if (reply := writer.reply(key)) is None:
        raise NotFound(f"no session has the name {name}")
    if any(root.status != "revoked" for root in writer.chain(reply.session_id)):
        principals.change_status(writer, reply.session_id, "close", by=by, now=now)
    writer.remove_reply(reply)
    journal.append(writer, "name_released", now, {"of": reply.session_id, "by": read_optional_text(by, "the operator")})
    return reply.session_id


def release_revoked(writer: Writer, host: str, *, by: object, now: int) -> list[str]:
    """Gives the names under which they were opened. Those that continued them are freed too."""
    revoked = [each.name for each in held(writer, host) if each.status == "revoked"]
    for name in revoked:
        writer.remove_names(release(writer, name, host=host, by=by, now=now))
    return revoked


def held(reader: Reader, host: str | None = None) -> Iterator[Named]:
    """The names that this host or else local gates gave, newest first. An erased session keeps only its name's hash."""
    for root in reader.newest_roots():
        opening = reader.record_at(root.id, 1)
        name = opening.fields.get("name") if opening else None
        if name and (reply := reader.reply(_key_of(name, host))) and reply.session_id == root.id:
            yield Named(name, root.agent, root.id, root.status)


def _key_of(name: str, host: str | None) -> str:
    return request_key(f"named by {host}", name)
