"""The hosts that a command's words name."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

from apc.integrations.commands.values import SOME

URL = re.compile(r"""\b(?!file:|sqlite)[a-z][a-z0-9+]*://[^\s'"<>]*""")
# A password in an address, or a token in the place of the user's name.
CREDENTIAL = re.compile(r"://(?:[^/\s@:]*:([^/\s@]+)|([^/\s@:]{20,}))@")

_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)*\.[a-z]+")
# Only a spelling that every client reads alike.
_PLAIN = re.compile(rf"(?:\w+://)?(?:[\w.-]+|\[::1\])(?::[0-9]+|:{SOME})?(?:[/?]|\Z)")
_USES_THE_NETWORK = re.compile(
    r"urlopen|urllib|requests|httpx|aiohttp|http\.|fetch|axios|curl|wget|socket|Net::|\bgh\b"
)


def host_of(url: str) -> str | None:
    return host if _NAME.fullmatch(host := _host(url)) else None


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        return _host(url) == "localhost" or ipaddress.ip_address(_host(url)).is_loopback
    return False


def seems_to_fetch(word: str) -> bool:
    """Whether it is a web address, or code that has one and a way to use it. Other code only quotes it."""
    outside = [url for url in URL.findall(word) if re.match("(?:http|ftp|ws)s?:", url) and not is_loopback(url)]
    return bool(outside) and (len(word.split()) == 1 or bool(_USES_THE_NETWORK.search(word)))


def _host(url: str) -> str:
    with suppress(ValueError):
        return (urlsplit(url if "://" in url else f"//{url}").hostname or "") if _PLAIN.match(url) else ""
    return ""
