"""Requests to `apc serve`: authenticated, retried where that is safe, and with its problems as exceptions."""

import json
import os
import re
import threading
import time
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import requests

from apc.errors import ApcError, Conflict, Forbidden, InvalidInput, NotFound, SidecarUnavailable, StoreError
from apc.language.canonical import Json
from apc.language.text import printable, shortened
from apc.sidecar.host_input import web_url
from apc.sidecar.tracing import trace_headers

_PAUSES_BETWEEN_TRIES = (0.1, 0.5)
_ERRORS: Mapping[int, type[ApcError]] = {
    400: InvalidInput,
    401: Forbidden,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: InvalidInput,
    503: StoreError,
}
_TOKEN = re.compile(r"[\x21-\x7e]+")


class Transport:
    """Safe to share between threads, and to keep using after a fork."""

    def __init__(self, url: str, token: str, *, timeout: float, ca_file: Path | None) -> None:
        if (parts := web_url(url)) is None or parts.username is not None:
            raise InvalidInput("the sidecar's URL must look like https://apc.example:8470")
        if not _TOKEN.fullmatch(token):
            raise InvalidInput("give the token that `apc token create` printed, as `token` or in APC_TOKEN")
        if ca_file and not ca_file.is_file():
            raise InvalidInput(f"there is no file of certificates at {ca_file}")
        self._url, self._token, self._timeout = url.rstrip("/"), token, timeout
        self._verify = str(ca_file.absolute()) if ca_file else True
        self._local = threading.local()
        self._links: weakref.WeakSet[requests.Session] = weakref.WeakSet()
        self._closed = False

    def send(self, method: str, path: str, body: Json | None = None, *, repeatable: bool, patience: float = 0) -> Json:
        """`patience` is how much longer than usual the sidecar has been asked to take."""
        data = None if body is None else _encoded(body)
        for pause in _PAUSES_BETWEEN_TRIES if repeatable else ():
            try:
                return self._exchange(method, path, data, patience)
            except (SidecarUnavailable, StoreError):
                time.sleep(pause)
        return self._exchange(method, path, data, patience)

    def close(self) -> None:
        self._closed = True
        for link in list(self._links):
            link.close()

    def _exchange(self, method: str, path: str, data: bytes | None, patience: float) -> Json:
        if self._closed:
            raise SidecarUnavailable("this gate is closed")
        try:
            reply = self._link().request(
                method,
                self._url + path,
                data=data,
                headers=trace_headers(),
                timeout=self._timeout + patience,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError as error:
            raise SidecarUnavailable("TLS to the sidecar failed; check its certificate, or give `ca_file`") from error
        except requests.RequestException as error:
            raise SidecarUnavailable(
                f"the sidecar at {self._url} cannot be reached ({type(error).__name__})"
            ) from error
        try:
            answer = dict(json.loads(reply.content))
        except (ValueError, TypeError, RecursionError):
            answer = None
        if answer is not None and reply.status_code in (200, 201):
            return answer
        if answer and reply.status_code in _ERRORS and "detail" in answer:
            raise _ERRORS[reply.status_code](shortened(printable(str(answer["detail"])), 1000))
        raise SidecarUnavailable(f"{self._url} gave no usable answer (status {reply.status_code})")

    def _link(self) -> requests.Session:
        if getattr(self._local, "pid", None) != os.getpid():
            link = requests.Session()
            # Otherwise a proxy variable could divert the token, and a .netrc file replace it.
            link.trust_env = False
            link.verify = self._verify
            link.headers.update({"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"})
            self._local.link, self._local.pid = link, os.getpid()
            self._links.add(link)
        found: requests.Session = self._local.link
        return found


def _encoded(body: Any) -> bytes:
    try:
        # In UTF-8, which is the size that limits count. A lone surrogate becomes its JSON escape.
        return json.dumps(body, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode(
            errors="backslashreplace"
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"this cannot be sent as JSON: {error}") from None
