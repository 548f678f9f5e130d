"""The guard rails that a policy can set: limits, egress, content, style and credentials."""

import re
from decimal import Decimal
from typing import Any, TypeVar

from apc.language.globs import in_punycode
from apc.language.vocabulary import CONTENT_KINDS, LIMIT_SCOPES, STYLE_LIMITS, STYLE_METRICS
from apc.manifest import model
from apc.manifest.diagnostics import Name, Report, Span
from apc.manifest.fields import read_argument_field
from apc.manifest.grammar.common import (
    CLASS,
    CONDITION,
    EFFECT_KEY,
    GLOB,
    LABEL_KEYS,
    NAME,
    TELL_KEY,
    above_zero,
    selector_list,
)
from apc.manifest.scalars import Amount, Choice, Count, Flag, Text
from apc.manifest.shapes import Either, Key, ListOf, MapOf, Record, Refined, Schema, Shape
from apc.manifest.tree import Entries, Items, Node, Scalar

_HOST_GLOB = re.compile(r"[A-Za-z0-9_.*?-]+|[0-9a-fA-F*]*:[0-9a-fA-F*]*:[0-9a-fA-F:*]*")
# RFC 6749 joins scopes with spaces.
_SCOPE = re.compile(r"[!#-\[\]-~]+")
_STARTS_AN_EXPRESSION = re.compile(r"[A-Za-z_(]|[0-9.]+ *[-+*]|[0-9.]+ +if ")
_Counting = TypeVar("_Counting", model.Limit, model.AtMost)


def can_count(entry: _Counting, _span: Span, report: Report) -> _Counting:
    given = entry.given
    if not given.keys() & {"tools", "classes", "distinct"}:
        what = "limit" if isinstance(entry, model.Limit) else "outcome"
        report.error(entry.span, f"this {what} has no selector", 'give it `tools` or `classes`; `tools: ["*"]` is all')
    if "sum" in given and "distinct" in given:
        report.error(given["distinct"], "a limit has `sum` or `distinct`, not both", "write two limits")
    if "distinct" in given and "resource" in entry.per:
        report.error(given["per"], "each resource is one distinct resource", "count per session, agent or user")
    if "sum" not in given and isinstance(entry.max, Decimal) and entry.max != int(entry.max):
        report.error(given["max"], "a count is a whole number", "to add up an argument, name it with `sum`")
    return entry


class _Maximum(Shape):
    """What is meant as a number is read as one, so that `1,000` is not taken for an expression."""

    expected = "a number, or an expression"

    def read(self, node: Node, report: Report) -> Any:
        is_expression = isinstance(node, Scalar) and not node.is_null and _STARTS_AN_EXPRESSION.match(node.text)
        return (CONDITION if is_expression else Amount()).read(node, report)

    def schema(self) -> Schema:
        return {"anyOf": [Amount().schema(), {"type": "string", "pattern": f"^(?:{_STARTS_AN_EXPRESSION.pattern})"}]}


def _scope_of(names: tuple[str, ...], span: Span, report: Report) -> str | None:
    if (scope := " and ".join(sorted(set(names), reverse=True))) in LIMIT_SCOPES:
        return scope
    report.error(span, "only `session` and `resource` go together", "write [session, resource], or one of them")
    return None


_PER = Choice("scope", [scope for scope in LIMIT_SCOPES if " " not in scope])
COUNTING_KEYS = {
    "tools": Key(selector_list(GLOB), "Globs of tool names."),
    "classes": Key(selector_list(CLASS), "Action classes."),
    "max": Key(_Maximum(), "The most that is allowed, this call included.", required=True),
    "except_failed": Key(Flag(), "true takes a call off the count once the host reports that it failed."),
    "sum": Key(Refined(Text("an argument"), read_argument_field), "Add up this argument, in place of counting."),
}
_LIMIT = Record(
    model.Limit,
    COUNTING_KEYS
    | {
        "distinct": Key(GLOB, "Count the different resources that match this glob, in place of calls."),
        "per": Key(
            Either("a scope, or [session, resource]", {Scalar: _PER, Items: Refined(ListOf(_PER, 1), _scope_of)}),
            "Default: session. agent, user and resource span sessions.",
        ),
        "window_seconds": Key(above_zero(Amount(), "remove it to count for good"), "Count only this far back."),
    }
    | EFFECT_KEY
    | TELL_KEY
    | LABEL_KEYS,
)


def _is_a_host(glob: Name, span: Span, report: Report) -> Name:
    if not _HOST_GLOB.fullmatch(in_punycode(glob)):
        advice = 'write a host alone, with no scheme, port or path, as in "*.corp.example"'
        advice += "" if glob.isascii() else "; write this name in punycode"
        report.error(span, f"`{glob}` is not a glob of hosts", advice)
    return glob


def _is_re2(pattern: Name, span: Span, report: Report) -> Name | None:
    try:
        import re2
    except ImportError:
        report.error(span, "checking a pattern needs the `content` extra", 'install it with pip install ".[content]"')
        return None
    options = re2.Options()
    options.log_errors = False
    try:
        if re2.compile(str(pattern), options).search(""):
            report.error(span, "this pattern matches empty text, and so every call", "make some part of it required")
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        report.error(span, f"this is not an RE2 pattern: {cause}", "RE2 has no lookaround and no back-references")
    return pattern


_PATTERN = Record(
    model.Pattern,
    {
        "name": Key(NAME, "What findings call it.", required=True),
        "pattern": Key(Refined(Text("a pattern in single quotes"), _is_re2), "RE2, found anywhere in a text.", True),
    },
)
_KIND = Either("a kind, or {name, pattern}", {Scalar: Choice("kind", CONTENT_KINDS), Entries: _PATTERN})


def _band(ends: tuple[Decimal, ...], span: Span, report: Report) -> model.Band | None:
    if ends[0] < ends[1]:
        return model.Band(*ends)
    report.error(span, "a band has a width", "write the lower end first")
    return None


def _values(*, span: Span, given: object, **values: Any) -> dict[str, Any]:
    return values


_BAND = Refined(ListOf(Amount(), 2, 2, "a band has two ends", "write [low, high]"), _band)
_PROFILE = Record(
    model.StyleProfile,
    {
        "bands": Key(
            Record(_values, {metric: Key(_BAND, "The usual range, as [low, high].") for metric in STYLE_METRICS}),
            "A text is stopped if a metric is a full band's width outside its band.",
        ),
        "limits": Key(
            Record(_values, {name: Key(Count(most=10**6), "The most words in one.") for name in STYLE_LIMITS}),
            "A text is stopped if it is over one of these.",
        ),
    },
)


def _is_a_scope(scope: Name, span: Span, report: Report) -> Name:
    if not _SCOPE.fullmatch(scope):
        report.error(span, 'a scope is printable ASCII with no space, `"` or `\\`', "list each scope by itself")
    return scope


_HOSTS = Key(ListOf(Refined(GLOB, _is_a_host)), "Globs of the only hosts that may be reached.", required=True)
_KINDS = Key(ListOf(_KIND, 1), "Kinds of content, and patterns of your own.", required=True)

GUARD_KEYS = {
    "limits": Key(ListOf(Refined(_LIMIT, can_count)), "Ceilings on calls, on a sum, or on distinct resources."),
    "egress": Key(Record(model.Egress, {"allow": _HOSTS}), "Covers host: resources, and links in text_args."),
    "content": Key(
        Record(model.Content, {"deny": _KINDS} | EFFECT_KEY), "What a call with state_change_or_egress may not carry."
    ),
    "style": Key(
        Record(model.Style, {"profile": Key(_PROFILE, "What the text should be like.")}),
        "Measures text_args. It is no security boundary.",
    ),
    "credentials": Key(
        MapOf(NAME, ListOf(Refined(Text("a scope"), _is_a_scope))), "For each system, the scopes that a token may have."
    ),
}
