"""`provenance`, `trusted_args` and `vouches`: a value must come from somewhere that the policy trusts."""

from collections.abc import Iterator

from apc.ir import readings
from apc.ir.atoms import ValuesVouched
from apc.ir.checks import Check
from apc.ir.node import Pattern
from apc.ir.program import ValueKind
from apc.language import globs
from apc.language.paths import Path, record_and_field
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import agent_origin, finding, key_origin
from apc.manifest.fields import Field
from apc.manifest.model import Document, Vouch


class Provenance(Feature):
    advice = {"provenance": Advice()}

    def checks(self, call: Call) -> Iterator[Check]:
        """The values stay out of these findings, since evidence keeps a finding for good."""
        if self.policy is not call.agent:
            return
        at = key_origin(self.policy, "provenance") if self.policy.provenance else agent_origin(self.policy)
        for links, what, arguments in (
            (False, "a value of the kind {kind}", call.reading.trusted),
            (True, "a link", call.reading.links),
        ):
            if arguments:
                message = f"nothing vouches for {what} in {{argument}}"
                found = finding(at, "provenance", message, effect=REQUIRE_APPROVAL, shows=("argument",))
                yield Check(ValuesVouched(links), found)


def value_kinds(agent: Document) -> dict[str, ValueKind] | None:
    if agent.provenance is None:
        return None
    return {
        str(name): ValueKind(kind.from_request, Pattern(globs.permitting_values(name, kind.allow)))
        for name, kind in agent.provenance.kinds.items()
    }


def vouch_of(vouch: Vouch) -> readings.Vouch:
    matches = (
        readings.FieldMatch(_in_record(each.source, vouch), globs.permitting(each.globs)) for each in vouch.only_if
    )
    return readings.Vouch(
        kind=vouch.kind,
        path=vouch.source.path,
        links=vouch.links,
        classes=tuple(sorted(set(vouch.classes))),
        named_by=_in_record(vouch.named_by, vouch) if vouch.named_by else None,
        only_if=tuple(matches),
    )


def _in_record(other: Field, vouch: Vouch) -> Path:
    """It may be written from the record, or from the top as `field` is."""
    to_records = record_and_field(vouch.source.path)[0]
    return other.path[len(to_records) :] if other.path[: len(to_records)] == to_records else other.path
