"""The words with which a call that needs approval is put to the user."""

from apc.explain import Explanation
from apc.language.canonical import Json
from apc.language.text import printable, shortened
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.sidecar.decision import Decision

_PLAIN_WORDS = {
    "untrusted_input": "outside text",
    "sensitive_data": "a secret",
    "state_change_or_egress": "a way to act or send",
}
# Resources that are never the reason for a question.
_ORDINARY = ("local:", "file:", "write:")


def in_a_prompt(decision: Decision, request: Json, explanation: Explanation) -> str:
    findings = [finding for finding in explanation.reasons if finding.effect == REQUIRE_APPROVAL]
    why = [(finding.reason if finding.code == "rule" else None) or finding.message for finding in findings]
    why += [cause.text for finding in findings for cause in finding.causes if "state_change" not in cause.text]
    text = " ".join(f"{each[:1].upper()}{each[1:].rstrip('.')}." for each in dict.fromkeys(map(str.strip, why)))
    for name, words in _PLAIN_WORDS.items():
        text = text.replace(name, words)
    lines = [f"apc ({decision.approval_id}): {printable(text)}"]
    if subjects := [resource for resource in request["resources"] if not resource.startswith(_ORDINARY)]:
        lines.append(f"It is about {shortened(printable(', '.join(subjects)), 200)}")
    if similar := (request["grant"] or {}).get("similar"):
        covered = shortened(printable(", ".join(glob for glob in similar if f"{glob} **" not in similar)), 200)
        lines.append(f"To allow {covered} for the session, first run: {_command(decision)} --similar")
    return "\n".join(lines)


def for_the_model(decision: Decision, *, is_remote: bool) -> str:
    where = "on the service's store, or on its review page" if is_remote else "in a terminal of their own"
    return f"{decision.message} The user can approve it with `{_command(decision)}` {where}. Do not run that yourself."


def for_the_user(decision: Decision) -> str:
    return f"apc is holding a call. To let it run: `{_command(decision)}`"


def _command(decision: Decision) -> str:
    return f"apc approvals approve {decision.approval_id}"
