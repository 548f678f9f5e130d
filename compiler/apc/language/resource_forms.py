"""The forms that a template's resources take, as far as the author of a glob can mean them."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from apc.language.automata import literal
from apc.language.vocabulary import OPAQUE_PARTS

_LABEL = r"[a-z0-9_\-]+"
_OCTET = "(?:0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5])"
_GROUP = "(?:0|[1-9a-f][0-9a-f]{0,3})"
_GROUPS = f"(?:{_GROUP}(?::{_GROUP})*)"
NAME = rf"(?:(?:{_LABEL}\.)*[0-9]*[a-z_\-][a-z0-9_\-]*|{_OCTET}(?:\.{_OCTET}){{3}})"
IPV6 = f"(?:{_GROUPS}?::{_GROUPS}?|{_GROUP}(?::{_GROUP}){{7}})"
HOST = f"(?:{NAME}|{IPV6})"
ADDRESS = f'(?:[^A-Z@:<>,; ]+|"[^A-Z@:<>,;]+")@{NAME}'
LINK = rf"(?:[a-z][a-z0-9+.\-]*://)?(?:{NAME}|\[{IPV6}\])(?::[0-9]+)?/.*"

_SPELLING_FILTERS = ("path", "relpath", "host", "email", "shell")


class Form(NamedTuple):
    # The text before the first placeholder.
    start: str
    # The filter that spells that placeholder: empty if there is no such filter, and None if there is no placeholder.
    filter: str | None
    regex: str
    # Whether more follows that placeholder, as the port does in `svc:{name|host}:{port}`.
    goes_on: bool

    @property
    def prefix(self) -> str:
        return self.start.partition(":")[0] if ":" in self.start else ""


@lru_cache(maxsize=4096)
def form_of(parts: tuple[str | tuple[str, ...], ...]) -> Form:
    """Each part is a text, or the filters of a placeholder."""
    texts = [unicodedata.normalize("NFC", part) if isinstance(part, str) else None for part in parts]
    first = next((part for part in parts if not isinstance(part, str)), None)
    pieces = [
        literal(text or "") if isinstance(part, str) else _values(part) for part, text in zip(parts, texts, strict=True)
    ]
    if parts[:1] == (first,) and not _spelling(first or ()) and (texts[1:] or [""])[0] == ":":
        # As in `{system}:{id}`, where the placeholder is the prefix.
        pieces[0] = "[^:/]+"
    start = "".join(filter(None, texts[: texts.index(None) if None in texts else None]))
    regex, goes_on = "".join(f"(?:{piece})" for piece in pieces), None in texts[:-1]
    return Form(start, None if first is None else _spelling(first), regex, goes_on)


def _spelling(filters: tuple[str, ...]) -> str:
    return next((name for name in reversed(filters) if name in _SPELLING_FILTERS), "")


def _values(filters: tuple[str, ...]) -> str:
    upper = "A-Z" if "lower" in filters else ""
    barred = rf"/\\{upper}"
    dotted = rf"(?:\.[^.{barred}]|\.\.[^{barred}])[^{barred}]*"
    segment = f"(?:[^.{barred}][^{barred}]*|{dotted})"
    # A path that starts with `~` or a drive letter is refused.
    first = f"(?:[^.~{barred}](?:[^:{barred}][^{barred}]*)?|{dotted})"
    # A word keeps its quotes only if it is empty, or has white space, a quote or an angle bracket.
    quoted = "'(?:.*[^!#-&(-;=?-~].*)?'"
    word = f"""(?:[^ '"<>{upper}]+|{quoted})"""
    return {
        "path": f"/|(?:/{segment})+",
        "relpath": f"(?:{first}(?:/{segment})*)?",
        "host": HOST,
        "email": ADDRESS,
        "shell": f"""(?:[^ '"<>={upper}]+|{quoted})(?: {word})*|<opaque: (?:{"|".join(OPAQUE_PARTS)})>""",
        "": "[^A-Z]*" if upper else ".*",
    }[_spelling(filters)]
