"""The values of `format` that apc knows."""

from typing import Any

_UUID = "3f2b8c1e-9d4a-4c6b-8f1e-2a7d5b9c0e13"

# OpenAPI's, and those that generators add to them: the lowest and the highest value.
INTEGER_FORMATS = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
# Each that is checked, with texts that fit it. The last fits no narrower format, so that it shows a widening.
CHECKED_FORMATS: dict[str, tuple[str, ...]] = {
    "date-time": ("2026-03-02T09:30:00Z",),
    "date": ("2026-03-02",),
    "time": ("09:30:00Z",),
    "duration": ("P1D",),
    "email": ("kim@example.com",),
    "idn-email": ("kim@example.com", "zoë@example.com"),
    "hostname": ("example.com",),
    "idn-hostname": ("example.com", "zoë.example"),
    "ipv4": ("192.0.2.1",),
    "ipv6": ("2001:db8::1",),
    "uri": ("https://example.com/",),
    "uri-reference": ("https://example.com/", "../example"),
    "iri": ("https://example.com/", "https://example.com/zoë"),
    "iri-reference": ("https://example.com/", "../zoë"),
    "uri-template": ("https://example.com/", "/{example}"),
    "uuid": (_UUID,),
    "json-pointer": ("/example", "/an example"),
    "relative-json-pointer": ("0/example", "0/an example"),
    "regex": ("example", "^an example$"),
    "byte": ("ZXhhbXBsZQ==",),
    **{name: ("1", *map(str, bounds)) for name, bounds in INTEGER_FORMATS.items()},
}
# OpenAPI's hints on how to store or show a value. Every value of these types fits, so there is nothing to check.
_HINTS = {"binary": "string", "password": "string", "float": "number", "double": "number"}


def is_hint(name: str, stated_type: Any) -> bool:
    """`stated_type` is the `type` beside the format."""
    return name in _HINTS and _HINTS[name] in (stated_type if isinstance(stated_type, list) else [stated_type])
