"""What the store knows of one call's values and of the things that it reads and writes."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from apc.language.canonical import Json
from apc.language.vocabulary import LabelName
from apc.protocol.questions import Value
from apc.protocol.verdicts import Allow, Next, Verdict
from apc.sidecar.access.keys import Key
from apc.sidecar.extract.arguments import Call
from apc.sidecar.flows import labels
from apc.sidecar.flows.provenance import Ledger, Sighting
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Label, Voucher


class Lookups(Struct, frozen=True):
    call: Call
    sightings: Sequence[Sighting] = ()
    stored: Sequence[Label] = ()

    @classmethod
    def make(cls, call: Call, snapshot: Snapshot, reader: Reader, key: Key) -> Self:
        lookups = cls(call, stored=labels.stored_with(reader, call.reads) if call.reads else ())
        if not call.values:
            return lookups
        ledger, kept = Ledger.of(snapshot.chain[0], reader, key), snapshot.carried_over
        return replace(lookups, sightings=[Sighting.look_up(value, ledger, reader, kept) for value in call.values])

    @property
    def _is_empty(self) -> bool:
        return not (self.call.values or self.call.reads or self.call.writes)

    def are_current(self, reader: Reader) -> bool:
        """Labels belong to no session, so no session's version tells of a change to them."""
        return not self.call.reads or _names(labels.stored_with(reader, self.call.reads)) == _names(self.stored)

    @property
    def values(self) -> list[Value]:
        return [sighting.to_input() for sighting in self.sightings]

    @property
    def labels(self) -> list[LabelName]:
        return _names(self.stored)

    def to_evidence(self, verdict: Verdict) -> Json:
        if self._is_empty:
            return {}
        sources = verdict.call.sources if verdict.call else ()
        fields = {
            "values": [each.to_evidence(source) for each, source in zip(self.sightings, sources, strict=False)],
            "reads": self.call.reads,
            "labels": list(map(labels.describe, self.stored)),
            "writes": self.call.writes,
            "written_labels": verdict.next.labels if isinstance(verdict, Allow) else (),
        }
        return {name: value for name, value in fields.items() if value}

    def to_payload(self) -> Json:
        return {"values": [value.spelling.text for value in self.call.values]} if self.call.values else {}

    def commit(self, writer: Writer, snapshot: Snapshot, following: Next, call_id: str) -> None:
        if self._is_empty:
            return
        session_id = snapshot.session_id
        approved = (self.sightings[index].value_key for index in following.approved_values)
        writer.add_vouchers([Voucher(value_key, "", session_id, call_id) for value_key in approved if value_key])
        labels.store(
            writer, self.call.writes, following.labels, session_id=session_id, call_id=call_id, now=snapshot.now
        )


def _names(stored: Sequence[Label]) -> list[LabelName]:
    return [label.label for label in stored]
