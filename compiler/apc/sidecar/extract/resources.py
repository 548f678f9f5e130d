"""Filling in a tool's resource templates."""

import itertools
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from apc.ir.readings import Placeholder, Template
from apc.language.text import joins_what_precedes
from apc.sidecar.extract.addresses import mailboxes, urls
from apc.sidecar.extract.filters import FILTERS, clean
from apc.sidecar.extract.strict_json import LARGEST_BYTES, Unreadable

MOST_RESOURCES = 1000

PARENT_SEGMENT = re.compile(r"(?:^|[/\\])\.\.(?:[/\\]|\Z)")
_TOO_MANY = f"over {MOST_RESOURCES:,} resources"


def fill(templates: Sequence[Template], args: Mapping[str, Any], context: Mapping[str, Any]) -> list[str]:
    resources: dict[str, None] = {}
    size = 0
    for template in templates:
        for pieces in itertools.product(*_choices(template, args, context)):
            resource = unicodedata.normalize("NFC", "".join(pieces))
            size += len(resource)
            if size > 4 * LARGEST_BYTES:
                raise Unreadable("resources that are too long in all")
            resources[_without_parent_segment(resource)] = None
    if len(resources) > MOST_RESOURCES:
        raise Unreadable(_TOO_MANY)
    if templates and not resources:
        raise Unreadable(f"no resource; give {_names([part for template in templates for part in template])}")
    return list(resources)


def show_path(path: Sequence[str | None]) -> str:
    return "".join("[]" if step is None else f".{step}" for step in path).removeprefix(".")


def _names(parts: Sequence[str | Placeholder]) -> str:
    paths = dict.fromkeys(show_path(part.path) for part in parts if not isinstance(part, str))
    return " or ".join(f"`{path}`" for path in paths)


def _choices(template: Template, args: Mapping[str, Any], context: Mapping[str, Any]) -> list[list[str]]:
    """What may stand at each position. A position with no choice means that the template is skipped."""
    choices, given, absent = [], False, []
    for part in template:
        if isinstance(part, str):
            choices.append([part])
            continue
        try:
            values = values_at(args, part.path)
            given = given or values.count(None) < len(values)
            choices.append(_spelled(_with_default(values, part), part.filters, context))
        except Unreadable as error:
            raise Unreadable(f"{error} in {_names([part])}") from None
        if not choices[-1]:
            absent.append(part)
    if given and absent and len(absent) < sum(not isinstance(part, str) for part in template):
        raise Unreadable(f"only part of a resource; give {_names(absent)} too")
    if math.prod(map(len, choices)) > MOST_RESOURCES:
        raise Unreadable(_TOO_MANY)
    return choices


def values_at(value: Any, path: Sequence[str | None]) -> list[Any]:
    """Every value at the path, with None for each place where there is none."""
    if value is None:
        return [None]
    if not path:
        if isinstance(value, list) and None in value:
            raise Unreadable("a list with a null")
        return value if isinstance(value, list) else [value]
    step, rest = path[0], path[1:]
    if step is None and isinstance(value, list):
        return [found for item in value for found in values_at(item, rest)]
    if step is not None and isinstance(value, dict):
        return values_at(value.get(step), rest)
    raise Unreadable("a value of the wrong shape")


def _with_default(values: list[Any], placeholder: Placeholder) -> list[Any]:
    if placeholder.default is not None:
        return [placeholder.default if value is None else value for value in values or [None]]
    missing = values.count(None)
    if 0 < missing < len(values):
        raise Unreadable("an item without its value")
    return [] if missing else values


def _spelled(values: list[Any], filters: Sequence[str], context: Mapping[str, Any]) -> list[str]:
    if any(isinstance(value, bool) or not isinstance(value, str | int) for value in values):
        raise Unreadable("a value that is neither text nor a whole number")
    if "email" in filters or "host" in filters:
        urls.refuse_long(values if "email" in filters else map(urls.unicode_authority, values))
    texts = [mailboxes.unfolded(str(value)) if "email" in filters else str(value) for value in values]
    # A command line may have several lines, and `shell` puts out no control character.
    texts = texts if "shell" in filters[:1] else list(map(clean, texts))
    for name in filters:
        texts = [result for text in texts for result in FILTERS[name](text, context)]
    # After `doc`, an accent would turn the `c` into another letter, and `doc*` would no longer match.
    if any(map(joins_what_precedes, texts)):
        raise Unreadable("a value that starts with a combining mark")
    return list(dict.fromkeys(map(_without_parent_segment, texts)))


def _without_parent_segment(text: str) -> str:
    if PARENT_SEGMENT.search(text):
        raise Unreadable("a `..` segment")
    return text
