"""One spelling for each path, address and host. A spelling that cannot be pinned down is refused."""

import ipaddress
import re
import string
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from apc.language.text import MOST_MARKS, has_too_many_marks
from apc.language.vocabulary import ALL_UNDER
from apc.sidecar import shell
from apc.sidecar.strict_json import Unreadable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UP_TO_THE_LAST_CLIMB = re.compile(r".*(?<![^/\\])\.\.(?:[/\\]|\Z)")
_DRIVE = re.compile(r"[A-Za-z]:/")
_NAMED_ADDRESS = re.compile(r'(?:"[^"\\<>]*"|[^"@<>\\]*) ?<([^<>]*)>')
_LOCAL_PART = re.compile(r'[^\s"(),:;<>@\[\]\\]+')
_AUTHORITY = re.compile(r"(?:(?:[A-Za-z][A-Za-z0-9+.-]*:)?//)?([^/?#]*)")
_HOST_AND_PORT = re.compile(r"(?:\[([^\]]*:[^\]]*)\]|([^:\[\]]*))(?::([0-9]{1,5}))?")
_HOST_NAME = re.compile(r"(?:[A-Za-z0-9_-]+\.)*([A-Za-z0-9_-]+)")
# Browsers read a host that ends like this as an IPv4 address.
_NUMERIC_LABEL = re.compile(r"[0-9]+|0[xX][0-9A-Fa-f]*")
_HIGHEST_PORT = 65535


def clean(text: str) -> str:
    if _CONTROL.search(text):
        raise Unreadable("a control character")
    if not text.isascii() and has_too_many_marks(text):
        raise Unreadable(f"over {MOST_MARKS} combining marks in a row")
    return unicodedata.normalize("NFC", text)


def absolute_path(text: str, cwd: object) -> str:
    path = _slashed(text)
    if not path.startswith("/") and isinstance(cwd, str) and cwd:
        path = f"{_slashed(clean(cwd))}/{path}"
    if not path.startswith("/"):
        raise Unreadable("a relative path, and the session has no absolute `cwd`")
    segments = _resolved(path)
    return "/" + "/".join(segment for segment in segments if segment != "..")


def relative_path(text: str) -> str:
    """A `..` that climbs out of the root stays, and is refused as any other is."""
    return "/".join(_resolved(_slashed(text)))


def _readings(text: str) -> list[str]:
    """Where `\\` is no separator, `/proj/a\\b/../../etc` climbs one folder further. So it is taken both ways."""
    climbs = _UP_TO_THE_LAST_CLIMB.match(text)
    return [text, text.replace("\\", "\u29f5")] if climbs and {"/", "\\"} <= set(climbs[0]) else [text]


def _slashed(text: str) -> str:
    path = text.replace("\\", "/")
    if path.startswith("~"):
        raise Unreadable("a path that starts with `~`")
    if _DRIVE.match(path):
        raise Unreadable("a path with a drive letter")
    return path


def _resolved(path: str) -> list[str]:
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == ".." and segments and segments[-1] != "..":
            segments.pop()
        elif segment not in ("", "."):
            segments.append(segment)
    return segments


def addresses(text: str) -> list[str]:
    # A mail program may keep a no-break space, and so send to another mailbox.
    return [_address(part.strip(string.whitespace)) for part in re.split("[,;]", text) if part.strip()]


def _address(text: str) -> str:
    if text.endswith(">") and (named := _NAMED_ADDRESS.fullmatch(_squeezed(text))):
        text = named[1].strip(" ")
    if text.count("@") != 1:
        raise Unreadable("an address with other than one `@`")
    local, domain = text.split("@")
    if not _LOCAL_PART.fullmatch(local):
        raise Unreadable("an address that cannot be read")
    return f"{local.lower()}@{_host_name(domain)}"


def _squeezed(text: str) -> str:
    # Long runs of spaces would make the pattern for names backtrack.
    return re.sub(r"(?a)\s+", " ", text)


def host(text: str) -> str:
    if "\\" in text or any(char.isspace() for char in text):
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
    return _ip_address(parts[1]) if parts[1] else _host_name(parts[2])


def _host_name(text: str) -> str:
    name = text.removesuffix(".")
    labels = _HOST_NAME.fullmatch(name)
    if not labels:
        raise Unreadable("a host that is not plain ASCII letters, digits, `_`, `-` and dots")
    return _ip_address(name) if _NUMERIC_LABEL.fullmatch(labels[1]) else name.lower()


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


FILTERS: dict[str, Callable[[str, Mapping[str, Any]], list[str]]] = {
    "path": lambda text, context: [absolute_path(each, context.get("cwd")) for each in _readings(text)],
    "relpath": lambda text, _: list(map(relative_path, _readings(text))),
    "lower": lambda text, _: [text.lower()],
    "email": lambda text, _: addresses(text),
    "host": lambda text, _: [host(text)],
    "shell": lambda text, _: shell.commands(text),
    "tree": lambda text, _: [f"{text}/{ALL_UNDER}" if text.strip("/") else text + ALL_UNDER],
}
