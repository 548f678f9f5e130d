"""Reading scenario files."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from apc.language.units import MILLION
from apc.language.vocabulary import EFFECTS, LABELS
from apc.lowering.advice import CODES
from apc.manifest.diagnostics import Name, Report, Span, suggestion
from apc.manifest.grammar.common import GLOB, NAME, PROSE, above_zero
from apc.manifest.scalars import Amount, Choice, Count, Flag, Json, Text
from apc.manifest.shapes import Either, Key, ListOf, MapOf, Record, Refined, Tagged
from apc.manifest.tree import Entries, Items, Node, Scalar, read_documents
from apc.sidecar.extract.filters import clean
from apc.sidecar.extract.strict_json import Unreadable

ROOT = "root"


@dataclass(frozen=True)
class Step:
    """`action` is the key that names the step, and `values` has every key's value."""

    action: str
    span: Span
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Scenario:
    name: str
    span: Span
    # The first opens the session.
    steps: tuple[Step, ...]
    # The company's data in OPA.
    opa: Mapping[str, Any] | None = None
    # When it starts, in microseconds since the epoch.
    now: int | None = None


class _Arguments(Json):
    def read(self, node: Node, report: Report) -> Any:
        """Such a call is always denied, so `args: amount:20` would meet `expect: deny` for the wrong reason."""
        value = super().read(node, report)
        if isinstance(node, Scalar) and node.plain and isinstance(value, str):
            advice = "write {name: value}, with a space after the colon; put text that is meant in quotes"
            report.warn(node.span, "these arguments are read as one text", advice)
        return value


def _values(*, span: Span, given: Mapping[str, Span], **values: Any) -> dict[str, Any]:
    return values


def _step(action: str, keys: dict[str, Key]) -> Record:
    return Record(lambda *, span, given, **values: Step(action, given[action], values), keys)


def _scenario(*, span: Span, given: Mapping[str, Span], name: str, steps: tuple[Step, ...], **opening: Any) -> Scenario:
    data, now = opening.pop("opa", None), opening.pop("now", None)
    return Scenario(name, span, (Step("open", given["agent"], {"open": opening}), *steps), data, now)


def _instant(text: Name, span: Span, report: Report) -> int | None:
    with suppress(ValueError):
        stated = datetime.fromisoformat(text)
        if (microseconds := round(stated.replace(tzinfo=stated.tzinfo or UTC).timestamp() * MILLION)) > 0:
            return microseconds
    report.error(span, f"`{text}` is not a time after 1970", "write it as 2030-01-31T09:00:00Z")
    return None


def _names_its_principals(scenario: Scenario, _span: Span, report: Report) -> Scenario:
    known = {ROOT}
    for step in scenario.steps:
        for key in ("by", "revoke", "resume", "close"):
            name = step.values.get(key)
            if isinstance(name, Name) and name not in known:
                advice = suggestion(name, known, "name it with `as` on an earlier `delegate`")
                report.error(name.span, f"unknown principal `{name}`", advice)
        known.add(step.values.get("as", ROOT))
    return scenario


def _resource(text: Name, span: Span, report: Report) -> str | None:
    """As a call's arguments would give it."""
    try:
        return clean(text)
    except Unreadable as error:
        report.error(span, f"no resource holds {error}", "take that out of the name")
        return None


def _one_resource(name: str, span: Span, report: Report) -> str:
    if "*" in name:
        report.error(span, "`add_labels` takes no wildcard", "name each resource in full")
    return name


class _ByResource(MapOf):
    def read(self, node: Node, report: Report) -> Any:
        if isinstance(node, Entries) and not node.entries:
            report.error(node.span, "this step names no resource", "write it as {RESOURCE: [LABEL]}")
        return super().read(node, report)


_OPENING = {
    "agent": Key(NAME, "The agent to open a session for.", required=True),
    "user": Key(NAME, "On whose behalf."),
    "context": Key(Json(mapping_only=True), "What conditions read as session.x."),
    "intent": Key(Either("a name or a mapping", {Scalar: NAME, Entries: Json()}), "A named or an inline intent."),
    "request": Key(PROSE, "The user's own words."),
}
_BY = {"by": Key(NAME, "The principal that acts. Default: root.")}
_BECAUSE = {"because": Key(ListOf(Choice("reason code", CODES)), "Codes that must be among the reasons.")}
_GRANT = Either("true, or a list of globs", {Scalar: Flag(), Items: ListOf(GLOB, 1)})
_LAST = Key(Choice("request", ["last"]), "The latest request.", required=True)
_REVIEWER = {"reviewer": Key(NAME, "Who answers. Default: scenario.")}
_GROUPS = {"groups": Key(ListOf(NAME), "The groups that the reviewer is in. Default: none.")}
_EFFECT = Choice("effect", EFFECTS)
_MAY_EXPECT = {"expect": Key(_EFFECT, "Default: allow.")} | _BECAUSE
_LABEL, _RESOURCE = Choice("label", LABELS), Refined(NAME, _resource)
_ADDED = _ByResource(Refined(_RESOURCE, _one_resource), ListOf(_LABEL, 1, None, "this adds no label", "name one"))
_EXPECTED = _ByResource(_RESOURCE, ListOf(_LABEL))
_CHARGE = Record(_values, {"tokens": Key(Json(), "Tokens used."), "spend_usd": Key(Json(), "Dollars spent.")})

_STEPS = {
    "call": {
        "call": Key(NAME, "The tool.", required=True),
        "args": Key(_Arguments(), "Its arguments, as a mapping or as JSON text."),
        "facts": Key(Json(mapping_only=True), "What the host says about this call."),
        "definition": Key(Json(mapping_only=True), "The tool as its server lists it now."),
        "result": Key(Json(), "What the tool returns, if the call is allowed."),
        "failed": Key(Flag(), "true reports that it failed, if the call is allowed."),
        "times": Key(above_zero(Count(), "remove the step"), "How often the call is made. Default: once."),
        "expect": Key(_EFFECT, "It is allow, deny or require_approval.", required=True),
    }
    | _BECAUSE
    | _BY,
    "delegate": {"delegate": Key(NAME, "The sub-agent.", required=True), "as": Key(NAME, "What `by` calls it.")}
    | _MAY_EXPECT
    | _BY,
    "open": {"open": Key(Record(_values, _OPENING), "Another session, which becomes root.", required=True)}
    | _MAY_EXPECT,
    "answer": {"answer": Key(Json(may_be_null=False), "What the agent hands back.", required=True)} | _MAY_EXPECT | _BY,
    "credential": {
        "credential": Key(NAME, "The system to get a token for.", required=True),
        "scopes": Key(ListOf(NAME, 1), "Default: all that are permitted."),
    }
    | _MAY_EXPECT
    | _BY,
    "request": {"request": Key(PROSE, "A later turn of the user.", required=True)},
    "reset_spend": {"reset_spend": Key(NAME, "An agent whose lifetime spend an operator resets.", required=True)},
    "add_labels": {
        "add_labels": Key(_ADDED, "By resource, labels that another session stores.", required=True),
        "late": Key(Flag(), "true has the calls that have no result yet take them on."),
    },
    "expect_labels": {"expect_labels": Key(_EXPECTED, "By resource, all the labels it must have.", required=True)},
    "clear_labels": {"clear_labels": Key(NAME, "A resource whose labels an operator clears.", required=True)},
    "charge": {"charge": Key(_CHARGE, "Usage that the host reports.", required=True)} | _BY,
    "wait": {"wait": Key(Amount(), "Seconds by which the clock moves.", required=True)},
    "approve": {"approve": _LAST, "grant": Key(_GRANT, "Also cover all repeats, or some.")} | _REVIEWER | _GROUPS,
    "reject": {"reject": _LAST} | _REVIEWER,
    **{key: {key: Key(NAME, "A principal.", required=True)} for key in ("revoke", "resume", "close")},
}
_STEP = Tagged("a step", {action: _step(action, keys) for action, keys in _STEPS.items()})
_SCENARIO = Record(
    _scenario,
    {
        "name": Key(PROSE, "What this scenario shows.", required=True),
        "steps": Key(ListOf(_STEP, 1, None, "a scenario needs a step", "add one"), "What happens.", required=True),
        "opa": Key(Json(mapping_only=True), "What conditions read as opa.x."),
        "now": Key(Refined(Text("a time"), _instant), "When it starts, in ISO 8601. Default: the present."),
    }
    | _OPENING,
)
_FILE = Record(
    _values,
    {"tests": Key(ListOf(Refined(_SCENARIO, _names_its_principals)), "The scenarios.", required=True)},
    extensible=True,
)


def read_scenarios(path: Path, report: Report) -> Iterator[Scenario]:
    for node in read_documents(path, path.name, report):
        if content := _FILE.read(node, report):
            yield from content["tests"]
