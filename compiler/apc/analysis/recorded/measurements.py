"""What a sidecar would have measured in arguments that are gone, for `content`, `egress` and `style`."""

from collections import defaultdict

from apc.analysis.recorded.gaps import Gaps
from apc.analysis.recorded.inputs import Input
from apc.analysis.recorded.judging import Doubt
from apc.analysis.recorded.precedents import raised_then
from apc.analysis.recorded.recording import reasons_of
from apc.ir.atoms import Atom, HostsMatch, LacksContent, StyleFits
from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, STATE_CHANGE_OR_EGRESS

_AFTER_STYLE = {"style", "approval_rejected", "budget_denials"}


def measured(gaps: Gaps) -> tuple[Json, list[Doubt]]:
    """Those fields of the input's `call` as far as the record shows them, and a doubt for each entry that it cannot."""
    found = [{key: each["detail"][key] for key in ("kind", "field")} for each in reasons_of(gaps.record, "content")]
    known: Json = {"content": found, "hosts": [], "texts": []}
    doubtful, differs = defaultdict[tuple[str, str], list[object]](list), _differs(gaps)
    for check in gaps.new.checks() + gaps.new.advisories:
        if not (failing := _failing(check.test, gaps)):
            continue
        field, measurement = failing
        if (raised := raised_then(check, gaps, differs)) is None:
            doubtful[field, Doubt.name_of(check)].append(measurement)
        elif raised and field != "content":
            known[field] += raised[0]["detail"].get("hosts", [measurement])
    entries = sorted(doubtful.items(), key=lambda item: item[0][0])
    return known, [Doubt(name, {"call": {field: known[field] + more}}) for (field, name), more in entries]


def _differs(gaps: Gaps) -> dict[Input, bool]:
    # A refused host may have been a resource, which only the same `resource` would give again.
    may_be_a_resource = bool(reasons_of(gaps.record, "egress")) and not gaps.reads_alike("templates")
    objections = {each["code"] for each in gaps.record["reasons"] if each["effect"] != ALLOW}
    return {
        "content": STATE_CHANGE_OR_EGRESS not in gaps.profile.get("properties", ()),
        "hosts": may_be_a_resource or not gaps.reads_alike("texts", "urls"),
        # Where something else objected, style may have been skipped.
        "texts": not objections <= _AFTER_STYLE or not gaps.reads_alike("texts"),
    }


def _failing(test: Atom, gaps: Gaps) -> tuple[str, object] | None:
    """If the test is of a measurement: its field of `call`, and an item with which it fails."""
    match test:
        case LacksContent(kind):
            return "content", {"kind": kind, "field": "?"}
        case HostsMatch(links=True):
            return "hosts", ""
        case StyleFits(metric, below=below, fewest_words=words):
            # A text has every metric, and the others are just within their bounds.
            bounds = (check.test for check in gaps.new.advisories if isinstance(check.test, StyleFits))
            values = dict(sorted(((each.metric, each.below - 1) for each in bounds), reverse=True)) | {metric: below}
            metrics = {name: {"value": value, "lowest_in": 1, "highest_in": 1} for name, value in values.items()}
            return "texts", {"argument": "a text that is not kept", "words": words, "metrics": metrics}
    return None
