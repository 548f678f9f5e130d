"""Asking OPA over persistent connections, within a deadline."""

import http.client
import io
import json
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, Self
from urllib.parse import urlsplit

from apc.errors import InvalidInput, OpaUnavailable

DEFAULT_TIMEOUT = 2.0

_LARGEST_REPLY = 64 * 1024 * 1024


class OpaTimeout(OpaUnavailable):
    """OPA did not answer in time."""


class Engine(Protocol):
    timeout: float

    def query(self, rule: str, document: Any) -> Any:
        """The value of data.apc.RULE, or None if it is undefined. Raises OpaUnavailable."""

    def close(self) -> None: ...


class OpaClient:
    """Safe to share between threads, and to keep using after a fork."""

    def __init__(
        self, connect: Callable[[], http.client.HTTPConnection], *, prefix: str = "", timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        self.timeout = timeout
        self._connect = connect
        self._prefix = prefix
        self._idle: list[http.client.HTTPConnection] = []
        self._pid = os.getpid()

    @classmethod
    def at_url(cls, url: str, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        wrong = InvalidInput("the OPA URL must look like http://127.0.0.1:8181 or unix:///run/opa.sock")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
        except ValueError as error:
            raise wrong from error
        if parts.scheme == "unix" and parts.path:
            return cls.at_socket(Path(parts.path), timeout=timeout)
        if parts.scheme not in ("http", "https") or not host or parts.username is not None:
            raise wrong
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        return cls(lambda: kind(host, port or kind.default_port), prefix=parts.path.rstrip("/"), timeout=timeout)

    @classmethod
    def at_socket(cls, path: Path, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        return cls(lambda: _UnixConnection(path), timeout=timeout)

    def query(self, rule: str, document: Any) -> Any:
        body = json.dumps({"input": document}, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()
        try:
            status, payload = self._post(f"{self._prefix}/v1/data/apc/{rule}", body)
        except TimeoutError as error:
            raise OpaTimeout(f"OPA did not answer within {self.timeout:g} s") from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise OpaUnavailable(f"OPA cannot be reached ({type(error).__name__})") from error
        if status != http.client.OK:
            raise OpaUnavailable(f"OPA answered with status {status}")
        try:
            return json.loads(payload).get("result")
        except (ValueError, AttributeError, RecursionError) as error:
            raise OpaUnavailable("OPA's answer is not a JSON object") from error

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _post(self, path: str, body: bytes) -> tuple[int, bytes]:
        deadline = time.monotonic() + self.timeout
        if self._pid != os.getpid():
            # On a socket shared with the parent, this process could read the parent's answer.
            self.close()
            self._pid = os.getpid()
        if kept := self._take_idle():
            try:
                return self._exchange(kept, path, body, deadline)
            except TimeoutError:
                raise
            except (OSError, http.client.HTTPException):
                pass  # It may just have gone stale, and asking twice is harmless: a query changes nothing.
        return self._exchange(self._connect(), path, body, deadline)

    def _take_idle(self) -> http.client.HTTPConnection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _exchange(self, link: http.client.HTTPConnection, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        def response(sock: socket.socket, *args: Any, **kwargs: Any) -> http.client.HTTPResponse:
            return http.client.HTTPResponse(_DeadlineReader(sock, deadline), *args, **kwargs)  # type: ignore[arg-type]

        try:
            link.response_class = response  # type: ignore[assignment]
            link.timeout = _remaining(deadline)
            if link.sock:
                link.sock.settimeout(link.timeout)
            link.request("POST", path, body, {"Content-Type": "application/json"})
            with link.getresponse() as reply:
                payload = reply.read(_LARGEST_REPLY)
                if not reply.isclosed():
                    raise http.client.IncompleteRead(b"")
        except BaseException:
            link.close()
            raise
        self._idle.append(link)
        return reply.status, payload


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: Path) -> None:
        super().__init__("localhost")
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(str(self._path))


class _DeadlineReader(io.RawIOBase):
    """A socket's own timeout restarts with every byte, so a reply that trickles would never time out."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._socket = sock
        self._stream = sock.makefile("rb", buffering=0)
        self._deadline = deadline

    def makefile(self, _mode: str) -> "io.BufferedReader[_DeadlineReader]":
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._socket.settimeout(_remaining(self._deadline))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


def _remaining(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds
