"""Checking a `format`: with jsonschema's checker where that is strict, quick and the same on every installation."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from jsonschema import Draft202012Validator
from rfc3986_validator import validate_rfc3986  # type: ignore[import-untyped]

from apc.language.schema_formats import INTEGER_FORMATS
from apc.language.schema_patterns import is_pattern

Check = Callable[[str], object]

_LONGEST_NAME = 254
# Reading a regex can take a millisecond for each character.
_LONGEST_REGEX = 2048

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~\x80-\U0010ffff-]+"
_MAILBOX = re.compile(rf'(?:{_ATOM}(?:\.{_ATOM})*|"(?:[^"\\]|\\[ -~])*")@(?P<domain>[^@]*[^@.])')
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# As ISO 8601 has it. RFC 3339's grammar would refuse PT1H30S and PT0.5S, which common libraries write.
_DURATION = re.compile(
    r"P(?:\d+W|(?=.)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?)", re.ASCII
)
_NAME = r"(?:\w|%[0-9a-fA-F]{2})++"
_VARIABLE = rf"{_NAME}(?:\.{_NAME})*+(?::[1-9][0-9]{{0,3}}|\*)?"
# RFC 6570. The library that jsonschema would use takes spaces, and expressions such as {,a=1}.
_URI_TEMPLATE = re.compile(
    rf'(?:[^\x00-\x20\x7f-\x9f"%<>\\^`{{|}}]|%[0-9a-fA-F]{{2}}|\{{[+#./;?&]?{_VARIABLE}(?:,{_VARIABLE})*+\}})*+',
    re.ASCII,
)
_LEVELS_UP = re.compile(r"(?:0|[1-9][0-9]*)(?:[+-][1-9][0-9]*)?")
_BASE64 = re.compile(r"(?:[\w+/-]{4})*+(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?", re.ASCII)
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_BEYOND_ASCII = re.compile(r"[\xa0-\U0010ffff]+")
_UNICODE_PROPERTY = re.compile(r"\\[pP]\{[\w=]+\}")


def fits(name: str, value: Any) -> bool:
    """A format says nothing about a value of another type."""
    if name in INTEGER_FORMATS and type(value) in (int, float):
        lowest, highest = INTEGER_FORMATS[name]
        return bool(lowest <= value <= highest and value % 1 == 0)
    return not isinstance(value, str) or bool(_CHECKS[name](value))


def _library(name: str, text: str) -> bool:
    # Not `conforms`, which passes everything if the checker's library is missing.
    check, refusals = Draft202012Validator.FORMAT_CHECKER.checkers[name]
    try:
        return bool(check(text))
    except refusals:
        return False


def _plain(check: Check, longest: int | None = None) -> Check:
    """Several checkers accept a final line break, or the digits of any script."""
    return lambda text: text.isascii() and text.isprintable() and len(text) <= (longest or len(text)) and check(text)


def _is_international_host(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and _library("idn-hostname", text.lower())


def _is_email(host_format: str, text: str) -> bool:
    # The library looks only for an `@`.
    mailbox = _MAILBOX.fullmatch(text) if len(text) <= _LONGEST_NAME and text.isprintable() else None
    if mailbox is None:
        return False
    domain = mailbox["domain"]
    if domain.startswith("[") and domain.endswith("]"):
        return fits("ipv6", domain[6:-1]) if domain.startswith("[IPv6:") else fits("ipv4", domain[1:-1])
    return fits(host_format, domain)


def _is_iri(uri_format: str, text: str) -> bool:
    # RFC 3987 maps an IRI to a URI so. The library that jsonschema would use takes seconds to import.
    return fits(uri_format, _BEYOND_ASCII.sub(lambda found: quote(found[0]), text))


def _is_relative_pointer(text: str) -> bool:
    # The library takes the digits of any script, and refuses 100.
    start = _LEVELS_UP.match(text)
    return start is not None and (text[start.end() :] == "#" or fits("json-pointer", text[start.end() :]))


def _is_integer(name: str, text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None and fits(name, int(text))


_CHECKS: dict[str, Check] = {
    **{
        name: _plain(partial(_library, name), _LONGEST_NAME)
        for name in ("date-time", "date", "time", "hostname", "ipv4", "ipv6")
    },
    "duration": _plain(_DURATION.fullmatch, _LONGEST_NAME),
    "email": _plain(partial(_is_email, "hostname")),
    "idn-email": partial(_is_email, "idn-hostname"),
    "idn-hostname": _is_international_host,
    # Directly, since jsonschema prefers another library if that happens to be installed.
    "uri": _plain(partial(validate_rfc3986, rule="URI")),
    "uri-reference": _plain(partial(validate_rfc3986, rule="URI_reference")),
    "iri": partial(_is_iri, "uri"),
    "iri-reference": partial(_is_iri, "uri-reference"),
    "uri-template": _URI_TEMPLATE.fullmatch,
    "uuid": _UUID.fullmatch,
    "json-pointer": partial(_library, "json-pointer"),
    "relative-json-pointer": _is_relative_pointer,
    "regex": lambda text: len(text) <= _LONGEST_REGEX and is_pattern(_UNICODE_PROPERTY.sub(r"\\w", text)),
    "byte": _BASE64.fullmatch,
    **{name: partial(_is_integer, name) for name in INTEGER_FORMATS},
}
