"""Reading what Claude Code sends to a hook."""

import re
from dataclasses import dataclass
from typing import Any

from apc.errors import InvalidInput
from apc.integrations.claude_code.parsing import strict_json
from apc.language.text import printable, shortened

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
TOOL_EVENTS = (BEFORE, AFTER, FAILED)
PROMPT = "UserPromptSubmit"

_OTHER_EVENTS = re.compile(
    "Setup|Session(Start|End)|UserPromptExpansion|Permission(Request|Denied)|PostToolBatch|Notification"
    "|MessageDisplay|Subagent(Start|Stop)|Task(Created|Completed)|Stop|StopFailure|TeammateIdle|InstructionsLoaded"
    "|ConfigChange|CwdChanged|DirectoryAdded|FileChanged|Worktree(Create|Remove)|(Pre|Post)(Compact|ModelSwitch)"
    "|Elicitation|ElicitationResult"
)
_CLAUDES_FORM = re.compile("(?!Before|Pre)[A-Z][A-Za-z]+")
_ABOUT_A_CALL = re.compile("tool|command|exec|shell|call|mcp|function|arg|input", re.IGNORECASE)


@dataclass(frozen=True)
class Event:
    name: str
    session_id: str
    tool: str
    args: dict[str, Any]
    cwd: str
    tool_use_id: str
    agent_id: str
    agent_type: str
    permission_mode: str
    # An error's text is no result: it must vouch for nothing.
    result: Any
    is_interrupt: bool


@dataclass(frozen=True)
class Prompt:
    session_id: str
    text: str


def read_event(content: bytes) -> Event | Prompt | None:
    """None for an event of Claude Code that needs no answer. Raises for another client's, which blocks its call."""
    try:
        fields = strict_json(content)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the event is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidInput("the event is not a JSON object")
    name = _text(fields, "hook_event_name", required=True)
    if name == PROMPT:
        # A sub-agent's prompt is the model's text.
        return None if fields.get("agent_id") else Prompt(_text(fields, "session_id"), _text(fields, "prompt"))
    if name not in TOOL_EVENTS:
        if _OTHER_EVENTS.fullmatch(name) or _may_be_of_a_later_release(name, fields):
            return None
        raise InvalidInput(
            f"`{shortened(printable(name), 60)}` is no event of Claude Code, the only client that this hook can guard; "
            "take the hook out of this client's settings"
        )
    if not isinstance(fields.get("tool_input"), dict):
        raise InvalidInput("the event's `tool_input` is not an object")
    return Event(
        name=name,
        session_id=_text(fields, "session_id", required=True),
        tool=_text(fields, "tool_name", required=True),
        args=fields["tool_input"],
        result=fields.get("tool_response") if name == AFTER else None,
        is_interrupt=fields.get("is_interrupt") is True,
        **{key: _text(fields, key) for key in ("cwd", "tool_use_id", "agent_id", "agent_type", "permission_mode")},
    )


def _may_be_of_a_later_release(name: str, fields: dict[str, Any]) -> bool:
    """It has the form of Claude Code's events, and nothing in it speaks of a call."""
    has_the_form = _CLAUDES_FORM.fullmatch(name) and {"session_id", "transcript_path"} <= fields.keys()
    return bool(has_the_form) and not any(map(_ABOUT_A_CALL.search, [name, *fields]))


def _text(fields: dict[str, Any], key: str, *, required: bool = False) -> str:
    value = "" if fields.get(key) is None else fields[key]
    if not isinstance(value, str) or (required and not value.strip()):
        raise InvalidInput(f"the event's `{key}` is missing, or is not text")
    return value
