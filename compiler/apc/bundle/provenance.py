"""Lowering what vouches for the values of arguments."""

from apc.bundle.origins import origin
from apc.language import globs
from apc.language.canonical import Json
from apc.language.paths import record_and_field
from apc.manifest.fields import Field
from apc.manifest.model import Document, Kind, Provenance, Vouch


def lower_provenance(agent: Document, provenance: Provenance) -> Json:
    return {
        "kinds": {name: _kind(name, kind) for name, kind in provenance.kinds.items()},
        "origin": origin(agent, "provenance", agent.given["provenance"]),
    }


def lower_vouch(vouch: Vouch) -> Json:
    lowered: Json = {"kind": vouch.kind, "path": list(vouch.source.path), "links": vouch.links}
    if vouch.named_by:
        lowered["named_by"] = _in_record(vouch.named_by, vouch)
    if vouch.only_if:
        lowered["only_if"] = [
            {"path": _in_record(match.source, vouch), "regex": globs.permitting(match.globs)} for match in vouch.only_if
        ]
    return lowered | {"classes": sorted(set(vouch.classes))}


def _in_record(other: Field, vouch: Vouch) -> list[str | None]:
    """It may be written from the record, or from the top as `field` is."""
    to_records = record_and_field(vouch.source.path)[0]
    return list(other.path[len(to_records) :] if other.path[: len(to_records)] == to_records else other.path)


def _kind(name: str, kind: Kind) -> Json:
    return {"from_request": kind.from_request, "allow": {"regex": globs.permitting_values(name, kind.allow)}}
