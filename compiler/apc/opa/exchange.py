"""One HTTP request and its reply on a kept socket, within a deadline.

http.client takes longer to write a request and read its reply than OPA takes to answer a simple one.
"""

import socket
import time

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

_LARGEST_REPLY = 64 * 1024 * 1024


class BadReply(OSError):
    """It is not HTTP, or is too large."""


class CutShort(OSError):
    """The connection closed before the reply was whole."""


class Connection:
    """For one thread at a time. After any failure it is of no further use."""

    def __init__(self, link: socket.socket) -> None:
        self._socket = link
        self._reply = _Reply()
        self._parser = HttpResponseParser(self._reply)

    def exchange(self, request: bytes, deadline: float) -> tuple[int, bytes]:
        """The reply's status and body. Raises OSError, and TimeoutError past the deadline."""
        reply, size = self._reply, 0
        reply.ended = 0
        self._socket.settimeout(remaining(deadline))
        self._socket.sendall(request)
        while True:
            # A socket's own timeout restarts with every byte, so a reply that trickles would never time out.
            self._socket.settimeout(remaining(deadline))
            received = self._socket.recv(65536)
            if not received:
                raise CutShort
            size += len(received)
            try:
                self._parser.feed_data(received)
            except (HttpParserError, HttpParserUpgrade) as error:
                raise BadReply from error
            # What follows a reply would be taken for the answer to the next question.
            if size > _LARGEST_REPLY or reply.ended > 1 or (reply.ended and reply.is_open):
                raise BadReply
            if reply.ended:
                return self._parser.get_status_code(), b"".join(reply.parts)

    def close(self) -> None:
        self._socket.close()


class _Reply:
    """The parser calls these."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.is_open = False
        self.ended = 0

    def on_message_begin(self) -> None:
        self.parts, self.is_open = [], True

    def on_body(self, part: bytes) -> None:
        self.parts.append(part)

    def on_message_complete(self) -> None:
        self.is_open = False
        self.ended += 1


def remaining(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds
