"""Where an OPA listens, how it proves who it is, and how we prove who we are."""

import ipaddress
import os
import re
import socket
import ssl
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from apc.errors import InvalidInput

_VISIBLE_ASCII = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class Endpoint:
    host: str = "localhost"
    port: int | None = None
    prefix: str = ""
    socket_path: Path | None = None
    tls: ssl.SSLContext | None = None
    token: str = field(default="", repr=False)

    @classmethod
    def parse(cls, url: str, *, token: str | None = None, ca_file: str | os.PathLike[str] | None = None) -> Self:
        """None stands for APC_OPA_TOKEN and APC_OPA_CA_FILE. Empty text means no token, and the system's CAs."""
        wrong = InvalidInput("the OPA URL must look like http://127.0.0.1:8181 or unix:///run/opa.sock")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
        except ValueError as error:
            raise wrong from error
        token = _read_token(token)
        if parts.scheme == "unix" and parts.path:
            return cls(socket_path=Path(parts.path), token=token)
        if parts.scheme not in ("http", "https") or not host or parts.username is not None:
            raise wrong
        if not _VISIBLE_ASCII.fullmatch(host + parts.path):
            raise wrong
        tls = _trusting(ca_file) if parts.scheme == "https" else None
        endpoint = cls(host, port, parts.path.rstrip("/"), tls=tls, token=token)
        if token and not (tls or endpoint.is_local):
            raise InvalidInput(f"the token for OPA would travel to {host} in clear text; use an https:// URL")
        return endpoint

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    def connect(self, timeout: float) -> socket.socket:
        with ExitStack() as on_failure:
            if self.socket_path:
                link = on_failure.enter_context(socket.socket(socket.AF_UNIX))
                link.settimeout(timeout)
                link.connect(str(self.socket_path))
            else:
                port = self.port or (443 if self.tls else 80)
                link = on_failure.enter_context(socket.create_connection((self.host, port), timeout))
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                link = self.tls.wrap_socket(link, server_hostname=self.host)
            on_failure.pop_all()
        return link


def _read_token(given: str | None) -> str:
    token = (os.environ.get("APC_OPA_TOKEN", "") if given is None else given).strip()
    # It goes into a header as it is.
    if not _VISIBLE_ASCII.fullmatch(token):
        raise InvalidInput("the token for OPA must be printable ASCII without spaces")
    return token


def _trusting(given: str | os.PathLike[str] | None) -> ssl.SSLContext:
    """A CA file takes the place of the system's CAs, so that no public CA can vouch for a private OPA."""
    ca_file = os.environ.get("APC_OPA_CA_FILE") if given is None else given
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except ssl.SSLError as error:
        raise InvalidInput(f"OPA's CA file {ca_file} holds no certificate in PEM form") from error
    except OSError as error:
        raise InvalidInput(f"cannot read OPA's CA file {ca_file}: {error.strerror}") from error
