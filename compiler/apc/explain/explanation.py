"""An explanation, as data."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from apc.explain.text import Paint, render


@dataclass(frozen=True)
class Value:
    name: str
    value: Any
    missing: bool = False


@dataclass(frozen=True)
class Cause:
    """Something earlier in the session that set a finding up."""

    record: str
    text: str
    step: int | None = None
    tool: str | None = None


@dataclass(frozen=True)
class Finding:
    code: str
    effect: str
    message: str
    reason: str | None
    id: str | None
    layer: str | None
    policy: str | None
    source: dict[str, Any] | None
    condition: str | None
    values: list[Value]
    causes: list[Cause]


@dataclass(frozen=True)
class Budget:
    key: str
    policy: str
    limit: str
    used: str
    left: str


@dataclass(frozen=True)
class Origin:
    """Where one value of the call came from."""

    argument: str
    kind: str
    # None where the arguments are not kept.
    value: str | None
    # request, allow, result, reviewer or nothing.
    vouched_by: str
    text: str
    record: str | None = None

    @property
    def is_vouched(self) -> bool:
        return self.vouched_by != "nothing"


@dataclass(frozen=True)
class RecordRead:
    """What one look-up in the session's records found."""

    name: str
    value: Any
    text: str
    # The call whose result gave it.
    call: str | None = None


@dataclass(frozen=True)
class Explanation:
    id: str | None
    effect: str
    kind: str
    subject: str
    chain: list[str]
    session: str | None
    user: str | None
    at: str
    args: Any
    resources: list[str]
    reasons: list[Finding]
    budgets: list[Budget]
    approval: dict[str, Any] | None
    remedies: list[str]
    origins: list[Origin] = field(default_factory=list)
    records: list[RecordRead] = field(default_factory=list)

    def __str__(self) -> str:
        return self.render()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        def parts(finding: dict[str, Any]) -> dict[str, Any]:
            values, causes = [Value(**v) for v in finding["values"]], [Cause(**c) for c in finding["causes"]]
            return finding | {"values": values, "causes": causes}

        reasons, budgets = [Finding(**parts(r)) for r in data["reasons"]], [Budget(**b) for b in data["budgets"]]
        origins = [Origin(**origin) for origin in data.get("origins", ())]
        typed: dict[str, Any] = {**data, "reasons": reasons, "budgets": budgets, "origins": origins}
        typed["records"] = [RecordRead(**read) for read in data.get("records", ())]
        return cls(**{each.name: typed[each.name] for each in fields(cls)})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def render(self, paint: Paint = lambda text, _role: text) -> str:
        return render(self, paint)
