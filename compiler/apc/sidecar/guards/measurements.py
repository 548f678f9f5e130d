"""All that the guard rails of a chain need to know of one call, and all that they keep of it."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from apc.language.canonical import Json
from apc.language.paths import Path
from apc.language.units import MILLION
from apc.language.vocabulary import ALLOW, URL
from apc.sidecar import values
from apc.sidecar.arguments import Call
from apc.sidecar.guards import spend, style
from apc.sidecar.guards.content import Scanner
from apc.sidecar.guards.limits import Tally, counter_name
from apc.sidecar.resources import show_path
from apc.sidecar.snapshots import Snapshot
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.strict_json import Unreadable
from apc.sidecar.verdicts import Verdict

# The parts of a finding's detail that come from the arguments.
_DERIVED = ("resources", "recipients", "hosts")


@dataclass
class Measurements:
    # As the bundle describes them.
    rails: Json
    call: Call
    snapshot: Snapshot
    _measured: Json = field(default_factory=dict, init=False)
    _counts: Json = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        """Text is measured here, before any transaction begins. What cannot be is the call's problem."""
        self._scanner = Scanner(self.rails["kinds"], self.rails["patterns"])
        self._tallies = [
            Tally.of(each, self.call, self.snapshot) for each in self.rails["limits"].get(self.call.tool, ())
        ]
        self._measured = {"hosts": [], "content": [], "texts": []}
        try:
            self._measured |= {} if self.call.problem else self._measure()
        except Unreadable as error:
            self.call = replace(self.call, problem=f"the arguments hold {error}")

    def _measure(self) -> Json:
        measured: Json = {}
        if self.rails["egress"]:
            hosts = values.hosts_in([values.given(self.call.args, path) for path in self.call.texts])
            urls = (url for path in self.call.urls for url in values.given(self.call.args, path))
            hosts += (each.host for url in urls for each in values.spelled(URL, url))
            # These include the links that are the whole of another argument.
            trusted = (each.spelling for each in self.call.values if each.kind == URL and not each.is_link)
            hosts += (each.host for each in trusted if not each.text.lower().startswith("mailto:"))
            measured["hosts"] = sorted(set(hosts))
        if self.rails["kinds"] and self.call.tool in self.rails["acting"]:
            measured["content"] = self._scanner.found_in(self.call.args)
        if self.rails["style"]:
            measured["texts"] = list(filter(None, map(self._style_of, self.call.texts)))
        return measured

    def _style_of(self, path: Path) -> Json | None:
        found = style.measure("\n\n".join(values.texts_in(values.given(self.call.args, path), keys=False)))
        return found and found | {"argument": show_path(path)}

    def look_up(self, reader: Reader) -> None:
        self._counts = self._read_counts(reader)
        policies = self.rails["style"] if self.call.texts else ()
        # A stored session may have one count for all policies.
        shared = reader.total(self._style_counter(), None) if policies else 0
        self._measured["style_denials"] = {
            policy: (shared + reader.total(self._style_counter(policy), None)) // MILLION for policy in policies
        }

    def _style_counter(self, *policy: str) -> str:
        return counter_name("style", self.snapshot.session_id, self.call.tool, *policy)

    def are_current(self, writer: Writer) -> bool:
        """Other sessions share these counts. They stay as they are from here until the transaction ends."""
        writer.hold_counters(counter for tally in self._tallies if not tally.session_id for counter in tally.counters)
        return self._read_counts(writer) == self._counts

    def _read_counts(self, reader: Reader) -> Json:
        tallies = {
            tally.limit["key"]: {"amount": tally.amount, "counters": [each._asdict() for each in tally.read(reader)]}
            for tally in self._tallies
        }
        return {"tallies": tallies, "spent": spend.to_input(reader, self.rails["lifetime"])}

    def added_to(self, question: Json) -> Json:
        call = question["call"] | self._measured | {"tallies": self._counts["tallies"]}
        return question | {"call": call, "spent": self._counts["spent"]}

    def to_evidence(self, verdict: Verdict) -> Json:
        """What each limit that had a finding stood at."""
        keys = {finding["detail"]["limit"] for finding in verdict.reasons if finding["code"] == "limit"}
        used = {
            key: max((each["used"] for each in self._counts["tallies"][key]["counters"]), default=0) for key in keys
        }
        return {"used": used} if used else {}

    def commit(self, writer: Writer, verdict: Verdict) -> None:
        if verdict.effect == ALLOW:
            tallies = {tally.limit["key"]: tally for tally in self._tallies}
            for key, counted in verdict.counted.items():
                tallies[key].count(writer, counted)
            spend.add(writer, self.rails["lifetime"], (verdict.profile or {})["cost"])
        for agent, below in sorted(verdict.pause.items()):
            spend.pause(writer, agent, below)
        for policy in verdict.style_denied_by:
            writer.add_to_total(self._style_counter(policy), MILLION, self.snapshot.now, self.snapshot.session_id)
            writer.touch(self.snapshot.session_id)

    def _hides(self, verdict: Verdict) -> bool:
        """A call that is allowed with no finding on its content keeps its resources as they are."""
        has_finding = any(finding["code"] == "content" for finding in verdict.reasons)
        return bool(self.rails["kinds"] and (verdict.effect != ALLOW or has_finding))

    def hidden_in_findings(self, verdict: Verdict) -> Verdict:
        def hidden(finding: Json) -> Json:
            detail = finding["detail"] | {
                key: self._hidden_in_derived(value) for key, value in finding["detail"].items() if key in _DERIVED
            }
            # Only these two quote the call.
            quotes = finding["code"] in ("invalid_arguments", "unknown_tool")
            message = self._scanner.hidden(finding["message"]) if quotes else finding["message"]
            return finding | {"message": message, "detail": detail}

        if not self._hides(verdict):
            return verdict
        # The scanner remembers, so the transaction that stores these need not wait for it.
        self._scanner.hidden([self.call.args, self.call.facts, self.call.resources])
        return replace(verdict, reasons=list(map(hidden, verdict.reasons)))

    def hidden_in_record(self, fields: Json, payload: Json, verdict: Verdict) -> tuple[Json, Json]:
        if not self._hides(verdict):
            return fields, payload
        derived: Json = {
            key: self._hidden_in_derived(fields[key]) for key in ("resources", "reads", "writes") if key in fields
        }
        if fields["call"] and derived["resources"] != list(fields["resources"]):
            # As under another template, a later policy must take these for any resources.
            derived["call"] = fields["call"] | {"basis": fields["call"].get("basis", {}) | {"resource": "hidden"}}
        kept = {key: self._scanner.hidden(value) for key, value in payload.items()}
        if self.call.unparsed is not None:
            kept["args"] = "[not kept, since it could not be read]"
        if "values" in payload:
            kept["values"] = self._hidden_in_derived(payload["values"])
        return fields | derived | {"tool": self._scanner.hidden(fields["tool"])}, kept

    def _hidden_in_derived(self, texts: Any) -> Any:
        return self._scanner.hidden_in_derived(texts, self.call.args)
