"""Gemini CLI. Unattended, it waits on the answer `ask` for ever, and its events do not say who is there."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from apc.integrations.commands.files import Files
from apc.integrations.hooks.clients.base import Client, FileTool, text_of, texts_in
from apc.integrations.hooks.events import Stage, ToolEvent
from apc.language.canonical import Json

_MENTIONED_FILES = "\n--- Content from referenced files ---"
_UNFINISHED = re.compile("^(?:Exit Code|Signal|Error): |Command was|Command moved|background", re.MULTILINE)


class Gemini(Client):
    name, title = "gemini", "Gemini CLI"
    tool_events = {"BeforeTool": "before", "AfterTool": "succeeded"}
    prompt_event = "BeforeAgent"
    other_events = "AfterAgent|(Before|After)Model|BeforeToolSelection|SessionEnd|Notification|PreCompress"
    shells = ("run_shell_command",)
    file_tools = {
        "read_file": FileTool("file_path", "read"),
        **dict.fromkeys(("write_file", "replace"), FileTool("file_path", "edit")),
        **dict.fromkeys(("grep_search", "search_file_content"), FileTool("dir_path", "search")),
        **dict.fromkeys(("glob", "list_directory"), FileTool("dir_path", "list")),
    }
    mention_tool = "read_file"
    reads_comments = True
    after_installing = "Gemini CLI runs a project's hooks only in a folder that you have trusted"

    def stage_of(self, name: str, fields: Json) -> Stage:
        """A command's status stands only in the text for the model."""
        stage, result = self.tool_events[name], fields.get("tool_response")
        if stage == "before" or not isinstance(result, dict):
            return stage
        if result.get("error"):
            return "failed"
        is_open = fields.get("tool_name") in self.shells and _UNFINISHED.search(str(result.get("llmContent")))
        return "unknown" if is_open else stage

    def server_of(self, fields: Json) -> str:
        server = fields.get("mcp_context")
        return text_of(server, "server_name") if isinstance(server, dict) else ""

    def said_in(self, prompt: str) -> str:
        return prompt.partition(_MENTIONED_FILES)[0]

    def folder_of(self, event: ToolEvent) -> str:
        return next(texts_in(event.args.get("dir_path")), "")

    def search_options(self, event: ToolEvent) -> list[str]:
        args = event.args
        switches = {"-l": args.get("names_only") is True, "-F": args.get("fixed_strings") is True}
        globs = texts_in(args.get("include_pattern", args.get("include")))
        return ["-u", "-i", *filter(switches.get, switches), *(f"--glob={glob}" for glob in globs)]

    def corrected_paths(self, event: ToolEvent, name: str, files: Files) -> list[str]:
        """It drops a leading `@` and decodes `%2E`. For a file that is not there, `replace` takes one that ends so."""
        names = {name, re.sub(r"\A@[/\\]*", "", name)}
        paths = [os.path.join(event.cwd, each) for each in names]
        if event.tool == "replace" and not os.path.isabs(name) and not os.path.exists(os.path.join(event.cwd, name)):
            alike = (each.path for each in files.all_under(event.cwd) if each.name in map(os.path.basename, names))
            paths += [path for path in alike if path.endswith(tuple(names))]
        if name.startswith("file://"):
            paths.append(re.sub(r"\Afile://[^/]*|[?#].*", "", name))
        return [*paths, *map(unquote, paths)]

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def settings_file(self, scope: str, project: Path) -> Path:
        home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        return (home if scope == "user" else project) / ".gemini" / "settings.json"

    def guarded_settings(self, project: Path) -> list[Path]:
        trust = self.settings_file("user", project).with_name("trustedFolders.json")
        managed = map(Path, ("/etc/gemini-cli", "/Library/Application Support/GeminiCli"))
        return [*super().guarded_settings(project), trust, *managed]

    def hook_entry(self, command: str, seconds: float) -> Json:
        """Its time-out is in milliseconds."""
        entry = super().hook_entry(command, seconds)
        return entry | {"name": "apc", "timeout": entry["timeout"] * 1000}

    def setting_that_turns_hooks_off(self, settings: Json) -> str | None:
        config = settings.get("hooksConfig")
        is_off = isinstance(config, dict) and (
            config.get("enabled") is False or "apc" in texts_in(config.get("disabled"))
        )
        return "hooksConfig" if is_off else None
