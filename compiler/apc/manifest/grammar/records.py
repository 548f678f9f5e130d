"""What a session keeps of results, and the keys of a policy that go with that."""

import keyword
import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from apc.language.paths import EACH_VALUE
from apc.language.text import has_surrogate
from apc.language.units import is_exact
from apc.manifest import model
from apc.manifest.conditions.references import RESERVED, SOURCES
from apc.manifest.diagnostics import Name, Report, Span
from apc.manifest.fields import Field, read_argument_field, read_result_field
from apc.manifest.grammar.common import (
    CLASS,
    EFFECT_KEY,
    EXPRESSION,
    GLOB,
    LABEL_KEYS,
    TELL_KEY,
    above_zero,
    selector_list,
)
from apc.manifest.scalars import Amount, Flag, Json, Text
from apc.manifest.shapes import Either, Key, ListOf, MapOf, Record, Refined, one_or_more
from apc.manifest.tree import Entries, Items

_OF_ARGUMENTS = "args."


def _is_a_name(name: Name, span: Span, report: Report) -> Name | None:
    if name.isidentifier() and name.isascii() and not keyword.iskeyword(name):
        return name
    report.error(span, f"a condition could not name `{name}`", "use letters, digits and `_`, and no reserved word")
    return None


def _is_free(name: Name, span: Span, report: Report) -> Name | None:
    if name in (*RESERVED, *SOURCES):
        report.error(span, f"`{name}` means something else in a condition", "choose another name")
        return None
    return name


def _key_part(text: Name, span: Span, report: Report) -> model.KeyPart | None:
    of_arguments = text.startswith(_OF_ARGUMENTS)
    path = Name.at(text.removeprefix(_OF_ARGUMENTS), span)
    source = (read_argument_field if of_arguments else read_result_field)(path, span, report)
    return model.KeyPart(source, of_arguments) if source and _is_one_value(source, span, report) else None


def _shared(text: Name, span: Span, report: Report) -> Field | None:
    part = _key_part(Name.at(_OF_ARGUMENTS + text.removeprefix(_OF_ARGUMENTS), span), span, report)
    return part.source if part else None


def _is_one_value(source: Field, span: Span, report: Report) -> Field | None:
    if {None, EACH_VALUE}.isdisjoint(source.path):
        return source
    report.error(span, "this must be one value, so it has no `[]` and no `*`", "to keep each item, use `each`")
    return None


def _argument(part: model.KeyPart, span: Span, report: Report) -> Field | None:
    if not part.of_arguments:
        report.error(span, "a call forgets before it has a result", f"write {_OF_ARGUMENTS}{part.source.text}")
    return part.source if part.of_arguments else None


def _is_exact_data(value: Any, span: Span, report: Report) -> Any:
    def leaves(part: Any) -> Iterator[Any]:
        inner = [*part, *part.values()] if isinstance(part, dict) else part if isinstance(part, list) else None
        yield from [part] if inner is None else (leaf for each in inner for leaf in leaves(each))

    for leaf in leaves(value):
        is_number = type(leaf) in (int, float)
        if is_number and not (abs(leaf) < 2**63 and math.isfinite(leaf) and is_exact(Decimal(repr(leaf)))):
            report.error(span, f"`{leaf}` cannot be held exactly", "stay below 2^63, with at most six decimal places")
            return None
        if isinstance(leaf, str) and has_surrogate(leaf):
            report.error(span, "this text holds a lone surrogate", "write the whole character")
            return None
    return value


def _selects_calls(entry: model.Prerequisite, _span: Span, report: Report) -> model.Prerequisite:
    if not entry.given.keys() & {"tools", "classes"}:
        report.error(entry.span, "this prerequisite has no selector", "give it `tools` or `classes`")
    return entry


def _by_key(keys: Mapping[Name, tuple[Field, ...]], _span: Span, _report: Report) -> tuple[model.Forgotten, ...]:
    return tuple(model.Forgotten(*each) for each in keys.items())


_NAME = Refined(Text("a name"), _is_a_name)
_FIELD = Refined(Text("a field in quotes"), read_result_field)
_KEY_PART = Refined(Text("a key"), _key_part)
_KEY = "a path, or a list of them"

_REMEMBERED = Record(
    model.Remembered,
    {
        "each": Key(_FIELD, 'Where the records are, as in "orders[]". Default: the whole result.'),
        "key": Key(one_or_more(_KEY_PART, _KEY), "A path in the record, `.` or args.NAME. Default: one record only."),
        "keep": Key(one_or_more(_FIELD, _KEY), "The paths that are kept. `.` keeps a plain value."),
    },
    may_be_null=True,
)

RECORD_FACTS = {
    "remembers": Key(MapOf(_NAME, _REMEMBERED), "By kind, the records that the session keeps of a result."),
    "forgets": Key(
        Either(
            "a list of kinds, or {KIND: args.NAME}",
            {
                Items: ListOf(Refined(_NAME, lambda kind, _span, _report: model.Forgotten(kind))),
                Entries: Refined(MapOf(_NAME, one_or_more(Refined(_KEY_PART, _argument), _KEY)), _by_key),
            },
        ),
        "The kinds, or the one record of each, that an admitted call makes stale.",
    ),
}

_PREREQUISITE = Record(
    model.Prerequisite,
    {
        "tools": Key(selector_list(GLOB), "Globs of tool names."),
        "classes": Key(selector_list(CLASS), "Action classes."),
        "after": Key(ListOf(CLASS, 1), "A call of one of these classes must have had its result.", required=True),
        "same": Key(
            ListOf(Refined(Text("an argument"), _shared)),
            "Arguments that the two calls share.",
        ),
        "within_seconds": Key(above_zero(Amount(), "remove it for no time limit"), "How long the earlier call counts."),
        "unless_since": Key(ListOf(CLASS), "A later call of one of these classes cancels the earlier one."),
        "once": Key(Flag(), "true: an admitted call uses the earlier one up."),
    }
    | EFFECT_KEY
    | TELL_KEY
    | LABEL_KEYS,
)

RECORD_KEYS = {
    "constants": Key(
        MapOf(_NAME, Refined(Json(may_be_null=False), _is_exact_data)), "Data that conditions read as constants.NAME."
    ),
    "let": Key(MapOf(Refined(_NAME, _is_free), EXPRESSION), "Names for parts of this document's conditions."),
    "requires": Key(ListOf(Refined(_PREREQUISITE, _selects_calls)), "Calls that need an earlier call."),
}
