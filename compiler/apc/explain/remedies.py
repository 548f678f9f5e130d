"""What an operator could do about each finding."""

import shlex

from apc.language.canonical import Json
from apc.language.vocabulary import ALLOW, DENY
from apc.sidecar.decision import Source

_NEW_SESSION = "Open a new session."
_FIXED = {
    "closed": _NEW_SESSION,
    "revoked": f"{_NEW_SESSION} Revoking is for good.",
    "halted": "An operator turns the switch off; `apc kill-switch list` says who threw it, and why.",
    "policy_changed": f"{_NEW_SESSION} It will run under the policy as it is now.",
    "invalid_envelope": "Give every sidecar on this store the same key. If they have it, the store was tampered with.",
    "engine_unavailable": "See that OPA is up and has loaded the bundle of these manifests, then propose it again.",
    "unknown_agent": "Check the agent's name, or add its manifest.",
    "entry": "Open a session for an agent that may call this one, and delegate.",
    "delegate_only": "Delegate to a sub-agent that lists the tool.",
    "invalid_arguments": "Correct what the reason names, and propose the call again.",
    "approval_rejected": "Change the call. A rejection holds for the rest of the session.",
}
# `{at}` is where the entry stands.
_BY_ENTRY = {
    "unknown_tool": "Use a tool that every agent in the chain lists, or list this one at {at}.",
    "tool_changed": "Review the difference with `apc pin`, and let it renew the pin at {at}.",
    "limit": "Wait for its window to pass, if it has one, or change the limit at {at}.",
    "egress": "Leave out the link or the host, or permit the host at {at}.",
    "content": "Leave that content out, or change the kinds at {at}.",
    "credential_scope": "Ask only for scopes that every agent of the chain lists, or list them at {at}.",
    "style": "Rewrite that paragraph. After two such denials a reviewer is asked. The profile is at {at}.",
    "budget_denials": "Look at what was denied with `apc sessions show`. The ceiling is at {at}.",
    "user_required": "Open the session with its `user`, whom `exclude_user` at {at} keeps from approving.",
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
    "returns": "Pass nothing up. Have the agent answer again, within the `returns` at {at}.",
    "intent": "Open the session with an intent that covers this; see {at}.",
}


def remedies(decision: Json, approval: Json | None, *, recorded: bool, ended: str | None) -> list[str]:
    """`ended` says if the principal is closed or revoked by now."""
    if decision["effect"] == ALLOW:
        return []
    if decision["effect"] != DENY:
        waiting = approval is not None and approval["status"] != "used"
        if ended and waiting:
            return [f"{_NEW_SESSION} This one is {ended}."]
        terms = review_terms(approval) if approval and approval["status"] == "pending" else []
        return [_review(approval if recorded else None), *terms, *_for_provenance(decision)]
    denials = [finding for finding in decision["reasons"] if finding["effect"] == DENY]
    lines = [_for_denial(finding, decision, recorded) for finding in denials]
    changes_manifest = any(
        _place(finding) in line for finding, line in zip(denials, lines, strict=True) if "source" in finding
    )
    lines += [_resume(principal, recorded) for principal in decision.get("suspended", ())]
    asks = any(finding["effect"] not in (ALLOW, DENY) for finding in decision["reasons"])
    if asks and all(finding["code"] != "approval_rejected" for finding in denials):
        lines.append("After that it would still need a reviewer. An approval never lifts a denial.")
    if changes_manifest and decision["kind"] != "open":
        lines.append("A change to a manifest needs a new session, unless session.on_policy_change is replay.")
    return list(dict.fromkeys(lines))


def _for_provenance(decision: Json) -> list[str]:
    places = dict.fromkeys(_place(finding) for finding in decision["reasons"] if finding["code"] == "provenance")
    return [
        "An approval also vouches for these values for the rest of the session. To need none, have the user name "
        f"them, take them from a tool that `vouches`, or allow them at {place}."
        for place in places
    ]


def review_terms(request: Json) -> list[str]:
    """In words: whom a request needs, whether silence admits it, and whether an answer can cover repeats."""
    lines = [_reviewer_rule(rule) for rule in request["needs"]]
    if request["approved_by"]:
        lines.append(f"Approved so far by {', '.join(request['approved_by'])}.")
    if request["admits_at"]:
        lines.append(f"Unless a reviewer rejects it first, it may run from {request['admits_at']}.")
    if grant := request["grant"]:
        lines.append(
            f"A grant can cover up to {grant['max_uses']} calls of the class {grant['class']} "
            f"with these findings, for {grant['ttl_seconds']} s."
        )
    return lines


def _reviewer_rule(rule: Json) -> str:
    people = "a reviewer" if rule["quorum"] == 1 else f"{rule['quorum']} reviewers"
    among = f" among {', '.join(rule['names'])}" if "names" in rule else ""
    other = ", other than the session's user" if rule["exclude_user"] else ""
    return f"The {rule['policy'].replace(':', ' ', 1)} policy needs {people}{among}{other}."


def _place(finding: Json) -> str:
    return Source.parse(finding["source"]).place


def _for_denial(finding: Json, decision: Json, recorded: bool) -> str:
    code, detail = finding["code"], finding["detail"]
    if code == "suspended":
        return _resume(decision["chain"][detail["hop"]]["id"], recorded)
    if code == "budget_lifetime":
        agent = shlex.quote(detail["agent"])
        return f"An operator runs `apc spend raise {agent} --usd AMOUNT` or `apc spend reset {agent}`."
    if code in _FIXED:
        return _FIXED[code]
    if "source" not in finding:
        return "Open the session with an intent that covers this." if code == "intent" else "Do the work another way."
    if detail.get("inherited"):
        return "Have it done higher in the chain, if the ceilings there allow it, or raise delegation.blast_factor."
    if code == "rule_of_two" and set(detail["held"]) <= set(decision["call"]["properties"]):
        return f"This call is out of bounds by itself. Split the tool, or exempt such calls at {_place(finding)}."
    return _BY_ENTRY.get(code, "Stay within the limit, or change it at {at}.").format(at=_place(finding))


def _resume(principal: str, recorded: bool) -> str:
    command = f": apc sessions resume {principal}" if recorded else "."
    return f"No count is ever reset, but an operator can let calls that still fit the budget go on{command}"


def _review(approval: Json | None) -> str:
    if approval is None:
        return "A reviewer approves it, and the host proposes the same call again."
    return {
        "pending": f"A reviewer runs `apc approvals approve {approval['id']}`, and the host proposes the call again.",
        "approved": "It has been approved since. Propose the same call again.",
        "used": "Nothing: it has since been approved and admitted.",
        "rejected": f"It has been rejected since. {_FIXED['approval_rejected']}",
    }.get(approval["status"], f"Its request is {approval['status']}. Propose the call again, and have that approved.")
