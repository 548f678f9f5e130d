"""The host of a URL, in its one spelling. A host that programs could read differently is refused."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

from apc.language.hosts import NUMERIC_LABEL, ascii_name
from apc.sidecar.extract.strict_json import Unreadable

# Address lists and Unicode names are slow to read. So much of either takes a few seconds at worst.
MOST_SLOW_CHARACTERS = 2**16

_AUTHORITY = re.compile(r"(?:(?:[A-Za-z][A-Za-z0-9+.-]*:)?//)?([^/?#]*)")
_HOST_AND_PORT = re.compile(r"(?:\[([^\]]*:[^\]]*)\]|([^:\[\]]*))(?::([0-9]{1,5}))?")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]+\.)*([a-z0-9_-]+)")
_HIGHEST_PORT = 65535

_punycode = lru_cache(maxsize=1024)(ascii_name)


def refuse_long(values: Iterable[object]) -> None:
    if sum(len(value) for value in values if isinstance(value, str)) > MOST_SLOW_CHARACTERS:
        raise Unreadable(f"over {MOST_SLOW_CHARACTERS:,} characters of addresses or Unicode host names")


def unicode_authority(value: object) -> str:
    """All of a URL that `host` would have to convert."""
    found = _AUTHORITY.match(value) if isinstance(value, str) and not value.isascii() else None
    return found[1] if found and not found[1].isascii() else ""


def host(text: str) -> str:
    if "\\" in text or any(map(str.isspace, text)):
        raise Unreadable("a URL with a backslash or white space")
    found = _AUTHORITY.match(text)
    authority = found[1] if found else ""
    if "@" in authority:
        raise Unreadable("a URL with user information")
    if authority == text and text.count(":") > 1 and "[" not in text:
        return _ip_address(text)
    parts = _HOST_AND_PORT.fullmatch(authority)
    if not parts or int(parts[3] or 0) > _HIGHEST_PORT:
        raise Unreadable("a URL with a bad port")
    return _ip_address(parts[1]) if parts[1] else host_name(parts[2])


def host_name(text: str) -> str:
    try:
        name = (text.lower() if text.isascii() else _punycode(text)).removesuffix(".")
    except ValueError as error:
        raise Unreadable(str(error)) from None
    labels = _HOST_NAME.fullmatch(name)
    if not labels:
        raise Unreadable("a host that is not letters, digits, `_`, `-` and dots")
    return _ip_address(name) if NUMERIC_LABEL.fullmatch(labels[1]) else name


def _ip_address(text: str) -> str:
    refusal = Unreadable("an IP address that is not in its canonical form")
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        raise refusal from None
    # An IPv4 address inside an IPv6 one is a second spelling of it.
    disguised = isinstance(address, ipaddress.IPv6Address) and (address.ipv4_mapped or address.scope_id)
    if disguised or str(address) != text.lower():
        raise refusal
    return str(address)
