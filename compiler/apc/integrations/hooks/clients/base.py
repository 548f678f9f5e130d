"""What the clients share. Codex and Gemini CLI took the form of their hooks from Claude Code."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from apc.errors import InvalidInput
from apc.integrations.commands.files import Files
from apc.integrations.hooks.events import Event, Prompt, Stage, Start, ToolEvent
from apc.integrations.hooks.parsing import strict_json
from apc.language.canonical import Json
from apc.language.text import printable, shortened

START = "SessionStart"

# The client must not give up before the hook does, since it would then let the call through.
_SPARE_SECONDS = 10
_EVENT_FORM = re.compile("(?!Before|Pre)[A-Z][A-Za-z]+")
_ABOUT_A_CALL = re.compile("tool|command|exec|shell|call|mcp|function|arg|input", re.IGNORECASE)


class FileTool(NamedTuple):
    argument: str
    use: Literal["read", "edit", "search", "list"]


class Client:
    name: ClassVar[str]
    title: ClassVar[str]
    tool_events: ClassVar[Mapping[str, Stage]]
    prompt_event: ClassVar[str]
    other_events: ClassVar[str]
    scopes: ClassVar[Sequence[str]] = ("project", "user")
    # The tools whose `command` is a Bash command line.
    shells: ClassVar[Sequence[str]]
    file_tools: ClassVar[Mapping[str, FileTool]]
    # The tool that reads a file, if `@name` in a prompt puts that file in the context.
    mention_tool: ClassVar[str | None] = None
    # Its calls that type into a running command do not come to the hook.
    types_unseen: ClassVar[bool] = False
    # Its settings file may have comments.
    reads_comments: ClassVar[bool] = False
    after_installing: ClassVar[str] = ""

    def read_event(self, content: bytes) -> Event | None:
        """None for an event of this client that needs no answer. Raises for another's, which blocks its call."""
        try:
            fields = strict_json(content)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"the event is not valid JSON: {error}") from None
        if not isinstance(fields, dict):
            raise InvalidInput("the event is not a JSON object")
        name = text_of(fields, "hook_event_name", required=True)
        if name not in (*self.tool_events, self.prompt_event, START):
            self._check_that_it_is_no_call(name, fields)
            return None
        common = {
            "session_id": text_of(fields, "session_id", required=name in self.tool_events),
            "transcript": text_of(fields, "transcript_path"),
            "cwd": text_of(fields, "cwd"),
        }
        if name in self.tool_events:
            return self._tool_event(name, fields, common)
        if not common["session_id"].strip():
            return None
        if name == START:
            return Start(source=text_of(fields, "source"), **common)
        text = text_of(fields, "prompt")
        return Prompt(text=text, said="" if fields.get("agent_id") else self.said_in(text), **common)

    def stage_of(self, name: str, fields: Json) -> Stage:
        return self.tool_events[name]

    def server_of(self, fields: Json) -> str:
        named = re.fullmatch("mcp__(.+?)__.+", text_of(fields, "tool_name"))
        server = fields.get("mcp_server")
        return text_of(server, "name") if isinstance(server, dict) else named[1] if named else ""

    def said_in(self, prompt: str) -> str:
        return prompt

    def runs_in_the_background(self, event: ToolEvent) -> bool:
        return bool(event.args.get("run_in_background") or event.args.get("is_background"))

    def folder_of(self, event: ToolEvent) -> str:
        """Where a command starts, from the event's `cwd`."""
        return ""

    def search_options(self, event: ToolEvent) -> list[str]:
        """Those with which `rg` would show no less than this call of a search tool."""
        raise NotImplementedError

    def corrected_paths(self, event: ToolEvent, name: str, files: Files) -> list[str]:
        """The absolute paths that a file tool may take this name for, besides the one that it spells."""
        return []

    def other_paths(self, event: ToolEvent) -> tuple[list[str], list[str]]:
        """The files that a tool other than `file_tools` reads, and those that it writes."""
        return [], []

    def parent_in(self, record: Json) -> object:
        """The session that a fork's transcript says it came from."""
        return None

    def shows_a_prompt(self, event: ToolEvent) -> bool:
        """Whether a person is known to see the answer `ask`, and the call to wait for them."""
        return False

    def parent_of(self, event: Event) -> str | None:
        """The last one, since a fork of a fork names both."""
        parents = (self.parent_in(record) for record in _records(event.transcript))
        return next((each for each in reversed([*parents]) if isinstance(each, str) and each != event.session_id), None)

    def denial(self, reason: str) -> Json:
        return permission("deny", reason)

    def refusal_of_a_prompt(self, reason: str) -> Json:
        return {"decision": "block", "reason": f"apc counts a file that is named with @ as a read. {reason}"}

    def settings_file(self, scope: str, project: Path) -> Path:
        raise NotImplementedError

    def guarded_settings(self, project: Path) -> list[Path]:
        """All the files through which the hook could be turned off."""
        return [self.settings_file(scope, project) for scope in self.scopes]

    def hook_entry(self, command: str, seconds: float) -> Json:
        """`|| exit 2` also blocks when apc is gone, or Python cannot start."""
        return {"type": "command", "command": f"{command} || exit 2", "timeout": math.ceil(seconds) + _SPARE_SECONDS}

    def setting_that_turns_hooks_off(self, settings: Json) -> str | None:
        return None

    def _tool_event(self, name: str, fields: Json, common: Mapping[str, str]) -> ToolEvent:
        if not isinstance(fields.get("tool_input"), dict):
            raise InvalidInput("the event's `tool_input` is not an object")
        return ToolEvent(
            stage=self.stage_of(name, fields),
            tool=text_of(fields, "tool_name", required=True),
            args=fields["tool_input"],
            server=self.server_of(fields),
            output=fields.get("tool_response", fields.get("error")),
            **{key: text_of(fields, key) for key in ("tool_use_id", "agent_id", "agent_type", "permission_mode")},
            **common,
        )

    def _check_that_it_is_no_call(self, name: str, fields: Json) -> None:
        """An event of a later release passes if it has the usual form, and nothing in it speaks of a call."""
        has_the_form = _EVENT_FORM.fullmatch(name) and {"session_id", "transcript_path"} <= fields.keys()
        is_harmless = has_the_form and not any(map(_ABOUT_A_CALL.search, [name, *fields]))
        if not is_harmless and not re.fullmatch(self.other_events, name):
            raise InvalidInput(
                f"`{shortened(printable(name), 60)}` is no event of {self.title}, the only client that "
                f"`apc hook {self.name}` can guard; take the hook out of this client's settings"
            )


def permission(decision: str, reason: str) -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}


def text_of(fields: Json, key: str, *, required: bool = False) -> str:
    value = "" if fields.get(key) is None else fields[key]
    if not isinstance(value, str) or (required and not value.strip()):
        raise InvalidInput(f"the event's `{key}` is missing, or is not text")
    return value


def texts_in(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case str() as text:
                yield text
            case dict() as members:
                waiting += members.values()
            case list() as items:
                waiting += items


def _records(transcript: str) -> Iterator[Json]:
    """Only their own keys count. Deeper ones hold what the model wrote."""
    with suppress(OSError, ValueError):
        if Path(transcript).is_file():
            with Path(transcript).open("rb") as lines:
                for line in filter(re.compile(b"requestSessionId|forked").search, lines):
                    with suppress(ValueError, RecursionError):
                        if isinstance(record := json.loads(line), dict):
                            yield record
