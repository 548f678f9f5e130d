"""The hosts that a command's words name."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

from apc.integrations.commands.values import SOME
from apc.sidecar.extract.addresses.domains import IPV4, is_top_level

URL = re.compile(r"""\b(?!file:|sqlite)[a-z][a-z0-9+]*://[^\s'"<>]*""", re.IGNORECASE)
# A password in an address, or a token in the place of the user's name.
CREDENTIAL = re.compile(r"://(?:[^/\s@:]*:([^/\s@]+)|([^/\s@:]{20,}))@")

_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)*\.[a-z]+")
# Only a spelling that every client reads alike.
_PLAIN = re.compile(rf"(?:\w+://)?(?:[\w.-]+|\[::1\])(?::[0-9]+|:{SOME})?(?:[/?]|\Z)")
# What a database's address has besides a plain URL's parts: a dialect before the driver, and a user.
_DATABASE = re.compile(r"\A\w+\+(?=\w+://)|(?<=://)[\w.%-]*(?::[\w.%-]*)?@")
_PATH = re.compile(r"(?:/|\./|file:(?:///)?|sqlite[\w+]*:/*)(?!/)[\w./:?=-]*|:memory:|\.")
# Only these schemes, since a web client takes `http:///a.example` for a host.
_HOSTLESS = re.compile(r"(?:postgres(?:ql)?|unix|memory|aiosqlite)://(?:/[\w./:-]*)?")
_PORT = re.compile(r":[\d.]+|::1?|(?:https?://)?0\.0\.0\.0(?::\d+)?/?")
_WITHOUT_A_SCHEME = re.compile(
    r"(?://)?(?P<user>[^@/]+@)?(?P<host>\[[0-9a-f]*:[0-9a-f:.]*\]|[\w-]+(?:\.[\w-]+)*)\.?"
    r"(?:(?P<port>:[1-9][0-9]{1,4})(?=/|\Z)|(?P<path>:)|/|\Z)"
)
_FLAGS = ("", "0", "1", "true", "false", "yes", "no", "on", "off")
_USES_THE_NETWORK = re.compile(
    r"urlopen|urllib|requests|httpx|aiohttp|http\.|fetch|axios|curl|wget|socket|Net::|\bgh\b"
)


def host_of(url: str) -> str | None:
    return host if _NAME.fullmatch(host := _host(url)) else None


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        return _host(url) == "localhost" or ipaddress.ip_address(_host(url)).is_loopback
    return False


def has_an_outside_url(text: str) -> bool:
    return not all(map(leads_only_here, URL.findall(text)))


def has_an_outside_address(text: str, *, in_any_form: bool = False) -> bool:
    """Among a task's words, `auth.test` and `node:20` are rarely hosts, so they count only `in_any_form`."""
    words = re.split(r"""[\s,;='"()?#]+""", URL.sub(" ", text).lower().replace(SOME, "0"))
    hosts = filter(None, map(_WITHOUT_A_SCHEME.match, words))
    return has_an_outside_url(text) or any(_is_outside(each, in_any_form) for each in hosts)


def _is_outside(address: re.Match[str], in_any_form: bool) -> bool:
    host = address["host"]
    if leads_only_here(host) or host == "[::]":
        return False
    if IPV4.fullmatch(host) or host.startswith("["):
        return True
    # Nobody can register a name with an underscore, as in `test_a.py`.
    domain = re.search(r"(?:\A|\.)[a-z0-9-]+\.([a-z0-9-]+)\Z", host)
    has_more = bool(address["port"] or (address["user"] and address["path"]))
    if domain and is_top_level(domain[1]):
        return in_any_form or has_more
    return in_any_form and has_more and host[0].isalpha()


def stays_on_this_machine(address: str) -> bool:
    """Of what a program is told to connect to, with or without a scheme."""
    if URL.fullmatch(address.removeprefix("jdbc:")):
        return not has_an_outside_url(address)
    return address.lower() in _FLAGS or bool(_PATH.fullmatch(address)) or leads_only_here(address)


def seems_to_fetch(word: str) -> bool:
    """Whether it is a web address, or code that has one and a way to use it. Other code only quotes it."""
    outside = [url for url in URL.findall(word) if re.match("(?i)(?:http|ftp|ws)s?:", url) and not is_loopback(url)]
    return bool(outside) and (len(word.split()) == 1 or bool(_USES_THE_NETWORK.search(word)))


def leads_only_here(url: str) -> bool:
    """A second host may follow in a list, or be in the query, where it counts in place of the first."""
    if url.count("://") > 1 or "host" in url.partition("?")[2].lower():
        return False
    plain = _DATABASE.sub("", url)
    return is_loopback(plain) or bool(_HOSTLESS.fullmatch(plain) or _PORT.fullmatch(plain))


def _host(url: str) -> str:
    with suppress(ValueError):
        return (urlsplit(url if "://" in url else f"//{url}").hostname or "") if _PLAIN.match(url) else ""
    return ""
