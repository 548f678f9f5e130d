"""The sidecar's secret, which signs envelopes and hides arguments in evidence."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from apc.errors import InvalidInput, StoreError

SHORTEST_KEY = 32


class Key:
    def __init__(self, secret: bytes) -> None:
        self._keyed = hmac.new(secret, digestmod=hashlib.sha256)

    @classmethod
    def load(cls, path: Path | None, *, create: bool = True) -> Self:
        """From APC_KEY, or else from a file that is made on first use. With neither, a key for this process alone."""
        if (supplied := os.environ.get("APC_KEY")) is not None:
            if len(supplied.strip()) < SHORTEST_KEY:
                raise InvalidInput(f"APC_KEY needs at least {SHORTEST_KEY} characters; try `openssl rand -hex 32`")
            return cls(os.fsencode(supplied.strip()))
        if path is None:
            return cls(secrets.token_bytes(32))
        try:
            if not path.exists():
                if not create:
                    raise StoreError(f"this needs the sidecar's key, which is neither in APC_KEY nor at {path}")
                _create(path)
            secret = path.read_bytes().strip()
        except OSError as error:
            raise StoreError(f"cannot use the key file {path}: {error.strerror}") from error
        if len(secret) < SHORTEST_KEY:
            raise StoreError(f"the key file {path} is damaged; restore it, or remove it and open new sessions")
        return cls(secret)

    def sign(self, purpose: str, text: str) -> str:
        signer = self._keyed.copy()
        signer.update(f"{purpose}\n{text}".encode(errors="surrogatepass"))
        return signer.hexdigest()

    def verifies(self, purpose: str, text: str, signature: str) -> bool:
        return hmac.compare_digest(self.sign(purpose, text).encode(), signature.encode())


def _create(path: Path) -> None:
    """Linked into place once whole, so that processes which start together end up with one key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".key-") as draft:
        draft.write(f"{secrets.token_hex(32)}\n".encode())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
