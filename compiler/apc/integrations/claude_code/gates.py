"""The sidecar's gate, opened again whenever the manifests, a bundle or the token's file change."""

import threading
import weakref
from pathlib import Path

from apc.errors import InvalidInput
from apc.gate import Gate, Session
from apc.integrations.claude_code.flags import Flags
from apc.integrations.claude_code.guarded import Guarded
from apc.manifest.diagnostics import ManifestError
from apc.manifest.files import manifest_files
from apc.opa.bundles import bundle_files
from apc.sidecar.decision import Denied
from apc.sidecar.host_input import read_mapping

# A laptop that is busy with a build must not turn calls into denials. The client's deadline still holds.
_OPA_SECONDS = 10


def identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class OpenGate:
    """Closes itself once the last call that holds it is over."""

    def __init__(self, flags: Flags, sources: dict[Path, bytes]) -> None:
        self.sources = sources
        self._flags = flags
        self._context = read_mapping(flags.context, "--context")
        self._gate = _open(flags)
        self.close = weakref.finalize(self, self._gate.close)
        self.store_file = identity(Path(flags.store_file))
        self.guarded = Guarded(
            flags, [each for each in sources if str(each) not in flags.opa_bundle and flags.manifests]
        )
        self._sessions: dict[str, Session] = {}

    def session(self, claude_id: str) -> Session:
        if claude_id not in self._sessions:
            agent = self._flags.agent
            try:
                self._sessions[claude_id] = self._gate.open_session(
                    agent, self._flags.user, self._context, name=f"claude-code/{agent}/{claude_id}"
                )
            except Denied as denied:
                raise InvalidInput(f"no session could be opened for the agent {agent}: {denied}") from None
        return self._sessions[claude_id]


class Gates:
    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self._lock = threading.Lock()
        self._open: OpenGate | None = None

    def current(self) -> OpenGate:
        """Manifests that no longer compile leave no gate: the old policy is not what anyone asked for."""
        with self._lock:
            files = manifest_files(Path(self._flags.manifests)) if self._flags.manifests else []
            files += [Path(name) for name in (self._flags.token_file, self._flags.ca_file) if name]
            files += [file for path in self._flags.opa_bundle for file in bundle_files(Path(path))]
            sources = {file: file.read_bytes() for file in files}
            if self._open is None or self._open.sources != sources:
                self._open = None
                self._open = OpenGate(self._flags, sources)
            return self._open

    def is_usable(self) -> bool:
        flags = self._flags
        if self._open is None or (flags.manifests and not Path(flags.manifests).is_dir()):
            return False
        return not flags.store_file or identity(Path(flags.store_file)) == self._open.store_file

    def close(self) -> None:
        if self._open:
            self._open.close()


def _open(flags: Flags) -> Gate:
    if flags.url:
        token = Path(flags.token_file).read_text(errors="replace") if flags.token_file else None
        return Gate.connect(flags.url, token, ca_file=flags.ca_file or None)
    try:
        return Gate.local(flags.manifests, flags.store, opa_timeout=_OPA_SECONDS, opa_bundles=flags.opa_bundle)
    except ManifestError as error:
        first = next(found for found in error.diagnostics if found.severity == "error")
        raise InvalidInput(f"the manifests do not compile:\n{first.render()}") from None
