"""The lint rules, and one finding of one."""

from dataclasses import dataclass, replace

from apc.language.canonical import Json
from apc.manifest.diagnostics import Diagnostic, Span

COMPILE_ERROR = "compile-error"
COMPILE_WARNING = "compile-warning"

RULES = {
    "rule-never-fires": "No call can match this rule.",
    "sequence-never-fires": "No session can complete this pair or sequence.",
    "outcome-never-matches": "No call can have the resource of this step, so a proof of the outcome says nothing.",
    "tool-never-admitted": "Every call of this tool is denied.",
    "intent-exceeds-scope": "The intent asks for more than its agent may do.",
    "sub-agent-exceeds-scope": "The sub-agent asks for more than its parent may do.",
    "asks-on-every-path": "The agent can get nothing done without a reviewer.",
    "egress-without-property": "An argument looks like a way out, and the tool lacks state_change_or_egress.",
    "resource-without-filter": "A path, address or URL becomes a resource as the model spelled it.",
    "unchecked-argument": "vouched() exempts an acting tool, and nothing checks one of its free-text arguments.",
    "no-budget": "Nothing limits how long a session goes on.",
    "only-monitors": "The agent's own findings are recorded, and stop nothing.",
    COMPILE_WARNING: "The compiler warns of this.",
    COMPILE_ERROR: "The manifests do not compile.",
}


@dataclass(frozen=True)
class Finding:
    rule: str
    diagnostic: Diagnostic

    @property
    def place(self) -> tuple[str, int, int, str]:
        span = self.diagnostic.span
        return span.file.path, span.line, span.column, self.diagnostic.message

    def with_its_rule(self) -> Diagnostic:
        return replace(self.diagnostic, message=f"{self.diagnostic.message} [{self.rule}]")

    def to_json(self) -> Json:
        return {"rule": self.rule} | self.diagnostic.to_json()


def finding(rule: str, span: Span, message: str, advice: str) -> Finding:
    return Finding(rule, Diagnostic("warning", span, message, advice))
