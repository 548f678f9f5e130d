"""What the host gets back."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from apc.errors import ApcError
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL
from apc.lowering.advice import advice_for
from apc.protocol.verdicts import Finding, Verdict
from apc.sidecar.records.erased import WHAT_HAPPENED

# The codes which say that OPA or the store failed.
FAULTS = frozenset({"engine_unavailable", "evidence_unavailable"})
_ONCE_APPROVED = "Tell the user. Once it is approved, make exactly the same call again."
# That a value is missing goes without saying.
UNDETERMINED = {
    "type": "that is undetermined, because a value has the wrong type",
    "limit": "that is undetermined, because a record is past a limit, or its result could not be read",
}


class Source(NamedTuple):
    """A position in a manifest. The file is relative to the manifest folder."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @classmethod
    def parse(cls, text: str) -> Self:
        file, line, column = text.rsplit(":", 2)
        return cls(file, int(line), int(column))


@dataclass(frozen=True)
class Reason:
    """One finding. Nothing in it is an argument's value, a fact or a context value."""

    code: str
    effect: str
    message: str
    policy: str | None = None
    id: str | None = None
    source: Source | None = None
    # What the model is told, in place of the general advice for its code.
    advice: str | None = None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        cause = UNDETERMINED.get(finding.detail.get("undetermined", ""))
        message = finding.message + (f"; {cause}" if cause else "")
        message += f". {finding.reason.strip()}" if finding.reason else ""
        source = Source.parse(finding.source) if finding.source else None
        return cls(finding.code, finding.effect, message, finding.policy, finding.id, source, _advice(finding))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        source = Source(**data["source"]) if data["source"] else None
        return cls(
            data["code"], data["effect"], data["message"], data["policy"], data["id"], source, data.get("advice")
        )

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self) | {"source": self.source._asdict() if self.source else None}
        return {name: value for name, value in fields.items() if name != "advice" or value}


def _advice(finding: Finding) -> str | None:
    if told := finding.detail.get("tell_model"):
        return str(told)
    if (tools := finding.detail.get("look_up")) and finding.detail.get("undetermined") != "limit":
        first = "must come first" if finding.code == "prerequisite" else "would give a record that it lacks"
        return f"A call of {' or '.join(tools)} {first}. Make that call if the task needs it, and then try again."
    if finding.detail.get("undetermined") == "type":
        return "A value has the wrong type, such as text for a number. Correct that if you can, and try again."
    return None


@dataclass(frozen=True)
class Decision:
    """True only if the call may run. `id` is None if nothing was recorded."""

    effect: str
    reasons: tuple[Reason, ...] = ()
    id: str | None = None
    approval_id: str | None = None

    def __bool__(self) -> bool:
        return self.effect == ALLOW

    @property
    def message(self) -> str:
        """A short text for the model: what happened, and what it may do instead."""
        if self:
            return "Allowed."
        deciding = [reason for reason in self.reasons if reason.effect == self.effect]
        if self.effect == REQUIRE_APPROVAL:
            request = f" (request {self.approval_id})" if self.approval_id else ""
            first, last = f"This call needs a person's approval{request} and has not run.", _ONCE_APPROVED
            return " ".join([first, *dict.fromkeys(reason.advice for reason in deciding if reason.advice), last])
        sentences = dict.fromkeys(map(_for_the_model, deciding))
        return " ".join(["This call was denied and has not run.", *sentences])

    @classmethod
    def of(cls, verdict: Verdict, record_id: str | None = None, approval_id: str | None = None) -> Self:
        return cls(verdict.effect, tuple(map(Reason.of, verdict.reasons)), record_id, approval_id)

    @classmethod
    def failed(cls, code: str, message: object) -> Self:
        """A denial for want of a decision, of which nothing was recorded."""
        return cls(DENY, (Reason(code, DENY, str(message)),))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["effect"], tuple(map(Reason.from_json, data["reasons"])), data["id"], data["approval_id"])

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "effect": self.effect,
            "reasons": [reason.to_json() for reason in self.reasons],
            "approval_id": self.approval_id,
            "message": self.message,
        }


def _for_the_model(reason: Reason) -> str:
    if reason.code == "evidence_unavailable" and WHAT_HAPPENED in reason.message:
        return "This session's history was erased. Stop, and tell the user to start a new conversation."
    return reason.advice or advice_for(reason.code).model.format(message=reason.message)


@dataclass(frozen=True)
class Outcome:
    """A decision, and the id of the principal that it started, if any."""

    decision: Decision
    started: str | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(Decision.from_json(data["decision"]), data["started"])

    def to_json(self) -> dict[str, Any]:
        return {"decision": self.decision.to_json(), "started": self.started}


class Denied(ApcError):
    """A session was not opened, or a sub-agent was not started."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return "; ".join(f"{reason.code}: {reason.message}" for reason in self.decision.reasons)
