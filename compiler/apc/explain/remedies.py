"""What an operator could do about each finding."""

from collections.abc import Iterator

from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY

_NEW_SESSION = "Open a new session."
_FIXED = {
    "closed": _NEW_SESSION,
    "revoked": f"{_NEW_SESSION} Revoking is for good.",
    "policy_changed": f"{_NEW_SESSION} It will run under the policy as it is now.",
    "invalid_envelope": "Give every sidecar on this store the same key. If they have it, the store was tampered with.",
    "engine_unavailable": "See that OPA is up and has loaded the bundle of these manifests, then propose it again.",
    "unknown_agent": "Check the agent's name, or add its manifest.",
    "entry": "Open a session for an agent that may call this one, and delegate.",
    "delegate_only": "Delegate to a sub-agent that lists the tool.",
    "invalid_arguments": "Correct the arguments, and propose the call again.",
    "approval_rejected": "Change the call. A rejection holds for the rest of the session.",
}
# `{at}` is where the entry stands.
_BY_ENTRY = {
    "unknown_tool": "Use a tool that every agent in the chain lists, or list this one at {at}.",
    "may_call": "Add the sub-agent to delegation.may_call at {at}.",
    "resource_scope": "Keep to permitted resources, or change the scope at {at}.",
    "action_scope": "Use a tool of a permitted class, or add this class at {at}.",
    "data_scope": "Keep to permitted data, or add this sensitivity at {at}.",
    "condition": "Propose it with arguments, and give facts and context, that make the condition at {at} true.",
    "recipients": "Send only to permitted addresses, or change who is permitted at {at}.",
    "rule": "Make a call that the rule does not match, or change the rule at {at}.",
    "rule_of_two": "Do this in a new session that does not hold the other properties, or exempt such calls at {at}.",
    "prohibited_pair": "Do the two things in separate sessions, or change the pair at {at}.",
    "prohibited_sequence": "Do this in a session that has not taken the earlier steps, or change the sequence at {at}.",
    "budget_cross_domain": "Work on each domain in a session of its own, or allow cross_domain at {at}.",
    "intent": "Open the session with an intent that covers this; see {at}.",
}


def remedies(decision: Json, approval: Json | None, *, recorded: bool) -> list[str]:
    if decision["effect"] == ALLOW:
        return []
    if decision["effect"] != DENY:
        return [_review(approval if recorded else None)]
    denials = [finding for finding in decision["reasons"] if finding["effect"] == DENY]
    lines = [line for finding in denials for line in _for_denial(finding, decision, recorded)]
    lines += [_resume(principal, recorded) for principal in decision.get("suspended", ())]
    asks = any(finding["effect"] not in (ALLOW, DENY) for finding in decision["reasons"])
    if asks and all(finding["code"] != "approval_rejected" for finding in denials):
        lines.append("After that it would still need a reviewer. An approval never lifts a denial.")
    return list(dict.fromkeys(lines))


def _for_denial(finding: Json, decision: Json, recorded: bool) -> Iterator[str]:
    code = finding["code"]
    at = finding["source"].rpartition(":")[0] if "source" in finding else None
    if code == "suspended":
        yield _resume(decision["chain"][finding["detail"]["hop"]]["id"], recorded)
    elif code in _FIXED:
        yield _FIXED[code]
    elif at is None:
        yield "Open the session with an intent that covers this." if code == "intent" else "Do the work another way."
    elif finding["detail"].get("inherited"):
        yield "Let an agent higher in the chain make the call, or raise its delegation.blast_factor."
    elif code in _BY_ENTRY:
        yield _BY_ENTRY[code].format(at=at)
    else:
        yield f"Stay within the limit, or change it at {at} and open a new session."


def _resume(principal: str, recorded: bool) -> str:
    command = f": apc sessions resume {principal}" if recorded else "."
    return f"An operator can lift the suspension, which resets no count{command}"


def _review(approval: Json | None) -> str:
    if approval is None:
        return "A reviewer approves it, and the host proposes the same call again."
    return {
        "pending": f"A reviewer runs `apc approvals approve {approval['id']}`, and the host proposes the call again.",
        "approved": "It has been approved since. Propose the same call again.",
        "used": "Nothing: it has since been approved and admitted.",
        "rejected": f"It has been rejected since. {_FIXED['approval_rejected']}",
    }.get(approval["status"], f"Its request is {approval['status']}. Propose the call again, and have that approved.")
