"""What was fixed when a principal started, signed so that nobody can widen it later."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from apc.language.canonical import canonical_json
from apc.sidecar.keys import Key
from apc.sidecar.stores.rows import Principal


def new_principal(key: Key, terms: Mapping[str, Any], parent: Principal | None = None) -> Principal:
    """The id is random, so it says nothing of the parent's, and it is the envelope's nonce."""
    principal_id = f"s_{secrets.token_hex(16)}"
    envelope = canonical_json({**terms, "id": principal_id})
    return Principal(
        id=principal_id,
        session_id=parent.session_id if parent else principal_id,
        parent_id=parent.id if parent else None,
        envelope=envelope,
        signature=key.sign("envelope", _signed_text(envelope, parent)),
    )


def verifies(key: Key, chain: Sequence[Principal]) -> bool:
    """Each signature covers the one above it, so no hop can be dropped or moved to another session."""
    return all(
        key.verifies("envelope", _signed_text(principal.envelope, parent), principal.signature)
        and principal.terms["id"] == principal.id
        and principal.session_id == chain[0].id
        for parent, principal in zip([None, *chain], chain, strict=False)
    )


def _signed_text(envelope: str, parent: Principal | None) -> str:
    return f"{parent.signature if parent else 'root'}\n{envelope}"
