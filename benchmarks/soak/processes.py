"""The children of a process that was started here, and what is done to them. Linux only."""

import os
import resource
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def children(parent: int) -> dict[int, str]:
    """The name of each living child, by id."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            name, _, rest = (path / "stat").read_text().partition("(")[2].rpartition(")")
            state, parent_id = rest.split()[:2]
            if int(parent_id) == parent and state != "Z":
                found[int(path.name)] = name
    return found


def send(pids: Iterable[int], signal_number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


def limit_files(pids: Iterable[int], size: int | None) -> None:
    """From now on they can write to no file beyond its first `size` bytes. None lifts that."""
    usual, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (usual if size is None else size, hard))


class ReservedPort:
    """A server can listen on it. While that server is down, it refuses connections and goes to nobody else."""

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.number: int = self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()
