"""Putting the hook into a client's settings file, and taking it out, with all else left as it is."""

import json
import os
import re
import stat
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from apc.errors import InvalidInput
from apc.integrations.hooks.clients.base import START, Client
from apc.integrations.hooks.parsing import strict_json
from apc.integrations.hooks.splicing import spliced
from apc.manifest.json_text import without_comments

_MARK = "\N{BYTE ORDER MARK}"
_OUR_COMMAND = re.compile(r"(?:(?:[^\s']*/)?apc|'.*/apc'|.+ -m apc) hook (?:claude-code|codex|gemini) (?s:.*)")


def install(client: Client, path: Path, entry: dict[str, Any]) -> bool:
    """Whether the file changed."""

    def add(settings: dict[str, Any]) -> None:
        for event in _events(client):
            groups = settings.setdefault("hooks", {}).setdefault(event, [])
            for_all_tools = (group["hooks"] for group in groups if group.get("matcher", "") in ("", "*"))
            own = next((hooks for hooks in for_all_tools if any(map(_is_ours, hooks))), None)
            fresh = dict(entry)
            if own is None:
                groups.append({"matcher": "*", "hooks": [fresh]})
            else:
                own[[*map(_is_ours, own)].index(True)] = fresh
            _remove(groups, but=fresh)

    return _edit(client, path, add)


def uninstall(client: Client, path: Path) -> bool:
    return _edit(client, path, lambda settings: _remove_from(settings, _events(client)))


def read(client: Client, path: Path) -> dict[str, Any]:
    return _read(client, path, path.read_bytes())


def _events(client: Client) -> list[str]:
    return [*client.tool_events, client.prompt_event, START]


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OUR_COMMAND.fullmatch(str(hook.get("command"))))


def _remove_from(settings: dict[str, Any], events: Sequence[str]) -> None:
    hooks = settings.get("hooks", {})
    emptied = [event for event in events if _remove(hooks.get(event, [])) and not hooks[event]]
    for event in emptied:
        del hooks[event]
    if emptied and not hooks:
        del settings["hooks"]


def _remove(groups: list[dict[str, Any]], but: object = None) -> bool:
    found = False
    for group in list(groups):
        kept = [hook for hook in group["hooks"] if hook is but or not _is_ours(hook)]
        if len(kept) < len(group["hooks"]):
            found, group["hooks"] = True, kept
            if not kept:
                groups[:] = [other for other in groups if other is not group]
    return found


def _edit(client: Client, path: Path, change: Callable[[dict[str, Any]], None]) -> bool:
    target = Path(os.path.realpath(path))
    before = target.read_bytes() if target.exists() else b""
    settings = _read(client, path, before)
    change(settings)
    if settings == _read(client, path, before):
        return False
    text = before.decode()
    mark, text = _MARK if text.startswith(_MARK) else "", text.removeprefix(_MARK)
    if not without_comments(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    # A path's lone surrogate becomes an escape.
    _replace(target, (mark + spliced(text, settings)).encode(errors="backslashreplace"))
    return True


def _read(client: Client, path: Path, content: bytes) -> dict[str, Any]:
    try:
        text = content.decode("utf-8-sig")
        settings = strict_json((without_comments(text) if client.reads_comments else text).encode().strip() or b"{}")
        json.dumps(settings, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid JSON, and was left as it is: {error}") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(_are_groups(hooks.get(event, [])) for event in _events(client)):
        raise InvalidInput(f"{path} does not have the form of {client.title}'s settings, and was left as it is")
    return dict(settings)


def _are_groups(groups: object) -> bool:
    return isinstance(groups, list) and all(
        isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups
    )


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}-")
    try:
        with os.fdopen(descriptor, "wb") as draft:
            draft.write(content)
            draft.flush()
            if path.exists():
                old = path.stat()
                os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
