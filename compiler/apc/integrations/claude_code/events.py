"""Reading what Claude Code sends to a hook."""

from dataclasses import dataclass
from typing import Any

from apc.errors import InvalidInput
from apc.integrations.claude_code.parsing import strict_json

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
TOOL_EVENTS = (BEFORE, AFTER, FAILED)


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


def read_event(content: bytes) -> Event | None:
    """None for an event that is not about a tool call."""
    try:
        fields = strict_json(content)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the event is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidInput("the event is not a JSON object")
    name = _text(fields, "hook_event_name", required=True)
    if name not in TOOL_EVENTS:
        return None
    if not isinstance(fields.get("tool_input"), dict):
        raise InvalidInput("the event's `tool_input` is not an object")
    return Event(
        name=name,
        session_id=_text(fields, "session_id", required=True),
        tool=_text(fields, "tool_name", required=True),
        args=fields["tool_input"],
        result=fields.get("tool_response") if name == AFTER else None,
        **{key: _text(fields, key) for key in ("cwd", "tool_use_id", "agent_id", "agent_type", "permission_mode")},
    )


def _text(fields: dict[str, Any], key: str, *, required: bool = False) -> str:
    value = "" if fields.get(key) is None else fields[key]
    if not isinstance(value, str) or (required and not value.strip()):
        raise InvalidInput(f"the event's `{key}` is missing, or is not text")
    return value
