"""Verifying a whole folder, and the result as data and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.verify.claims import SequenceClaim
from apc.analysis.verify.outcomes import PROVED, UNKNOWN, VIOLATED, Result, Verifier
from apc.analysis.verify.reach import reach_of
from apc.analysis.verify.suggestions import Suggestion, suggest
from apc.analysis.wording import session_lines
from apc.errors import InvalidInput, OutOfReach
from apc.explain.text import Paint
from apc.language.canonical import Json
from apc.language.text import printable, with_suggestion

_ROLES = {PROVED: "allow", VIOLATED: "deny", UNKNOWN: "require_approval"}


@dataclass
class Verification:
    results: list[Result]
    suggestions: dict[int, Suggestion | str] = field(default_factory=dict)
    chains: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def proved(self) -> int:
        return sum(result.status == PROVED for result in self.results)

    @property
    def ok(self) -> bool:
        return self.proved == len(self.results)

    def to_json(self) -> Json:
        return {
            "ok": self.ok,
            "outcomes": [
                _result_json(result, self.suggestions.get(index)) for index, result in enumerate(self.results)
            ],
            "coverage": {"proved": self.proved, "stated": len(self.results)},
            "chains": self.chains,
            "notes": self.notes,
        }

    def render(self, paint: Paint) -> str:
        lines = []
        for index, result in enumerate(self.results):
            claim = result.claim
            severity = f" [{claim.outcome.severity}]" if claim.outcome.severity else ""
            title = f"{claim.agent}: {claim.kind} {claim.outcome.id}{severity}: {claim}"
            lines.append(f"{paint(f'{result.status:8}', _ROLES[result.status])}  {printable(title)}")
            lines += [f"{'':10}{printable(line)}" for line in _details(result, self.suggestions.get(index))]
        lines += [
            "",
            paint("Chains", "heading"),
            *(printable(line) for chain in self.chains for line in _chain_lines(chain)),
        ]
        lines += ["", *(f"note: {printable(note)}" for note in self.notes)]
        return "\n".join([*lines, f"{self.proved} of {len(self.results)} outcomes proved"]).lstrip("\n")


def verify(subject: Subject, limits: Limits, only: Sequence[str] = ()) -> Verification:
    agents = subject.manifests.agents
    for name in only:
        if name not in agents:
            raise InvalidInput(with_suggestion(f"no manifest defines the agent `{name}`", name, agents))
    verifier, chosen = Verifier(subject, limits), list(only or agents)
    verification = Verification([verifier.verify(claim) for claim in verifier.claims if claim.agent in chosen])
    for index, result in enumerate(verification.results):
        if isinstance(result.claim, SequenceClaim) and (result.claim.kind, result.status) == ("never", VIOLATED):
            verification.suggestions[index] = suggest(verifier, result.claim, verification.results)
    for name in chosen:
        if agents[name].enforcement == "monitor":
            verification.notes.append(f"{name} only monitors, so its own findings stop nothing")
        if not subject.roots_of(name):
            verification.notes.append(f"no session can start {name}")
        elif agents[name].entry:
            try:
                verification.chains += [reach.to_json() for reach in reach_of(verifier.sessions(name), limits.afresh())]
            except OutOfReach as error:
                verification.notes.append(f"the chains of {name} are not listed: {error}")
    if silent := [name for name in chosen if agents[name].entry and not agents[name].outcomes]:
        verification.notes.append(f"no outcomes are stated for {', '.join(silent)}")
    return verification


def _result_json(result: Result, suggestion: Suggestion | str | None) -> Json:
    claim, witness, span = result.claim, result.witness, result.claim.outcome.span
    return {
        "agent": claim.agent,
        "id": claim.outcome.id,
        "kind": claim.kind,
        "severity": claim.outcome.severity,
        "source": {"file": span.file.path, "line": span.line, "column": span.column},
        "status": result.status,
        "reason": result.reason,
        "caveats": list(result.caveats),
        "needs_reviewer": result.needs_reviewer,
        "opening": witness and witness.opening,
        "witness": witness and witness.steps,
        "suggestion": suggestion.to_json() if isinstance(suggestion, Suggestion) else None,
    }


def _details(result: Result, suggestion: Suggestion | str | None) -> Iterator[str]:
    if result.status != PROVED:
        yield f"at {result.claim.outcome.span}: {result.reason}"
    elif result.claim.kind == "possible":
        yield result.reason
    yield from (f"but {caveat}" for caveat in result.caveats)
    if result.status == VIOLATED and result.witness:
        yield from (f"  {line}" for line in session_lines(result.witness.opening, result.witness.steps))
    if isinstance(suggestion, Suggestion):
        yield f"to close it, add to {result.claim.agent}:  {suggestion}"
    elif suggestion:
        yield f"no suggestion: {suggestion}"


def _chain_lines(chain: Json) -> Iterator[str]:
    hops = zip(chain["chain"], chain["blast_ceilings"], strict=True)
    yield "  " + " > ".join(agent if ceiling is None else f"{agent} (blast {ceiling})" for agent, ceiling in hops)
    yield f"      {', '.join(chain['tools']) or 'no tool'}"
    if chain["tools_with_approval"]:
        yield f"      only with approval: {', '.join(chain['tools_with_approval'])}"
