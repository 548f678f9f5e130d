"""What the record of a call says of how another policy would read it, and what it leaves open."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from apc.analysis.recorded import inputs
from apc.analysis.recorded.recording import reasons_of
from apc.analysis.recorded.tools import ToolInChain, is_masked, tables_of
from apc.language.canonical import Json

# Fields of a Reading.
_Part = Literal["args", "templates", "writes", "reads", "trusted", "texts", "urls", "ignore_args"]


@dataclass(frozen=True)
class Gaps:
    record: Json
    # Which of `args`, `facts`, `records` and `opa` are gone.
    lost: frozenset[str]
    # The properties that the recorded caller held before this call.
    held: frozenset[str]
    new: ToolInChain
    # The tool under the policy that made the record, if that policy is at hand.
    old: ToolInChain | None
    # Whether its values are vouched for as they were then, and so `vouched()` comes out as it did.
    is_vouched_alike: bool
    # Whether the session would have kept the records that it did.
    has_same_records: bool
    # Only that of a call which was denied for it is kept.
    has_definition: bool

    @cached_property
    def profile(self) -> Json:
        """Empty if the call was stopped before its arguments were looked at."""
        return self.record["call"] or {}

    def reads_alike(self, *parts: _Part) -> bool:
        old = self.old
        return old is not None and all(getattr(old.reading, part) == getattr(self.new.reading, part) for part in parts)

    def reads_anew(self, part: _Part) -> bool:
        """Whether the new policy reads lost arguments in a way that the old one is not known to have."""
        return "args" in self.lost and bool(getattr(self.new.reading, part)) and not self.reads_alike(part)

    def has_same_basis(self, part: Literal["cases", "resource", "reads"]) -> bool:
        return bool(self.profile.get("basis", {}).get(part, "") == getattr(self.new.profile.basis, part))

    @property
    def stays_invalid(self) -> bool:
        if self.old is None or not reasons_of(self.record, "invalid_arguments"):
            return False
        return (self.old.case_conditions, self.old.readings) == (self.new.case_conditions, self.new.readings)

    @property
    def fails_its_pin(self) -> bool | None:
        """None: unknown. A definition that is kept is left to OPA."""
        if self.has_definition or self.new.pin is None:
            return False
        if refusals := reasons_of(self.record, "tool_changed"):
            return True if refusals[0]["detail"]["pin"] == self.new.pin else None
        was_checked = self.profile or reasons_of(self.record, "invalid_arguments")
        return False if was_checked and self.old and self.old.pin == self.new.pin else None

    @property
    def knows_resources(self) -> bool:
        if "args" not in self.lost or not self.new.reading.templates:
            return True
        is_kept = bool(self.profile) and not is_masked(self.record["resources"], self.old)
        return is_kept and (self.has_same_basis("resource") or self.reads_alike("templates"))

    @cached_property
    def could_be_invalid(self) -> list[str]:
        """The keys of the tool by which the new policy might refuse to read the call at all."""
        new, old, has_no_args = self.new, self.old, "args" in self.lost

        def fills_anew(part: Literal["writes", "reads"]) -> bool:
            pieces = (piece for template in getattr(new.reading, part) for piece in template)
            return self.reads_anew(part) and not all(isinstance(piece, str) for piece in pieces)

        texts = (new.measured_texts, old and old.measured_texts), (new.links, old and old.links)
        keys = {
            "definition_sha256": self.fails_its_pin is None,
            "args": (has_no_args and not self.profile) or self.reads_anew("args"),
            "resource": not self.knows_resources,
            "cases": self._open_cases and not self._recorded_cases,
            "writes": fills_anew("writes"),
            "reads": fills_anew("reads") and not self.has_same_basis("reads"),
            "trusted_args": self.reads_anew("trusted"),
            "text_args": has_no_args and any(now and now != then for now, then in texts),
        }
        return [key for key, is_open in keys.items() if is_open]

    @property
    def case_outcomes(self) -> list[dict[str, bool]]:
        """For each case that the call could be, the outcomes of conditions that would make it so."""
        if not self._open_cases:
            return [{}]
        conditions = self.new.case_conditions
        return [
            {when: place == case for place, when in enumerate(conditions[: case + 1]) if when in self._open_cases}
            for case in self._recorded_cases or range(len(conditions) + 1)
        ]

    @cached_property
    def _open_cases(self) -> set[str]:
        return {when for when in self.new.case_conditions if self.lost & inputs.of_condition(when, self.new.program)}

    @cached_property
    def _recorded_cases(self) -> list[int]:
        """The places of the cases that fit the record, where it was made by the same conditions. Last is no case."""
        if self.old and self.old.case_conditions == self.new.case_conditions:
            tool = self.old
        elif self.has_same_basis("cases"):
            tool = self.new
        else:
            return []
        added = {name for risk in self.profile.get("risks", ()) for name in risk["properties"]}
        added |= {label["label"] for label in self.record.get("labels", ())}
        recorded = self.profile.get("class"), self.profile.get("properties")
        profiles = enumerate(table.profile for table in tables_of(tool.listing))
        return [place for place, each in profiles if (each.action, sorted({*each.properties, *added})) == recorded]
