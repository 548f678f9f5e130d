"""An HTTP connection on which a whole exchange has one deadline."""

import http.client
import io
import select
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any

from apc.opa.endpoint import Endpoint

_LARGEST_REPLY = 64 * 1024 * 1024


class Connection(http.client.HTTPConnection):
    """For one thread at a time. After any failure it is of no further use."""

    auto_open = 0

    def __init__(self, endpoint: Endpoint, deadline: float) -> None:
        # Without a port, http.client would take the last group of an IPv6 address for one.
        super().__init__(endpoint.host, endpoint.port or self.default_port)
        self._link = self.sock = _TimedSocket(endpoint.connect(_remaining(deadline)))

    @property
    def is_quiet(self) -> bool:
        """False if it was closed, or if something came that would be taken for the answer to the next request."""
        return self.sock is not None and not self._link.unread.poll(0)

    def exchange(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str], deadline: float
    ) -> tuple[int, bytes]:
        """The reply's status and body. Raises OSError, HTTPException, and TimeoutError past the deadline."""
        self._link.deadline = deadline
        self.request(method, path, body, headers)
        self._link.flush()
        reply = self.getresponse()
        payload = reply.read(_LARGEST_REPLY)
        if not reply.isclosed():
            raise http.client.IncompleteRead(b"")
        return reply.status, payload


class _TimedSocket:
    """A socket's own timeout restarts with every byte, so a reply that trickles would never time out."""

    def __init__(self, link: socket.socket) -> None:
        self.deadline = 0.0
        self.unread = select.poll()
        self.unread.register(link, select.POLLIN)
        self._link, self._unsent = link, b""

    def set_timeout(self) -> None:
        self._link.settimeout(_remaining(self.deadline))

    def sendall(self, data: bytes) -> None:
        """http.client sends the head and the body apart, which would wake OPA twice."""
        self._unsent += data

    def flush(self) -> None:
        data, self._unsent = self._unsent, b""
        self.set_timeout()
        self._link.sendall(data)

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(_TimedReader(self._link.makefile("rb", buffering=0), self.set_timeout))

    def close(self) -> None:
        self._link.close()


class _TimedReader(io.RawIOBase):
    """Its file keeps the socket open, for a reply that says `Connection: close`."""

    def __init__(self, file: socket.SocketIO, before_each_read: Callable[[], None]) -> None:
        self._file, self._before_each_read = file, before_each_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._before_each_read()
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def _remaining(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds
