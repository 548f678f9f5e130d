"""Claude Code."""

import os
import re
from pathlib import Path

from apc.integrations.hooks.clients.base import Client, FileTool, texts_in
from apc.integrations.hooks.events import Stage, ToolEvent
from apc.language.canonical import Json

# Older releases are reported to have answered `ask` themselves in some of these modes.
_PROMPTS_SINCE = dict.fromkeys(("plan", "auto", "bypassPermissions"), (2, 1, 358))
_UPLOADS = {"Artifact": ("file_path", "file_paths"), "Projects": ("local_path",), "SendUserFile": ("files",)}


class ClaudeCode(Client):
    name, title = "claude-code", "Claude Code"
    tool_events = {"PreToolUse": "before", "PostToolUse": "succeeded", "PostToolUseFailure": "failed"}
    prompt_event = "UserPromptSubmit"
    other_events = (
        "Setup|SessionEnd|UserPromptExpansion|Permission(Request|Denied)|PostToolBatch|Notification"
        "|MessageDisplay|Subagent(Start|Stop)|Task(Created|Completed)|Stop|StopFailure|TeammateIdle|InstructionsLoaded"
        "|ConfigChange|CwdChanged|DirectoryAdded|FileChanged|Worktree(Create|Remove)|(Pre|Post)(Compact|ModelSwitch)"
        "|Elicitation|ElicitationResult"
    )
    scopes = ("local", "project", "user")
    shells = ("Bash", "Monitor", "PowerShell")
    file_tools = {
        "Read": FileTool("file_path", "read"),
        "LSP": FileTool("filePath", "read"),
        **dict.fromkeys(("Write", "Edit", "MultiEdit"), FileTool("file_path", "edit")),
        "NotebookEdit": FileTool("notebook_path", "edit"),
        "Grep": FileTool("path", "search"),
        **dict.fromkeys(("Glob", "LS"), FileTool("path", "list")),
    }
    mention_tool = "Read"

    def stage_of(self, name: str, fields: Json) -> Stage:
        stage = self.tool_events[name]
        return "interrupted" if stage == "failed" and fields.get("is_interrupt") is True else stage

    def runs_in_the_background(self, event: ToolEvent) -> bool:
        return event.tool == "Monitor" or super().runs_in_the_background(event)

    def search_options(self, event: ToolEvent) -> list[str]:
        args = event.args
        globs = re.findall(r"(?:\{[^}]*\}|[^\s,])+", args["glob"]) if isinstance(args.get("glob"), str) else []
        switches = {"-i": args.get("-i"), "-U": args.get("multiline")}
        switches["-l"] = args.get("output_mode", "files_with_matches") == "files_with_matches"
        types = (f"--type={name}" for name in texts_in(args.get("type")))
        return ["--hidden", *filter(switches.get, switches), *(f"--glob={glob}" for glob in globs), *types]

    def other_paths(self, event: ToolEvent) -> tuple[list[str], list[str]]:
        read = [event.args.get(name) for name in _UPLOADS.get(event.tool, ())]
        return [*texts_in(read)], [*texts_in(event.args.get("out_dir") if event.tool == "Artifact" else None)]

    def parent_in(self, record: Json) -> object:
        fork = record.get("forkedFrom")
        return fork.get("sessionId") if isinstance(fork, dict) else record.get("requestSessionId")

    def shows_a_prompt(self, event: ToolEvent) -> bool:
        """Only its terminal has been tested. Under `-p` nobody is there, and an editor or the SDK may answer itself."""
        if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli":
            return False
        if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
            return False
        release = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
        if since := _PROMPTS_SINCE.get(event.permission_mode):
            return release is not None and tuple(map(int, release.groups())) >= since
        return event.permission_mode in ("default", "acceptEdits")

    def settings_file(self, scope: str, project: Path) -> Path:
        if scope == "user":
            return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
        return project / ".claude" / ("settings.local.json" if scope == "local" else "settings.json")

    def guarded_settings(self, project: Path) -> list[Path]:
        managed = map(Path, ("/etc/claude-code", "/Library/Application Support/ClaudeCode"))
        return [*super().guarded_settings(project), Path.home() / ".claude.json", *managed]

    def hook_entry(self, command: str, seconds: float) -> Json:
        return super().hook_entry(command, seconds) | {"onFailure": "block"}

    def setting_that_turns_hooks_off(self, settings: Json) -> str | None:
        return "disableAllHooks" if settings.get("disableAllHooks") is True else None
