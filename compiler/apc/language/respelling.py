"""What the author of a glob probably meant, in the spelling of a filter."""

import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress

from apc.language.globs import in_punycode

VARIABLE = re.compile(r"\$\{?[A-Z][A-Z_]{2,}\}?(?=/|\Z)|%[A-Z][A-Z_]{2,}%")
_HOME_OR_DRIVE = re.compile(rf"\A(?:~[\w.-]*|{VARIABLE.pattern}|[A-Za-z]:)(?=/|\Z)")

# What each filter gives, to follow "can match nothing, since".
CAUSES = {
    "path": "a path is absolute, with `/` between its names and none at the end, and has no `~`, `..` or variable",
    "relpath": "a path is relative, with `/` only between its names, and has no `~`, `..` or variable",
    "host": "a host has no scheme, port or path, and a name with a wildcard or an `ß` is in punycode",
    "email": "an address is a name, an `@` and a domain, in lower case",
    "shell": "each simple command stands by itself, as words with one space between them",
}
EXAMPLES = {
    "path": ("/srv/private/**", "**/.env"),
    "relpath": ("private/**", "**/.env"),
    "host": ("*.example.com", "172.16.*", "*.xn--bcher-kva.example"),
    "email": ("*@example.com",),
    "shell": ("git push **", "<opaque: redirection>"),
}


def respelled(text: str, filter_name: str, *, permits: bool) -> str:
    """`text` is what follows the glob's prefix."""
    if filter_name == "path":
        # A glob that permits must not be widened, so there its author has to name the folder.
        return _path(text, "/FOLDER" if permits else "**")
    return _RESPELLINGS.get(filter_name, _unfiltered)(text)


def likely_filter(text: str) -> str:
    """Of a glob that has no prefix."""
    if re.match(r"[a-z]+://|[\w*-]+(?:\.[\w*-]+)*\.(?:com|org|net|io|example)(?![\w.])", text):
        return "host"
    return "email" if "@" in text else "shell" if re.match(r"[\w-]+(?: |:\*|\Z)", text) else "path"


def _slashed(text: str) -> str:
    path = re.sub(r"/(?:\.?/)+", "/", re.sub(r"\\(?![][{}])", "/", text)).removeprefix("./")
    return _unfiltered(path) if path != "/" else "/**"


def _path(text: str, folder: str) -> str:
    path = VARIABLE.sub("*", _HOME_OR_DRIVE.sub(folder, _slashed(text)))
    return path if path.startswith(("/", "**")) else f"{folder}/{path}"


def _relative_path(text: str) -> str:
    return VARIABLE.sub("*", _HOME_OR_DRIVE.sub("", _slashed(text))).lstrip("/")


def _host(text: str) -> str:
    with suppress(ValueError):
        network = ipaddress.ip_network(text)
        if network.num_addresses == 1:
            return str(network.network_address)
        octets = str(network.network_address).split(".")[: network.prefixlen // 8]
        return ".".join([*octets, "*"]) if network.version == 4 and network.prefixlen % 8 == 0 else text
    authority = re.sub(r"\A(?:[\w*+]*:)?//", "", text).split("/")[0].rpartition("@")[2]
    host = re.sub(r"(?<!:):[0-9*]+\Z", "", authority).strip("[]").removesuffix(".")
    return in_punycode(f"*{host}" if host.startswith(".") else host).lower()


def _address(text: str) -> str:
    local, _, domain = re.sub(r".*<(.*)>", r"\1", text).removeprefix("mailto:").rpartition("@")
    return f"{local or '*'}@{_host(domain or '*')}".lower()


def _command(text: str) -> str:
    command = re.sub(r'"([^" ]*)"', r"\1", " ".join(text.split())).replace('"', "'")
    return re.sub(r"(?<![^ /])\.\.(?![^ /])", "\u2025", re.sub(r"\A(?:\w+=\S* )+|:(?=\*+\Z)", "", command))


def _unfiltered(text: str) -> str:
    return f"{text}**" if text.endswith("/") else text


_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "relpath": _relative_path,
    "host": _host,
    "email": _address,
    "shell": _command,
}
