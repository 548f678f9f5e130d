"""What the author of a glob probably meant, in the spelling of a filter."""

import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress

from apc.language.globs import has_wildcards, in_punycode

# Any other name in lower case may be a folder of a web framework, such as $id.
_NAME = r"[A-Z][A-Z0-9_]{2,}|home|user(?:name)?|[pc]wd|owner|env:\w+|(?:session|facts|args)\.[\w.-]+|\([^()/]+\)"
SHELL_VARIABLE = re.compile(rf"\$(?:{_NAME})(?=/|\Z)")
VARIABLE = re.compile(rf"{SHELL_VARIABLE.pattern}|%[A-Za-z][A-Za-z_]{{2,}}%")
# `git diff *..*` has none.
PARENT_IN_A_COMMAND = re.compile(r"(?<![^ /*])\.\.(?![^ /])|(?<![^ /])\.\.(?=\*)|(?<=\A\*)\.\.(?=\*\Z)")
HOME_INSIDE = re.compile(r"(?<=/)~/")
_HOST = re.compile(
    r"(?:https?|ftps?|wss?|ssh|\w*\*)://|(?:localhost|[\w*-]+\.[\w*.-]+):[0-9]+\Z"
    r"|[\w*-]+(?:\.[\w*-]+)*\.(?:com|org|net|io|example)(?![\w.])"
)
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


def evident_filter(text: str) -> str | None:
    """Of a glob without its prefix, if it can hardly be about anything else."""
    if _HOST.match(text):
        return "host"
    if text.startswith(("/", "./")) or _HOME_OR_DRIVE.match(text) or re.search(r"\\(?![][{}])", text):
        return "path"
    return "email" if re.fullmatch(r"[\w*.+-]*@[\w*.-]+", text) else None


def likely_filter(text: str) -> str:
    return evident_filter(text) or ("shell" if re.match(r"[\w-]+(?: |:\*|\Z)", text) else "path")


def _slashed(text: str) -> str:
    path = re.sub(r"/(?:\.?/)+", "/", re.sub(r"\\(?![][{}])", "/", text.replace("\\ ", " "))).removeprefix("./")
    path = HOME_INSIDE.sub("**/", path).replace("**/**/", "**/")
    return f"{path}**" if path.endswith("/") else path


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
    return ".".join(map(_label, in_punycode(f"*{host}" if host.startswith(".") else host).lower().split(".")))


def _label(label: str) -> str:
    """One that is still in Unicode has a letter such as `ß`. This is how IDNA 2008 spells it."""
    return label if label.isascii() or has_wildcards(label) else f"xn--{label.encode('punycode').decode()}"


def _address(text: str) -> str:
    local, _, domain = re.sub(r".*<(.*)>", r"\1", text).removeprefix("mailto:").rpartition("@")
    return f"{local or '*'}@{_host(domain or '*')}".lower()


def _command(text: str) -> str:
    command = re.sub(r"""(["'])([^"' <>]+)\1""", r"\2", " ".join(text.split())).replace('"', "'")
    return PARENT_IN_A_COMMAND.sub("\u2025", re.sub(r"\A(?:\w+=\S* )+|:(?=\*+\Z)", "", command))


def _unfiltered(text: str) -> str:
    return SHELL_VARIABLE.sub("*", f"{text}**" if text.endswith("/") else text)


_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "relpath": _relative_path,
    "host": _host,
    "email": _address,
    "shell": _command,
}
