"""A call as the gate gets it: with absolute paths, and with facts about where they lead."""

import os
import re
from typing import Any

from apc.integrations.claude_code import command_paths
from apc.integrations.claude_code.events import Event
from apc.integrations.claude_code.guarded import Guarded

_PATH_ARGUMENTS = {
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit"), "file_path"),
    **dict.fromkeys(("Grep", "Glob"), "path"),
    "NotebookEdit": "notebook_path",
    "LSP": "filePath",
}
_SHELLS = ("Bash", "Monitor", "PowerShell")
_WILDCARD = re.compile(r"[*?\[{]")


def arguments_and_facts(event: Event, guarded: Guarded) -> tuple[dict[str, Any], dict[str, Any]]:
    args, paths, is_whole = dict(event.args), [], True
    if event.tool in _PATH_ARGUMENTS:
        paths = _settle_path(event, args)
    elif event.tool in _SHELLS and isinstance(args.get("command"), str):
        paths, is_whole = command_paths.named_by(args["command"], event.cwd or guarded.project)
        # An approval is bound to the arguments, and `rm -r build` in another folder is another act.
        args.pop("cwd", None)
        if event.cwd and os.path.realpath(event.cwd) != os.path.realpath(guarded.project):
            args["cwd"] = event.cwd
    named = guarded.at(paths)
    if event.tool == "Grep":
        named |= guarded.searched(paths, args.get("glob"))
    return args, {
        "cwd": event.cwd,
        "permission_mode": event.permission_mode,
        "agent_type": event.agent_type,
        "paths": [path for path in paths if os.path.lexists(path)],
        "in_project": bool(paths) and all(map(guarded.is_in_project, paths)),
        "guarded": sorted(named if is_whole else {*named, "unknown"}),
        "guarded_below": sorted(guarded.below(paths)),
    }


def _settle_path(event: Event, args: dict[str, Any]) -> list[str]:
    """Makes the path absolute, and adds `real_path` if links lead elsewhere. The gate refuses what is left as it is."""
    name = _PATH_ARGUMENTS[event.tool]
    args.pop("real_path", None)
    given = (args.get(name) or ".") if name == "path" else args.get(name)
    if not isinstance(given, str) or not given.strip() or not command_paths.can_exist(given):
        return []
    path = os.path.join(event.cwd, os.path.expanduser(given.strip()))
    if event.tool == "Glob" and isinstance(args.get("pattern"), str):
        path = os.path.join(path, os.path.dirname(_WILDCARD.split(args["pattern"])[0]))
    if not os.path.isabs(path) or not command_paths.can_exist(path):
        return []
    args[name] = os.path.normpath(path)
    # `link/..` is one place if the dots are resolved as text first, and another if they are not.
    real = sorted({os.path.realpath(path), os.path.realpath(args[name])} - {args[name]})
    if real:
        args["real_path"] = real
    return [args[name], *real]
