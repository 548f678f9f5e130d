"""Finding forbidden content in a call, and keeping it out of all that is stored or said about the call."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from apc.language.canonical import Json
from apc.language.hosts import unicode_name
from apc.language.text import printable, shortened
from apc.protocol.questions import Content
from apc.sidecar.extract import detectors
from apc.sidecar.extract.detectors import Span
from apc.sidecar.extract.strict_json import Unreadable

MOST_FIELDS_OF_A_KIND = 10
_MOST_RESPELLED = 100
_PUNYCODE = re.compile(r"xn--[a-z0-9-]+")
_UNCHECKED = "[not kept, since the sidecar lacks its `content` extra]"


class Scanner:
    """Serves one call, and remembers what it has found there."""

    def __init__(self, kinds: Sequence[str], patterns: Mapping[str, str]) -> None:
        self._detectors = {
            kind: detectors.of_pattern(patterns[kind]) if kind in patterns else detectors.BUILT_IN[kind]
            for kind in kinds
        }
        self._spans: dict[str, list[tuple[Span, str]]] = {}

    def found_in(self, args: Json) -> list[Content]:
        """Raises Unreadable."""
        found: dict[tuple[str, str], None] = {}
        counts: Counter[str] = Counter()
        try:
            for path, text in _texts(args, ()):
                for kind in dict.fromkeys(kind for _, kind in self._scanned(text)):
                    if counts[kind] < MOST_FIELDS_OF_A_KIND:
                        counts[kind] += 1
                        found[kind, self._field(path)] = None
        except ImportError:
            raise Unreadable("content that the sidecar cannot check without its `content` extra") from None
        return [Content(kind, field) for kind, field in found]

    def hidden(self, value: Any) -> Any:
        """A copy with the kind in place of each match."""
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.hidden, value))
        if not _is_scanned(value):
            return value
        try:
            return self._without_matches(str(value)) if self._scanned(str(value)) else value
        except ImportError:
            return _UNCHECKED

    def hidden_in_derived(self, texts: Any, args: Any) -> Any:
        """For what was made from the arguments. A filter may have cut a match, or put it in lower case or punycode."""
        try:
            matches = {text[slice(*span)] for _, text in _texts(args, ()) for span, _ in self._scanned(text)}
        except ImportError:
            return self.hidden(texts)
        return _without(self.hidden(texts), sorted({match.lower() for match in matches}))

    def _scanned(self, text: str) -> list[tuple[Span, str]]:
        if text not in self._spans:
            self._spans[text] = sorted((span, kind) for kind, find in self._detectors.items() for span in find(text))
        return self._spans[text]

    def _without_matches(self, text: str) -> str:
        pieces, position = [], 0
        for (start, end), kind in self._scanned(text):
            if start >= position:
                pieces += [text[position:start], f"[{kind.partition(':')[0]}]"]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _field(self, path: Sequence[str | int]) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{self._without_matches(step)}" for step in path)
        return shortened(printable("".join(steps).removeprefix(".")), 120)


def _texts(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Keys and whole numbers can carry content too."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), key
            yield from _texts(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index))
    elif _is_scanned(value):
        yield path, str(value)


def _is_scanned(value: Any) -> bool:
    return type(value) in (str, int)


def _without(value: Any, matches: Sequence[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, matches) for item in value]
    if isinstance(value, dict):
        return {key: _without(item, matches) for key, item in value.items()}
    if not (isinstance(value, str) and matches):
        return value
    forms = {value.lower(), _PUNYCODE.sub(lambda label: unicode_name(label[0]), value)}
    is_tainted = len(matches) > _MOST_RESPELLED or any(match in form for match in matches for form in forms)
    return "[hidden]" if is_tainted else value
