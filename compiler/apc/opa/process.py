"""An OPA of our own: on a private socket, restarted if it dies, and never left behind."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from apc.errors import OpaUnavailable
from apc.language.forks import after_fork
from apc.opa.binary import find_opa
from apc.opa.client import DEFAULT_TIMEOUT, WebhookClient
from apc.opa.endpoint import Endpoint
from apc.opa.failures import OpaTimeout

log = logging.getLogger("apc")

_START_SECONDS = 60
_RESTART_PAUSE_SECONDS = 1
_TIMEOUTS_BEFORE_RESTART = 3
_LONGEST_SOCKET_FOLDER = 70
_SMALL_ARCHIVE = 100_000
_LARGE_ARCHIVE = 500_000
# Leads OPA's process group and waits on a pipe from us. However we end, even by SIGKILL, the pipe closes.
_WATCHDOG = 'read _; rm -rf -- "$1"; kill -s KILL 0'


class ManagedOpa:
    def __init__(
        self, archive: bytes, others: Sequence[bytes] = (), *, timeout: float = DEFAULT_TIMEOUT, wait: bool = True
    ) -> None:
        """`others` are the archives of further bundles. A caller that does not wait calls `await_start` later."""
        self.timeout = timeout
        self._program, self._archives = find_opa(), [archive, *others]
        self._make_server()
        self._renew_lock()
        after_fork(self, ManagedOpa._renew_lock)
        self._timeouts = 0
        try:
            self._server.launch()
            if wait:
                self.await_start()
        except BaseException:
            self._finalizer()
            raise
        self._pause_until = 0.0

    @property
    def pid(self) -> int | None:
        return self._server.opa.pid if self._server.opa else None

    @property
    def socket(self) -> Path:
        return self._server.socket

    def await_start(self) -> None:
        self._server.await_socket(_START_SECONDS)

    def query(self, rule: str, document: Any) -> Any:
        asked = self._server.opa
        try:
            result = self._client.query(rule, document)
        except OpaTimeout:
            self._note_timeout(asked)
            raise
        except OpaUnavailable:
            self._revive()
            result = self._client.query(rule, document)
        self._timeouts = 0
        return result

    def close(self) -> None:
        with self._lock:
            self._client.close()
            self._finalizer()

    def _make_server(self) -> None:
        server = _Server(self._program, self._archives)
        self._finalizer = weakref.finalize(self, server.remove)
        self._client = WebhookClient(Endpoint(socket_path=server.socket), timeout=self.timeout)
        self._server = server

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def _note_timeout(self, asked: object) -> None:
        """Callers time out together, and those who are late must not take it out on the next OPA."""
        with self._lock:
            if asked is not self._server.opa:
                return
            self._timeouts += 1
            if self._timeouts < _TIMEOUTS_BEFORE_RESTART:
                return
            self._timeouts = 0
        # A model can make one query slow, and that must not cost other sessions their OPA.
        # There is no such rule: any answer at all shows that OPA is serving.
        try:
            self._client.query("alive", {})
        except OpaUnavailable:
            with self._lock:
                if self._finalizer.alive and asked is self._server.opa:
                    self._relaunch("stopped answering")

    def _revive(self) -> None:
        with self._lock:
            if self._finalizer.alive and (not self._server.is_ours or self._server.has_exited()):
                self._relaunch("exited")
        # A large bundle may load for longer than this. Calls are denied until it has.
        self._server.await_socket(self.timeout)

    def _relaunch(self, why: str) -> None:
        if not self._server.is_ours:
            # A forked child shares its parent's OPA while that serves. Its parent may be gone, or never ask again.
            self._client.close()
            self._make_server()
        elif time.monotonic() < self._pause_until and not self._server.socket.exists():
            return  # The last launch never came up, and a loop of them would only burn the machine.
        log.warning("OPA %s; starting it again", why)
        self._pause_until = time.monotonic() + _RESTART_PAUSE_SECONDS
        self._timeouts = 0
        self._client.close()
        self._server.launch()


class _Server:
    """The processes and the folder of one OPA."""

    def __init__(self, program: Path, archives: Sequence[bytes]) -> None:
        self._program = program
        self._archives = {f"bundle{number or ''}.tar.gz": archive for number, archive in enumerate(archives)}
        self._size = sum(map(len, archives))
        # With a small bundle, some memory buys quicker and steadier answers.
        self._is_small = self._size < _SMALL_ARCHIVE
        self._owner = os.getpid()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self.opa: subprocess.Popen[bytes] | None = None
        # A socket's path may be only about a hundred bytes long.
        base = None if len(os.fsencode(tempfile.gettempdir())) < _LONGEST_SOCKET_FOLDER else "/tmp"
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="apc-", dir=base))
        except OSError as error:
            raise OpaUnavailable(f"cannot make a private folder for OPA: {error}") from error
        self.socket = self._folder / "opa.sock"

    @property
    def is_ours(self) -> bool:
        """False in a forked child, which may use its parent's OPA but must not stop it."""
        return self._owner == os.getpid()

    def launch(self) -> None:
        self._stop()
        # 1.x prefers --skip-version-check, but only this spelling works on 0.70 too.
        flags = ["--disable-telemetry", "--log-level=error", "--unix-socket-perm=600", f"--addr=unix://{self.socket}"]
        flags += ["--optimize-store-for-read-speed"] if self._is_small else []
        try:
            self._prepare_folder()
            with (self._folder / "opa.log").open("wb") as output:
                self._watchdog = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHDOG, "apc-watchdog", self._folder],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    env={"PATH": os.defpath},
                    process_group=0,
                )
                self.opa = subprocess.Popen(
                    [self._program, "run", "--server", *flags, "--bundle", *self._archives],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=self._folder,
                    env=self._environment(),
                    process_group=self._watchdog.pid,
                    # OPA listens first and applies --unix-socket-perm a moment later.
                    umask=0o177,
                )
        except OSError as error:
            raise OpaUnavailable(f"cannot start {self._program}: {error.strerror}") from error

    def has_exited(self) -> bool:
        # Its socket closes a moment before it can be reaped.
        with suppress(subprocess.TimeoutExpired):
            return self.opa is None or self.opa.wait(0.1) is not None
        return False

    def await_socket(self, seconds: float) -> None:
        """OPA listens only once it has loaded a bundle that its command line names."""
        deadline = time.monotonic() + seconds
        while not self._accepts():
            opa = self.opa
            if self.is_ours and (opa is None or opa.poll() is not None):
                raise OpaUnavailable(f"OPA is not running{self._last_words()}")
            if time.monotonic() > deadline:
                raise OpaUnavailable(f"OPA did not start within {seconds:g} s")
            time.sleep(0.005)

    def remove(self) -> None:
        if self.is_ours:
            self._stop()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _environment(self) -> dict[str, str]:
        # One Python process cannot keep a second core of OPA's busy, and waking it costs each query time.
        tuned = {"GOGC": "400", "GOMAXPROCS": "1"} if self._is_small else {}
        # Go lets its heap grow to twice what is in use, and a large one is collected seldom enough with far less room.
        tuned |= {"GOGC": "30"} if self._size > _LARGE_ARCHIVE else {}
        return tuned | {name: value for name, value in os.environ.items() if not name.startswith(("OPA_", "APC_"))}

    def _accepts(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(0.1)
            return probe.connect_ex(str(self.socket)) == 0

    def _prepare_folder(self) -> None:
        # Something may have tidied the temporary folder away, or put another in its place.
        self._folder.mkdir(mode=0o700, exist_ok=True)
        found = self._folder.lstat()
        if found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise OpaUnavailable(f"{self._folder} is no longer private")
        self.socket.unlink(missing_ok=True)
        for name, archive in self._archives.items():
            (self._folder / name).write_bytes(archive)

    def _last_words(self) -> str:
        with suppress(OSError):
            if words := (self._folder / "opa.log").read_text(errors="replace").strip():
                return f": {words[-1000:]}"
        return ""

    def _stop(self) -> None:
        if self._watchdog:
            # Until the watchdog is reaped, its id cannot have passed to another group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self._watchdog.communicate()
        if self.opa:
            self.opa.wait()
        self._watchdog = self.opa = None
