"""The resource filters: a value is refused, or gets one spelling that other parsers agree with."""

import posixpath
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable
from random import Random
from urllib.parse import urlsplit

from urllib3.util import parse_url

from apc.ir.readings import Placeholder
from apc.language.vocabulary import ALL_UNDER
from apc.sidecar.extract.resources import fill
from apc.sidecar.extract.strict_json import Unreadable
from fuzz.rounds import mutated, require, text_of, trying
from tests.support.mail import deliverable

_VALUES = 300
_CWD = "/repo/src"
_PREFIXES = ("", "file:", "doc", "a=", "\u1100")
_PATH = ("/", "/", "\\", ".", "..", "../", "a", "B", "~", "C:", "file:", " ", "%2e", "e\u0301")
_HOST = (*"aB1.:/@[]?#", "//", "http://", ".example", "192.0.2.1", "::", "2001:db8", "0x", ":80", "%41", "xn--")
_HOST += ("ü", "ß", "。", "／", "１", "\xad")
_ADDRESS = (*'aB@<>",;() .\\:%!ü＠，', "a@x.example", "b@y.example", "Name ", "=?utf-8?q?a?=")
_COMMAND = (*"ab  '\"\\;|&$`#<>(){}*=\n", "ls ", "$(", "&&", "..", "2>&1", "$?", "<<", "\\\n")
_PATHS = ("/repo/a.py", "../docs/./b", "a\\b/../c")
_LISTS = ('"Z, Bo" <b@x.example> (a, b)', 'Team: "a"@x.example, b@ü.example;')
# For each chain of filters: values to start from, and pieces to put in.
_SOURCES = {
    (): (("a",), _PATH),
    ("lower",): (("Ab",), _PATH),
    ("path",): (_PATHS, _PATH),
    ("relpath",): (_PATHS, _PATH),
    ("path", "tree"): (_PATHS, _PATH),
    ("host",): (("https://Docs.example:8443/a?b#c", "docs.example", "http://[2001:db8::1]/", "192.0.2.1"), _HOST),
    ("email",): (("a@x.example", '"Bo Z" <b@x.example>, c@y.example', "Cy <c@x.example>", *_LISTS), _ADDRESS),
    ("shell",): (("ls -l 'a b'", 'git commit -m "a \\" b"', "a | b && c"), _COMMAND),
}


def play(draw: Random, counts: Counter[str]) -> None:
    for filters, (samples, pieces) in _SOURCES.items():
        for _ in range(_VALUES):
            value = draw.choice((text_of(draw, pieces, 8), mutated(draw, draw.choice(samples), pieces)))
            with trying(filters, value):
                resources = _filled("", filters, value)
                counts["refused" if resources is None else "spelled"] += 1
                _check_prefix(draw.choice(_PREFIXES), filters, value, resources)
                if resources:
                    _check_spelling(filters, resources)
                    if agrees := _ORACLES.get(filters):
                        require(agrees(value, resources), f"another parser disagrees with {resources!a}")


def _filled(prefix: str, filters: tuple[str, ...], value: str) -> list[str] | None:
    try:
        return fill([(prefix, Placeholder(("x",), filters))], {"x": value}, {"cwd": _CWD})
    except Unreadable:
        return None


def _check_prefix(prefix: str, filters: tuple[str, ...], value: str, resources: list[str] | None) -> None:
    expected = resources and [prefix + resource for resource in resources]
    require(_filled(prefix, filters, value) == expected, f"the value and the prefix {prefix!a} change each other")


def _check_spelling(filters: tuple[str, ...], resources: list[str]) -> None:
    for resource in resources:
        require(unicodedata.is_normalized("NFC", resource), f"{resource!a} is not NFC")
        require("Cc" not in map(unicodedata.category, resource), f"{resource!a} has a control character")
        require(".." not in re.split(r"[/\\]", resource), f"{resource!a} climbs")
        # `./~` and `./C:/` are honest names, although they could not be written without the dot.
        if {"shell", "tree"}.isdisjoint(filters) and not re.match(r"\s|~|[A-Za-z]:|file:", resource):
            require(_filled("", filters, resource) == [resource], f"{resource!a} changes when it is read again")


def _as_posix(value: str, resources: list[str]) -> bool:
    path = posixpath.join(_CWD, unicodedata.normalize("NFC", value).replace("\\", "/"))
    return resources[0] == "/" + posixpath.normpath(path).lstrip("/")


def _as_relative(value: str, resources: list[str]) -> bool:
    path = unicodedata.normalize("NFC", value).replace("\\", "/").lstrip("/")
    return (resources[0] or ".") == posixpath.normpath(path)


def _as_folder(value: str, resources: list[str]) -> bool:
    return resources[0].endswith(f"/{ALL_UNDER}") and _as_posix(value, [posixpath.dirname(resources[0])])


def _as_url(value: str, resources: list[str]) -> bool:
    if value.lower() == resources[0]:
        return True
    value = unicodedata.normalize("NFC", value)
    url = value if re.match(r"([A-Za-z][A-Za-z0-9+.-]*:)?//", value) else f"//{value}"
    # urllib3 maps no character but capitals, so it cannot speak for other Unicode names.
    by_urllib = _in_punycode(str(urlsplit(url).hostname))
    hosts = by_urllib, parse_url("//" + url.partition("//")[2]).host if url.isascii() else by_urllib
    return {str(host).lower().strip("[]").removesuffix(".") for host in hosts} == set(resources)


def _as_mail(value: str, resources: list[str]) -> bool:
    """No address that a mail program would send to may go unseen."""
    return set(deliverable(unicodedata.normalize("NFC", value))) <= set(resources)


def _in_punycode(name: str) -> str:
    return name if name.isascii() else name.encode("idna").decode()


def _as_words(value: str, resources: list[str]) -> bool:
    """For one plain command. shlex knows no operators, and keeps a backslash before `$` in double quotes."""
    if re.search(r"[;|&()!{}#$`]|\.\.", value) or not value.isprintable() or "<opaque" in "".join(resources):
        return True
    words = [unicodedata.normalize("NFC", word) for word in shlex.split(value)]
    return "\\" in "".join(words) or [shlex.split(resource) for resource in resources] == [words]


_ORACLES: dict[tuple[str, ...], Callable[[str, list[str]], bool]] = {
    ("path",): _as_posix,
    ("relpath",): _as_relative,
    ("path", "tree"): _as_folder,
    ("host",): _as_url,
    ("email",): _as_mail,
    ("shell",): _as_words,
}
