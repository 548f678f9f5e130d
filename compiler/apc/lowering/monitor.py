"""`enforcement: monitor`: an agent's own findings are recorded, and stop nothing."""

from msgspec.structs import replace

from apc.ir.atoms import IntentIsRequired
from apc.ir.checks import Alternative, Check, Finding
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL
from apc.manifest.model import Document

_OUTCOMES = {DENY: "been denied", REQUIRE_APPROVAL: "needed approval"}
# These have the agent's name on them, but a parent, a role, a layer or the host relies on them.
_RELIED_ON = ("credential_scope", "entry", "may_call", "returns", "tool_changed", "user_required")


def monitored(check: Check, agent: Document) -> Check:
    found = check.finding
    if not agent.monitors or found.policy != agent.label:
        return check
    if found.code in _RELIED_ON or found.detail.get("inherited") or found.detail.get("unknown"):
        return check
    alternatives = tuple(replace(each, finding=_recorded(each.finding)) for each in check.alternatives)
    if found.code == "intent" and not found.detail.get("required"):
        # Another policy may require the intent, and then relies on it.
        enforced = (*check.alternatives, Alternative((), found))
        alternatives = (*(replace(each, when=(IntentIsRequired(), *each.when)) for each in enforced), *alternatives)
    return replace(check, finding=_recorded(found), alternatives=alternatives)


def _recorded(found: Finding) -> Finding:
    if found.effect == ALLOW:
        return found
    message = f"monitor mode; this would have {_OUTCOMES[found.effect]}: {found.message}"
    return replace(found, effect=ALLOW, message=message, detail={**found.detail, "would": found.effect})
