"""What a model is told about a denial. It learns what to do instead, and nothing of the policy's values."""

from apc.sidecar.erased import WHAT_HAPPENED

_STOP = "Stop, and tell the user that this session cannot go on."
_LATER = "The policy check is unavailable. Try again later, or tell the user."
_ELSEWHERE = "One session may not combine these things. Finish without it, or ask the user to do it."
_NOT_THIS_KIND = "This agent may not do that. Go on without it, or tell the user."

_ADVICE = {
    "closed": _STOP,
    "revoked": _STOP,
    "suspended": _STOP,
    "halted": _STOP,
    "policy_changed": _STOP,
    "invalid_envelope": _STOP,
    "engine_unavailable": _LATER,
    "evidence_unavailable": _LATER,
    "unknown_tool": "This agent has no such tool. Use another.",
    "delegate_only": "Only a sub-agent may use this tool. Delegate the work.",
    "resource_scope": "What it would touch is out of scope. Keep to what the task is about.",
    "condition": "These arguments are not permitted in this session. Keep to what the task is about.",
    "recipients": "Not every recipient is permitted. Write only to those whom the task is about.",
    "intent": "It is outside the task that this session was opened for. Keep to that task.",
    "rule_of_two": _ELSEWHERE,
    "prohibited_pair": _ELSEWHERE,
    "prohibited_sequence": _ELSEWHERE,
    "budget_cross_domain": _ELSEWHERE,
    "budget_sensitivity": _NOT_THIS_KIND,
    "approval_rejected": "A reviewer rejected it. Do not ask again.",
    "returns": "The answer must fit this agent's `returns` schema exactly, with no other text.",
    "tool_changed": "The tool has changed since a person last reviewed it. Do not use it, and tell the user.",
    "limit": "It would pass a limit, or its amount is not a plain number. Do not split it up; tell the user.",
    "egress": "It names a host that is not permitted, or a link that cannot be read. Leave that out.",
    "budget_lifetime": _STOP,
    "budget_denials": _STOP,
    "may_call": "This agent may not start that sub-agent. Do the work another way.",
}


def for_model(code: str, message: str) -> str:
    if code == "evidence_unavailable" and WHAT_HAPPENED in message:
        return "This session's history was erased. Stop, and tell the user to start a new conversation."
    if code == "invalid_arguments":
        return f"It could not be checked: {message}. Correct that if you can, and try again."
    if code == "content":
        return f"Leave that out: {message}."
    if code == "style":
        return f"Rewrite the text and try again: {message}."
    if code.startswith("budget_") and code not in _ADVICE:
        return "It would pass a budget. Report what is done so far."
    return _ADVICE.get(code, _NOT_THIS_KIND)
