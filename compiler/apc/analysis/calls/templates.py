"""The texts that a resource template can give, as a regular expression."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from apc.analysis.calls import overlaps
from apc.analysis.calls.schemas import Argument
from apc.ir.readings import Placeholder
from apc.language import automata
from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import ALL_UNDER, RECIPIENT_ARGUMENTS
from apc.sidecar.extract import resources
from apc.sidecar.extract.strict_json import Unreadable

Template = Sequence[str | Json]
# Arguments whose exact value is known, by path. None is absent.
Pins = Mapping[tuple[str | None, ...], str | None]

_SEGMENT = "[.]?[^./][^/]*"
_HOST = r"(?:[a-z0-9_\-]+\.)+[a-z][a-z0-9_\-]*|[a-z]+"
# All that a filter can put out, and perhaps more.
ANY_ADDRESS = r"[^A-Z@]+@[a-z0-9_.:\-]+"
_ANY = {
    "path": "/|(?:/[^/]+)+",
    "lower": "[^A-Z]*",
    "email": ANY_ADDRESS,
    "host": r"[a-z0-9_.:\-]+",
    "tree": f"(?:.*/)?{ALL_UNDER}",
}
_WORD = r"[A-Za-z0-9_./:@+\-]+"
# A command line for each thing that `shell` cannot pin down. Most give `true` as well.
_OPAQUE = {
    "substitution": "true $(true)",
    "variable": "true $X",
    "assignment": "X=1",
    "stream": "true 2>&1",
    "redirection": "true >x",
    "parent folder": "true ..",
    "syntax": "(",
}
# Only what a filter leaves as it is, so that an example can serve as the argument.
PLAIN_ADDRESS = rf"[a-z0-9._+\-]+@(?:{_HOST})"
_PLAIN = {
    "path": f"(?:/{_SEGMENT})+",
    "relpath": f"{_SEGMENT}(?:/{_SEGMENT})*",
    "lower": "[^A-Z]+",
    "email": PLAIN_ADDRESS,
    "host": _HOST,
    "shell": f"{_WORD}(?: {_WORD})*|<opaque: (?:{'|'.join(_OPAQUE)})>",
}
PLAIN_HOST = r"(?:[a-z0-9]+(?:\-[a-z0-9]+)*\.)+[a-z]{2,}"
PLAIN_LINK = f"(?:{_HOST})/.*"
PLAIN_URL = f"https?://{PLAIN_LINK}"


@dataclass(frozen=True)
class Range:
    """What a template may give, erring toward more."""

    regex: str
    may_be_skipped: bool
    may_give_several: bool


def placeholders(template: Template) -> list[Json]:
    return [part for part in template if not isinstance(part, str)]


def read_alike(some: Sequence[Template], others: Sequence[Template]) -> bool:
    """Whether the same arguments are valid for both. Neither a prefix nor `lower` ever refuses a value."""

    def reading(template: Template) -> list[Json]:
        return [
            part | {"filters": [name for name in part["filters"] if name != "lower"]} for part in placeholders(template)
        ]

    return sorted(map(canonical_json, map(reading, some))) == sorted(map(canonical_json, map(reading, others)))


def range_of(template: Template, schemas: Sequence[Json | None], pins: Pins) -> Range | None:
    """None if it gives nothing. Arguments meet at least one of `schemas`."""
    pieces, may_be_skipped, may_give_several = [], False, False
    for part in template:
        if isinstance(part, str):
            pieces.append(_literal(part))
        elif (known := _pinned_values(part, pins)) is not None:
            if not known:
                return None
            pieces.append("|".join(map(automata.literal, known)))
            may_give_several |= len(known) > 1
        else:
            arguments = [_argument(schema, part) for schema in schemas]
            # One text can hold any number of addresses or commands, or none.
            is_single = {"email", "shell"}.isdisjoint(part["filters"]) and all(
                argument.is_scalar for argument in arguments
            )
            is_whole = not part["filters"] and "default" not in part and all(a.is_integer for a in arguments)
            pieces.append("-?[0-9]+" if is_whole else _any_value(part))
            may_be_skipped |= not is_single or any(argument.may_be(None) for argument in arguments)
            may_give_several |= not is_single
    return Range("".join(f"(?:{piece})" for piece in pieces), may_be_skipped, may_give_several)


def _any_value(placeholder: Json) -> str:
    if _last_filter(placeholder) == "relpath":
        return "(?:[^/]+(?:/[^/]+)*)?"
    if placeholder["filters"][-2:] == ["path", "tree"]:
        return f"(?:/[^/]+)*/{ALL_UNDER}"
    return _ANY.get(_last_filter(placeholder), ".*")


def recipient_prefix(template: Template) -> str | None:
    """The regex before the address, if each resource of this template is one of the call's recipients."""
    *before, last = template or [""]
    if isinstance(last, str) or placeholders(before) or last["filters"] != ["email"] or "default" in last:
        return None
    prefix = "".join(map(str, before))
    is_recipient = len(last["path"]) == 1 and last["path"][0] in RECIPIENT_ARGUMENTS
    return _literal(prefix) if is_recipient else None


def arguments_for(template: Template, schema: Json | None, regexes: tuple[str, ...]) -> list[dict[Any, Any]]:
    """Values of the placeholders, by path, that match `regexes` in as many ways as could be found."""
    parts = placeholders(template)
    pieces = [automata.literal(p) if isinstance(p, str) else f"({_plain(p, _argument(schema, p))})" for p in template]
    found = []
    for text in overlaps.examples("".join(pieces), regexes):
        values = _split(text, template, pieces)
        typed = (_giving(v, p, _argument(schema, p)) for p, v in zip(parts, values, strict=False))
        found.append({tuple(part["path"]): value for part, value in zip(parts, typed, strict=False)})
    return found


def _giving(text: str, placeholder: Json, argument: Argument) -> str | int:
    """An argument that the placeholder turns into this text."""
    if _last_filter(placeholder) == "tree":
        return text.removesuffix(ALL_UNDER).removesuffix("/") or ("/" if text.startswith("/") else ".")
    if _last_filter(placeholder) == "shell" and text.startswith("<"):
        return _OPAQUE[text.removeprefix("<opaque: ").removesuffix(">")]
    return int(text) if argument.is_integer and text.isdecimal() else text


def several(values: tuple[Any, Any], filters: Collection[str]) -> Any:
    """One argument that gives the resources of both."""
    separator = ", " if "email" in filters else "; " if "shell" in filters else None
    return separator.join(map(str, values)) if separator else list(values)


def around(template: Template, regex: str) -> str | None:
    """The resources whose one value matches `regex`."""
    pieces = (automata.literal(part) if isinstance(part, str) else f"(?:{regex})" for part in template)
    return "".join(pieces) if len(placeholders(template)) == 1 else None


def respellings(value: Any, filters: Collection[str]) -> list[str]:
    """Other arguments that one of these filters turns into the same resource."""
    spelled = {
        "path": [f"/{value}", f"/x/..{value}"],
        "relpath": [f"./{value}", f"x/../{value}"],
        "lower": [str(value).upper()],
        "email": [f"Name <{value}>"],
        "shell": [f" {value}", f"{value}; other"],
        "host": [f"https://{value}/", f"http://{value}/"],
    }
    return [text for name in sorted(filters) for text in spelled.get(name, ())]


def _split(text: str, template: Template, pieces: Sequence[str]) -> list[str]:
    named = (
        piece if isinstance(part, str) else f"(?P<v{n}>{piece})"
        for n, (part, piece) in enumerate(zip(template, pieces, strict=True))
    )
    match = re.fullmatch("".join(named), text, re.DOTALL)
    return list(match.groupdict().values()) if match else []


def _plain(placeholder: Json, argument: Argument) -> str:
    if argument.is_integer:
        return "[1-9][0-9]*|0"
    if (pattern := argument.schema.get("pattern")) and not placeholder["filters"]:
        with suppress(automata.Unsupported):
            automata.automaton(pattern)
            return str(pattern).removeprefix("^").removesuffix("$")
    if _last_filter(placeholder) == "tree":
        return f"{'' if 'relpath' in placeholder['filters'] else '/'}(?:{_SEGMENT}/)*{ALL_UNDER}"
    return _PLAIN.get(_last_filter(placeholder), ".+")


def _argument(schema: Json | None, placeholder: Json) -> Argument:
    return Argument(schema if len(placeholder["path"]) == 1 else None, placeholder["path"][0])


def _last_filter(placeholder: Json) -> str:
    return str(placeholder["filters"][-1]) if placeholder["filters"] else ""


def _pinned_values(placeholder: Json, pins: Pins) -> list[str] | None:
    path = tuple(placeholder["path"])
    if path not in pins:
        return None
    if pins[path] is None and "default" not in placeholder:
        return []
    try:
        values = resources.fill(
            [(msgspec.convert(placeholder | {"path": ["value"]}, Placeholder),)], {"value": pins[path]}, {}
        )
    except Unreadable:
        return None  # It may be a relative path, and depend on the session.
    return values if all(value.isascii() for value in values) else None


def _literal(text: str) -> str:
    """No value may start with a combining mark, so none changes the text before it."""
    return automata.literal(unicodedata.normalize("NFC", text))
