"""What an operator tells the service about its place in the company."""

import ipaddress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import SplitResult

from apc.errors import InvalidInput
from apc.sidecar.host_input import web_url

if TYPE_CHECKING:
    from apc.server.oidc import Provider


@dataclass(frozen=True)
class Settings:
    # Where browsers reach the page. No header of a request is believed about that.
    public_url: str | None = None
    provider: "Provider | None" = None
    # The agent of AuthZEN requests that say nothing of a session. Without one, they are refused.
    authzen_agent: str | None = None


def read_public_url(url: str) -> str:
    parts = _parts(url)
    if parts is None or parts.path.strip("/"):
        raise InvalidInput("--public-url must look like https://apc.example, with no path")
    return f"{parts.scheme}://{parts.netloc}"


def is_private_in_transit(url: str) -> bool:
    """Whether it is HTTPS, or does not leave this machine."""
    if (parts := _parts(url)) is None:
        return False
    try:
        return (
            parts.scheme == "https"
            or parts.hostname == "localhost"
            or ipaddress.ip_address(parts.hostname or "").is_loopback
        )
    except ValueError:
        return False


def _parts(url: str) -> SplitResult | None:
    parts = web_url(url)
    return parts if parts and not (parts.query or parts.fragment or "@" in parts.netloc) else None
