"""A call as the gate gets it: with absolute paths, a command line's effects, and facts about where they lead."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from apc.integrations.commands import guessed_paths
from apc.integrations.commands.effects import Effects
from apc.integrations.commands.entries import EFFECTS, Catalog
from apc.integrations.commands.files import Files
from apc.integrations.commands.shell import Shell
from apc.integrations.commands.values import SOME, UNKNOWN, UNKNOWN_OUTPUT, Value, spellings
from apc.integrations.hooks import worktrees
from apc.integrations.hooks.clients.base import Client, FileTool, texts_in
from apc.integrations.hooks.events import ToolEvent
from apc.integrations.hooks.guarded import Guarded
from apc.language.canonical import Json
from apc.language.text import printable

# The tools of the catalog `hook`.
SHELL, UNLISTED = "shell", "unlisted"

# The gate takes 1,000.
_MOST_RESOURCES = 990
_WILDCARD = re.compile(r"[*?\[{]")
_WRITES = {"project": "writes", "temporary": "writes", "outside": "writes_outside", "instructions": "instructions"}

# Each path with each kind of change that it is.
_Changes = set[tuple[str, str]]


class Call(NamedTuple):
    tool: str
    args: Json
    facts: Json

    @property
    def may_fetch(self) -> bool:
        """So its line may read files that are not here yet."""
        return self.tool == SHELL and not {"sync", "fetch"}.isdisjoint(self.args["effects"])


class Calls:
    def __init__(
        self, client: Client, catalog: Catalog, files: Files, guarded: Guarded, lists: Callable[[str], bool]
    ) -> None:
        """`lists` says whether the agent lists a tool."""
        self._client, self._catalog, self._guarded, self._lists = client, catalog, guarded, lists
        self._files = files

    def of(self, event: ToolEvent) -> Call:
        shell, args = Shell(self._catalog, self._files, self._guarded.project), dict(event.args)
        cwd = event.cwd or self._guarded.project
        if event.tool in self._client.shells and isinstance(args.get("command"), str):
            return self._command(event, args, shell, os.path.join(cwd, self._client.folder_of(event)))
        if file_tool := self._client.file_tools.get(event.tool):
            paths = self._settle_path(event, args, file_tool)
            self._use(paths, event, file_tool, shell)
        else:
            paths = self._other_tool(event, args, shell, cwd)
        facts = self._facts(event, paths, shell.effects, self._changes(shell.effects))
        if file_tool and file_tool.use == "search":
            globs = args.get("glob", args.get("include_pattern"))
            facts["guarded"] = sorted({*facts["guarded"], *self._guarded.searched(paths, globs)})
        return self._listed(Call(event.tool, args, facts), event)

    def _listed(self, call: Call, event: ToolEvent) -> Call:
        if self._lists(call.tool) or not self._lists(UNLISTED):
            return call
        return Call(UNLISTED, {"tool": event.tool, "arguments": event.args}, call.facts)

    def _command(self, event: ToolEvent, args: Json, shell: Shell, cwd: str) -> Call:
        # An approval is bound to the arguments, and `rm -r build` in another folder is another act.
        args.pop("cwd", None)
        if os.path.realpath(cwd) != os.path.realpath(self._guarded.project):
            args["cwd"] = os.path.normpath(cwd)
        effects = shell.effects
        if self._client.runs_in_the_background(event):
            shell.put_in_the_background()
        shell.follow(args["command"], os.path.normpath(cwd))
        changes = self._changes(effects)
        if event.tool != "PowerShell" and "ws" not in args and self._lists(SHELL):
            facts = self._facts(event, effects.named | effects.guessed, effects, changes)
            aimed = self._guarded.searched(sorted(effects.searched), None) if effects.secrets else ()
            facts["guarded"] = sorted({*facts["guarded"], *aimed})
            return Call(SHELL, args | {"effects": self._described(effects, changes, args)}, facts)
        paths, is_whole = guessed_paths.named_by(args["command"], cwd)
        effects.guessed.update(paths)
        effects.secrets.update(path for path in paths if os.path.exists(path) and self._files.is_secret(path))
        facts = self._facts(event, paths, effects, changes)
        facts["guarded"] += [] if is_whole else ["unknown"]
        return self._listed(Call(event.tool, args, facts), event)

    def _described(self, effects: Effects, changes: _Changes, args: Json) -> Json:
        """The argument `effects` of the tool `shell`."""
        parts: dict[str, list[str]] = {effect: effects.commands_that_are(effect) for effect in EFFECTS}
        paths = {"files": effects.named, "folders": effects.searched, "secrets": effects.secrets}
        for path, kind in changes:
            paths.setdefault(_WRITES[kind], set()).add(path)
        parts |= {key: sorted(map(printable, found)) for key, found in paths.items()}
        parts["hosts"] = sorted(effects.hosts)
        if args.get("dangerouslyDisableSandbox") or args.get("allowed_domains"):
            parts["sandbox"] = [line for _, line in effects.commands] or ["true"]
            parts["sandbox"] += map(printable, texts_in(args.get("allowed_domains")))
        if sum(map(len, parts.values())) > _MOST_RESOURCES:
            parts = {key: found[: _MOST_RESOURCES // len(parts)] for key, found in parts.items()}
            parts["unknown"].append("<too many commands and paths to list>")
        parts["waits"] = ["for commands"] * (effects.takes_commands and self._client.types_unseen)
        described: Json = {key: found for key, found in parts.items() if found}
        return (described or {"local": ["true"]}) | {"outside_text": effects.brings_outside_text}

    def _settle_path(self, event: ToolEvent, args: Json, tool: FileTool) -> list[str]:
        """Makes the path absolute, and adds `real_path` if it leads elsewhere. The gate refuses one left as it is."""
        name = tool.argument
        args.pop("real_path", None)
        given = (args.get(name) or ".") if tool.use in ("search", "list") else args.get(name)
        if not isinstance(given, str) or not given.strip() or not guessed_paths.can_exist(given):
            return []
        path = os.path.join(event.cwd, _at_home(given))
        if tool.use == "list" and isinstance(args.get("pattern"), str):
            path = os.path.join(path, os.path.dirname(_WILDCARD.split(args["pattern"])[0]))
        if not os.path.isabs(path) or not guessed_paths.can_exist(path):
            return []
        args[name] = os.path.normpath(path)
        meant = filter(guessed_paths.can_exist, [path, *self._client.corrected_paths(event, given, self._files)])
        if real := sorted({spelled for each in meant for spelled in spellings("/", each)} - {args[name]}):
            args["real_path"] = real
        return [args[name], *real]

    def _use(self, paths: list[str], event: ToolEvent, tool: FileTool, shell: Shell) -> None:
        for path in paths:
            if tool.use == "search":
                pattern = next(texts_in(event.args.get("pattern")), UNKNOWN)
                words = ["rg", *self._client.search_options(event), "-e", pattern, path]
                shell.programs.run([*map(Value, words)], "/", UNKNOWN_OUTPUT)
            if tool.use == "edit":
                shell.paths.write(path, "/")
            # The result of an edit quotes the file.
            if tool.use == "read" or (tool.use == "edit" and os.path.exists(path)):
                shell.paths.read(Value(path), "/")

    def _other_tool(self, event: ToolEvent, args: Json, shell: Shell, cwd: str) -> list[str]:
        read, written = (
            [path for name in names if guessed_paths.can_exist(name) for path in spellings(cwd, _at_home(name))]
            for names in self._client.other_paths(event)
        )
        self._use(read, event, FileTool("", "read"), shell)
        self._use(written, event, FileTool("", "edit"), shell)
        if event.tool == "apply_patch":
            args["paths"] = written
        return [*read, *written]

    def _facts(self, event: ToolEvent, named: Iterable[str], effects: Effects, changes: _Changes) -> Json:
        guarded, paths = self._guarded, sorted(named)
        changed = guarded.at(effects.written | effects.guessed) | guarded.below(effects.removed)
        programs = ["programs"] * any(self._files.is_taken_for_a_program(path) for path, _ in changes)
        return {
            "cwd": event.cwd,
            "permission_mode": event.permission_mode,
            "agent_type": event.agent_type,
            "paths": [path for path in paths if os.path.lexists(path)],
            "in_project": bool(paths) and all(map(guarded.is_in_project, paths)),
            "secrets": sorted(effects.secrets),
            "changes": sorted({*(kind for _, kind in changes), *programs}),
            "guarded": sorted(guarded.at(paths)),
            "guarded_below": sorted(guarded.below(paths)),
            "guarded_changed": sorted(changed),
        }

    def _changes(self, effects: Effects) -> _Changes:
        changes = set()
        for path in effects.written | effects.carried | effects.downloaded:
            is_whole = path in effects.removed
            place = self._place_of(path, is_whole=is_whole)
            instructs = path in effects.downloaded or any(
                map(self._files.holds_instructions, [path, *[f"{path}/{SOME}"] * is_whole])
            )
            # No session starts in a scratch copy of a folder, or in a clone that is only there to be read.
            is_scratch = place == "temporary" and (path in effects.downloaded or path not in effects.written)
            changes.add((path, "instructions" if instructs and not is_scratch else place))
            # A file's name must not let a secret out. A client's own folder is where it keeps its memory.
            if place == "outside" and not self._guarded.is_in_a_clients_folder(path):
                changes.add((path, place))
        return changes

    def _place_of(self, path: str, *, is_whole: bool) -> str:
        guarded = self._guarded
        own = worktrees.same_place_in(guarded.project, path)
        # Another worktree's manifests and settings guard the sessions that start there, wherever it lies.
        # Its `.git` says whose hooks git runs there.
        if own and (guarded.at([own]) or own == os.path.join(guarded.project, ".git")):
            return "outside"
        if guarded.is_in_project(path) or (own and not (is_whole and guarded.below([own]))):
            return "project"
        return "temporary" if guarded.is_temporary(path) else "outside"


def _at_home(name: str) -> str:
    return os.path.expanduser(name.strip())
