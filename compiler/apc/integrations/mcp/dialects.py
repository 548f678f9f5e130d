"""Each client keeps its servers in its own way. This finds them, and respells them as `mcpServers` entries.

A mistake is a ValueError.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from apc.integrations.mcp.restrictions import Filter
from apc.integrations.mcp.tool_tables import of_opencode, of_zed
from apc.language.canonical import Json
from apc.language.paths import value_at
from apc.language.text import printable

# Where a client keeps all its settings in one object, within a larger file.
_WRAPPERS = (("settings",), ("customizations", "vscode", "settings"), ("customizations", "vscode"))
_PLACES = (
    ("mcpServers",),
    ("servers",),  # VS Code's mcp.json
    ("mcp", "servers"),  # VS Code's settings.json
    ("mcp.servers",),
    ("mcp_servers",),  # Codex
    ("context_servers",),  # Zed
    ("amp.mcpServers",),
    ("mcp",),  # opencode
    (),  # a Claude Code plugin
)
_SYNONYMS = {
    "serverUrl": "url",  # Windsurf
    "httpUrl": "url",  # Gemini CLI
    "transport": "type",
    "transportType": "type",  # Cline
    "environment": "env",  # opencode
    "http_headers": "headers",  # Codex
    "env_file": "envFile",
    "working_directory": "cwd",
}
_ADDRESSES = {"command", "url", "serverUrl", "httpUrl", "uses"}


@dataclass(frozen=True)
class Settings:
    entries: Json
    # All else in the file, which may confine them.
    rest: Json
    # What the client's tables of tools leave on.
    tools: Filter
    # Most keys of an editor's own settings concern no server, whatever they are called.
    is_general: bool


def settings_in(document: object) -> Settings:
    if not isinstance(document, dict):
        raise ValueError("it has no `mcpServers` object")
    for wrapper in _WRAPPERS:
        if isinstance(inner := value_at(document, *wrapper), dict) and any(_places_in(inner)):
            document = inner
    document = _with_project(document)
    places = list(_places_in(document))
    filled = [place for place in places if value_at(document, *place)]
    if len(filled) > 1:
        first, second, *_ = (".".join(place) for place in filled)
        raise ValueError(f"it has both `{first}` and `{second}`; put all servers under one")
    if not places:
        raise ValueError("it has no `mcpServers` object, nor the like of another client")
    chosen = (filled or places)[0]
    entries, rest = value_at(document, *chosen), document
    for place in places:
        rest = _without(rest, place)
    if isinstance(entries, list):  # Continue
        entries = _by_name(entries)
    tools = of_zed(rest)
    if chosen[:1] == ("mcp",):
        tools &= of_opencode(rest, entries)
        rest = _without_switches(rest)
    return Settings(entries, rest, tools, is_general=chosen not in (("mcpServers",), ("servers",)))


def _without_switches(rest: Json) -> Json:
    """Those in opencode's `tools` are honoured already."""
    if not isinstance(table := rest.get("tools"), dict):
        return rest
    return rest | {"tools": {name: value for name, value in table.items() if not isinstance(value, bool)}}


def _places_in(document: Json) -> Iterator[tuple[str, ...]]:
    is_found = False
    for place in _PLACES:
        found = value_at(document, *place)
        if place in (("mcp",), ()):  # These hold servers only if they look it.
            is_there = not is_found and isinstance(found, dict) and any(map(_has_address, found.values()))
        else:
            is_there = isinstance(found, dict) or (isinstance(found, list) and all(map(_has_address, found)))
        if is_there:
            is_found = True
            yield place


def _has_address(entry: object) -> bool:
    return isinstance(entry, dict) and not _ADDRESSES.isdisjoint(entry)


def _without(document: Json, path: tuple[str, ...]) -> Json:
    if not path:
        return {}
    first, *others = path
    kept = {key: value for key, value in document.items() if key != first}
    return kept | ({first: _without(document[first], tuple(others))} if others else {})


def _by_name(entries: list[Json]) -> Json:
    if any("uses" in entry for entry in entries):
        raise ValueError("only Continue can look up what `uses` names; write that server's `command` or `url`")
    named = {entry["name"]: entry for entry in entries if isinstance(entry.get("name"), str)}
    if len(named) < len(entries):
        raise ValueError("each server in the list needs a `name` of its own")
    return named


def _with_project(document: Json) -> Json:
    """Claude Code's .claude.json has servers for each folder, besides the user's. This takes the current folder's."""
    projects = document.get("projects")
    if not isinstance(projects, dict) or all(value_at(each, "mcpServers") is None for each in projects.values()):
        return document
    here = Path.cwd()
    folders = (str(folder) for folder in (here, *here.parents) if folder == here or (folder / ".git").exists())
    project: Json = next((projects[folder] for folder in folders if isinstance(projects.get(folder), dict)), {})
    found = (each.get("mcpServers") for each in (document, project))
    servers = {name: entry for each in found if isinstance(each, dict) for name, entry in each.items()}
    if not servers and (others := [folder for folder, each in projects.items() if value_at(each, "mcpServers")]):
        raise ValueError(f"its servers belong to other folders; run this in one of {printable(', '.join(others))}")
    # The rest of that file is the client's own state.
    return {"mcpServers": servers, "disabledMcpServers": project.get("disabledMcpServers")}


def respelt(entry: Json) -> Json:
    """With the keys of an `mcpServers` entry, and without those that are null."""
    entry = {key: value for key, value in entry.items() if value is not None}
    if "httpUrl" in entry:  # Gemini CLI prefers it to `url`.
        entry = {key: value for key, value in entry.items() if key != "url"} | {"type": "http"}
    for key, address in (("command", "path"), ("transport", None), ("requestOptions", None)):  # Zed, Cline, Continue
        if isinstance(inner := entry.get(key), dict):
            others = {name: value for name, value in entry.items() if name != key}
            entry = others | {key if name == address else name: value for name, value in inner.items()}
    spelt: Json = {}
    for key, value in entry.items():
        usual = _SYNONYMS.get(key, key)
        if value is not None and spelt.setdefault(usual, value) != value and usual != "type":
            raise ValueError(f"`{usual}` is given twice, in two spellings")
    return _with_named_variables(_with_one_program(spelt))


def _with_one_program(entry: Json) -> Json:
    """opencode has a list for `command`, and Cursor takes a whole command line."""
    words, args = entry.get("command"), entry.get("args", [])
    if isinstance(words, str) and not args and _is_a_command_line(words):
        words = shlex.split(words)
    if isinstance(words, list) and words and isinstance(args, list):
        return entry | {"command": words[0], "args": words[1:] + args}
    return entry


def _is_a_command_line(text: str) -> bool:
    """And not a path with a space in it."""
    first, *others = text.split() or [""]
    return bool(others) and not os.path.lexists(text) and shutil.which(first) is not None


def _with_named_variables(entry: Json) -> Json:
    """Codex names the variables to pass on, where the others write ${NAME}. It passes over those that are not set."""
    entry = dict(entry)
    passed, by_header = entry.pop("env_vars", []), entry.pop("env_http_headers", {})
    if not (isinstance(passed, list) and isinstance(by_header, dict)):
        raise ValueError("`env_vars` must be a list, and `env_http_headers` a table")
    names = [each.get("name") if isinstance(each, dict) else each for each in passed]
    env = {name: _reference(name) for name in map(_variable, names) if name in os.environ}
    headers = {header: _reference(name) for header, name in by_header.items() if _variable(name) in os.environ}
    if (token := entry.pop("bearer_token_env_var", None)) is not None:
        headers["Authorization"] = f"Bearer {_reference(_variable(token))}"
    for key, added in (("env", env), ("headers", headers)):
        if added and isinstance(own := entry.get(key, {}), dict):
            entry[key] = added | own
    return entry


def _variable(name: object) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name)):
        raise ValueError("`env_vars`, `env_http_headers` and `bearer_token_env_var` take the names of variables")
    return name


def _reference(name: str) -> str:
    return f"${{{name}}}"
