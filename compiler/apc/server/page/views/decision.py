"""One decision, and why it came out as it did."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from apc.errors import NotFound
from apc.explain import explain
from apc.explain.explanation import Finding
from apc.language.canonical import Json
from apc.server.page.rendering import Page
from apc.server.page.views import timeline
from apc.server.page.views.visit import Visit
from apc.sidecar.records import evidence
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Record

_RECORDS_SHOWN = 20


def page(visit: Visit) -> Page:
    record = find(visit.reader, visit.path["decision"])
    return Page("decision.html", account(visit, record) | {"kept": state_of_arguments(visit.reader, record)})


def find(reader: Reader, decision_id: str) -> Record:
    record = reader.record(decision_id)
    if record is None or record.effect is None:
        raise NotFound(f"there is no decision {decision_id!r}")
    return record


def account(visit: Visit, record: Record) -> Json:
    """What never changes about a decision. It reads the session up to there, so an update leaves it out."""
    explanation = explain(visit.reader, record.id, now=visit.now)
    return {
        "explanation": explanation,
        "findings": _grouped(explanation.reasons),
        "record": record.fields,
        "chain": principals.chain_of(visit.reader, record.fields["principal"]),
        "timeline": timeline.ending_at(visit.reader, record.session_id, record.position, length=_RECORDS_SHOWN),
    }


def _grouped(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Several policies of a chain often find the very same thing, which is then told once."""
    groups = defaultdict(list)
    for finding in findings:
        groups[repr(replace(finding, layer=None, policy=None, source=None))].append(finding)
    return list(groups.values())


def state_of_arguments(reader: Reader, record: Record) -> str:
    if "payload_hash" not in record.fields:
        return "never kept"
    if reader.payload_text(record.id) is None:
        return "erased"
    return "intact" if evidence.payload_is_intact(reader, record) else "altered"
