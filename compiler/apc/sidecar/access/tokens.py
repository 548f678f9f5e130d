"""Bearer tokens. Each has one role, and the store keeps only its hash."""

import json
import secrets
from collections.abc import Sequence

from msgspec.structs import replace

from apc.errors import Conflict, InvalidInput, NotFound
from apc.language.canonical import Json, canonical_json, sha256_hex
from apc.language.vocabulary import HOST, TOKEN_ROLES
from apc.sidecar.clock import show_time
from apc.sidecar.host_input import read_name
from apc.sidecar.records import journal
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Token


def create(
    writer: Writer, role: str, name: object, agents: Sequence[str] = (), *, by: str, now: int
) -> tuple[Token, str]:
    """The token, and its secret, which cannot be had again."""
    if role not in TOKEN_ROLES:
        raise InvalidInput(f"a token's role is one of {', '.join(TOKEN_ROLES)}")
    if agents and role != HOST:
        raise InvalidInput("only a host token can be limited to agents")
    limited = canonical_json(sorted({read_name(agent, "an agent's name") for agent in agents})) if agents else None
    return _issue(writer, role, read_name(name, "the token's name"), limited, None, by=by, now=now)


def rotate(writer: Writer, token_id: str, *, by: str, now: int) -> tuple[Token, str]:
    """A successor that reaches the same sessions. The old token works until it is revoked."""
    old = _find(writer, token_id)
    return _issue(writer, old.role, old.name, old.agents, old.holder, by=by, now=now)


def revoke(writer: Writer, id_or_name: str, *, by: str, now: int) -> tuple[Token, bool]:
    """The token, and False if it was revoked already."""
    journal.hold(writer)
    token = _find(writer, id_or_name)
    if token.revoked_at is not None:
        return token, False
    revoked = replace(token, revoked_at=now)
    writer.save_token(revoked)
    journal.append(writer, "token_revoked", now, {"token": token.id, "name": token.name, "role": token.role, "by": by})
    return revoked, True


def authenticate(reader: Reader, secret: str) -> Token | None:
    # A plain hash is enough, as the secret has 256 random bits, and its timing tells nothing about the secret.
    return reader.live_token(sha256_hex(secret)) if secret.isascii() else None


def permitted_agents(token: Token) -> list[str] | None:
    return None if token.agents is None else list(json.loads(token.agents))


def describe(token: Token) -> Json:
    return {
        "id": token.id,
        "name": token.name,
        "role": token.role,
        "agents": permitted_agents(token),
        "created_at": show_time(token.created_at),
        "revoked_at": None if token.revoked_at is None else show_time(token.revoked_at),
    }


def _issue(
    writer: Writer, role: str, name: str, agents: str | None, holder: str | None, *, by: str, now: int
) -> tuple[Token, str]:
    # The prefix lets a secret scanner find one that has leaked.
    token_id, secret = f"t_{secrets.token_hex(8)}", f"apc_{role}_{secrets.token_hex(32)}"
    token = Token(token_id, sha256_hex(secret), name, role, agents, holder or token_id, now)
    fields = {"token": token.id, "name": name, "role": role, "agents": permitted_agents(token), "holder": token.holder}
    journal.append(writer, "token_created", now, fields | {"by": by})
    writer.save_token(token)
    return token, secret


def _find(reader: Reader, id_or_name: str) -> Token:
    if token := reader.token(id_or_name):
        return token
    named = [token for token in reader.tokens() if token.name == id_or_name and token.revoked_at is None]
    if len(named) > 1:
        raise Conflict(f"{len(named)} live tokens have that name; give one id of {', '.join(t.id for t in named)}")
    if not named:
        # Not quoted, since it may be the secret itself.
        raise NotFound("no token has that id, and no live one that name; see `apc token list`")
    return named[0]
