"""The questions that recorded sessions put to a reviewer under some manifests, found by replaying them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from apc.analysis.recorded.engine import ReplayEngine
from apc.analysis.recorded.judging import Judgement
from apc.analysis.recorded.recording import KillSwitches, Recording, monitored
from apc.analysis.recorded.replay import replay
from apc.analysis.recorded.tools import is_masked
from apc.errors import StoreError
from apc.language.canonical import Json, canonical_json, sha256_hex
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL
from apc.manifest.linking import Manifests
from apc.sidecar.stores.base import Reader


@dataclass(frozen=True)
class Question:
    """A call that opens a request, or that would but for monitor mode."""

    record: Json
    # The findings that ask.
    findings: Sequence[Json]
    # What the call was taken to be.
    profile: Json
    resources: Sequence[str]
    # Each is None where it is gone.
    args: Json | None
    values: Sequence[Json] | None
    # What OPA was asked, if the call was replayed.
    input: Json | None = None
    is_monitored: bool = False

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def tool(self) -> str:
        return str(self.record["tool"])

    @property
    def action(self) -> str:
        return str(self.profile["class"])

    @property
    def has_hidden_resources(self) -> bool:
        return is_masked(self.resources, None)


@dataclass
class Verdicts:
    """How the calls of some sessions come out. Each is known by the id of its record."""

    questions: dict[str, Question] = field(default_factory=dict)
    # These are certain not to ask. A pin or a shared ceiling that the record cannot settle may leave them unknown too.
    allowed: set[str] = field(default_factory=set)
    denied: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    # Calls that were admitted with no finding, by a hash of the record's id and all that OPA was told.
    uneventful: dict[str, Judgement] = field(default_factory=dict)


@dataclass(frozen=True)
class Replayer:
    reader: Reader
    # Manifests that may have made the records, and the company's bundles.
    earlier: Sequence[Manifests]
    others: Sequence[bytes]

    def verdicts(self, manifests: Manifests, recordings: Iterable[Recording], stricter: Verdicts) -> Verdicts:
        """`stricter` may have those under a policy that differs from this one only by raising more findings."""
        verdicts, kill_switches = Verdicts(), KillSwitches(self.reader)
        with closing(ReplayEngine(manifests, self.earlier, self.others)) as engine:
            for recording in recordings:
                replay(recording, engine, kill_switches, _Watcher(recording, verdicts, stricter))
        return verdicts


@dataclass(frozen=True)
class _Watcher:
    recording: Recording
    verdicts: Verdicts
    stricter: Verdicts

    def recall(self, record: Json, question: Json) -> Judgement | None:
        """Most calls have no finding, and in the very same state a looser policy has none either."""
        if record["kind"] != "call" or (known := self.stricter.uneventful.get(_key_of(record, question))) is None:
            return None
        return known._replace(answer=known.answer | {"digest": question["digest"]})

    def note(self, record: Json, question: Json, judgement: Judgement) -> None:
        verdicts, answer, is_known = self.verdicts, judgement.answer, len(judgement.possible) == 1
        # A monitored finding that may no longer be raised is taken to stand.
        doubtful = judgement.maybe_monitored if monitored(record, REQUIRE_APPROVAL) else ()
        findings = _asking({"reasons": [*answer["reasons"], *doubtful]})
        opens = answer.get("approval", {}).get("action") == "open"
        is_monitored = answer["effect"] == ALLOW and "approval" not in answer and not monitored(answer, DENY)
        if opens or (is_monitored and findings):
            call, args = question["call"], self.recording.given(record).get("args")
            has_args = isinstance(args, dict) and args == call["args"]
            resources = call["resources"] if has_args else record["resources"]
            args, values = (args, call["values"]) if has_args else (None, None)
            verdicts.questions[record["id"]] = Question(
                record, findings, answer["call"], resources, args, values, question, is_monitored=not opens
            )
        elif not judgement.may_ask:
            (verdicts.allowed if ALLOW in judgement.possible else verdicts.denied).add(record["id"])
        if doubtful or not is_known:
            verdicts.unknown.add(record["id"])
        if answer["effect"] == record["effect"] == ALLOW and not (answer["reasons"] or doubtful):
            verdicts.uneventful[_key_of(record, question)] = judgement


def _key_of(record: Json, question: Json) -> str:
    """Each replay has a digest and a salt of its own."""
    return sha256_hex(
        canonical_json([record["id"], question | {"digest": "", "call": question["call"] | {"salt": ""}}])
    )


def _asking(decision: Json) -> list[Json]:
    enforced = [finding for finding in decision["reasons"] if finding["effect"] == REQUIRE_APPROVAL]
    return enforced + monitored(decision, REQUIRE_APPROVAL)


def rejected_calls(reader: Reader, replayed: Verdicts) -> Iterator[Question]:
    """Those of the whole store, whichever sessions were chosen."""
    for request in (each for each in reader.approvals() if each.is_refused):
        if (stored := reader.record(request.decision_id)) is None:
            raise StoreError(f"the call that was rejected in {request.id} is missing; run `apc audit verify`")
        record, payload = stored.fields, reader.payload(stored.id) or {}
        if question := replayed.questions.get(stored.id):
            # A template may have changed since.
            yield replace(question, resources=[*question.resources, *record["resources"]])
            continue
        is_whole = isinstance(payload.get("args"), dict) and not is_masked(payload, None)
        pairs = zip(record.get("values", ()), payload.get("values", ()), strict=False)
        kept = (payload["args"], [about | {"text": text} for about, text in pairs]) if is_whole else (None, None)
        yield Question(record, _asking(record), record["call"], record["resources"], *kept)
