"""A real PostgreSQL server on loopback, and the ways in which it can fail. The tests use it too."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.soak import processes
from benchmarks.soak.waiting import until
from scripts.programs_for_tests import pgbouncer, postgres_folder

# PostgreSQL refuses to run as root.
_AS_USER: dict[str, Any] = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
_START_SECONDS = 120


class Postgres:
    def __init__(self, *, fsync: bool = False, standby_of: "Postgres | None" = None) -> None:
        """Without fsync a commit still outlasts any process, though not the machine."""
        if (programs := postgres_folder()) is None:
            raise FileNotFoundError("PostgreSQL is not installed; `make test` installs it")
        self._programs, self._fsync = programs, fsync
        self._folder = Path(tempfile.mkdtemp(prefix="apc-postgres-", dir="/tmp"))
        if _AS_USER:
            shutil.chown(self._folder, "nobody")
        self._options: dict[str, Any] = {"cwd": self._folder, **_AS_USER}
        self._numbers = itertools.count()
        self._reserved = processes.ReservedPort()
        self.port = self._reserved.number
        making = ["initdb", "--username=apc", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        if standby_of:
            making = ["pg_basebackup", f"--dbname={standby_of.url()}", "--write-recovery-conf", "--checkpoint=fast"]
        command = [str(programs / making[0]), *making[1:], "--pgdata=data", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, **self._options)
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://apc@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def start(self) -> None:
        self._launch()
        self.keep_up()

    def keep_up(self) -> None:
        """Wait until it serves. As a supervisor would, start it again whenever it exits."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._accepts():
            if time.monotonic() > deadline:
                raise TimeoutError("PostgreSQL did not start")
            if self._server.poll() is not None:
                self._launch()
            time.sleep(0.05)

    def promote(self) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute("SELECT pg_promote()")

    @contextmanager
    def behind_pgbouncer(self, url: str) -> Iterator[str]:
        """The URL of that database through a PgBouncer in transaction mode, with few connections to share."""
        if (program := pgbouncer()) is None:
            raise FileNotFoundError("PgBouncer is not installed; `make test` installs it")
        with closing(processes.ReservedPort()) as port:
            settings = [
                "[databases]",
                f"* = host=127.0.0.1 port={self.port} user=apc",
                "[pgbouncer]",
                "auth_type = any",
            ]
            settings += ["listen_addr = 127.0.0.1", f"listen_port = {port.number}", "unix_socket_dir ="]
            settings += ["pool_mode = transaction", "default_pool_size = 3", "server_round_robin = 1"]
            (self._folder / "pgbouncer.ini").write_text("\n".join([*settings, ""]))
            # It gives up root itself, since `nobody` may be unable to reach a program in root's cache.
            as_user = ["--user=nobody"] if _AS_USER else []
            with subprocess.Popen([program, "--quiet", *as_user, "pgbouncer.ini"], cwd=self._folder) as pooler:
                try:
                    pooled = url.replace(f":{self.port}/", f":{port.number}/")
                    until("PgBouncer to start", lambda: self._accepts(pooled))
                    yield pooled
                finally:
                    pooler.kill()

    def crash(self) -> None:
        """No checkpoint and no goodbye: the next start recovers from the write-ahead log."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def kill(self) -> None:
        processes.send(self._stop_all(), signal.SIGKILL)
        self._server.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its connections stay open, and the kernel still acknowledges what is sent to them."""
        stopped = self._stop_all()
        try:
            yield
        finally:
            processes.send(stopped, signal.SIGCONT)

    def limit_files(self, size: int | None) -> None:
        # The server first, so that a child which is born meanwhile inherits the limit.
        if self._server.poll() is None:
            self._limit([self._server.pid], size)
            self._limit(list(processes.children(self._server.pid)), size)

    def close(self) -> None:
        self.crash()
        self._reserved.close()
        shutil.rmtree(self._folder)

    def _launch(self) -> None:
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200"]
        # With mmap, a killed server leaves nothing in /dev/shm.
        settings += [f"fsync={self._fsync}", "dynamic_shared_memory_type=mmap"]
        command = [str(self._programs / "postgres"), "-D", "data", "-p", str(self.port), *(f"--{s}" for s in settings)]
        self._server = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._options)

    def _stop_all(self) -> list[int]:
        """A stopped server starts no child and reaps none, so these ids stay theirs."""
        self._server.send_signal(signal.SIGSTOP)
        if self._server.returncode is not None:
            return []
        os.waitid(os.P_PID, self._server.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        backends = list(processes.children(self._server.pid))
        processes.send(backends, signal.SIGSTOP)
        return [*backends, self._server.pid]

    def _limit(self, pids: list[int], size: int | None) -> None:
        if not _AS_USER:
            processes.limit_files(pids, size)
            return
        # In a container, root may lack the right to limit another user's process. That user has it.
        soft = resource.getrlimit(resource.RLIMIT_FSIZE)[0] if size is None else size
        for pid in pids:
            command = ["prlimit", f"--pid={pid}", f"--fsize={soft}:"]
            subprocess.run(command, check=False, capture_output=True, **self._options)

    def _accepts(self, url: str | None = None) -> bool:
        try:
            psycopg.connect(url or self.url(), connect_timeout=10).close()
        except psycopg.OperationalError:
            return False
        return True
