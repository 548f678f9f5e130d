"""The MCP servers that a user names, in a command or in a client's settings file."""

import io
import logging
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from dotenv import dotenv_values

from apc.errors import InvalidInput, Unavailable
from apc.integrations.mcp import connection, dialects, restrictions
from apc.integrations.mcp.connection import HttpKind, Server, connect
from apc.integrations.mcp.environment import Environment
from apc.integrations.mcp.listings import list_tools
from apc.integrations.mcp.logs import cause_of
from apc.integrations.mcp.routes import Routes
from apc.integrations.mcp.variables import Variables, project_of
from apc.language.canonical import Json
from apc.language.text import printable
from apc.language.vocabulary import STARTED_FROM
from apc.manifest.diagnostics import Report, SourceFile
from apc.manifest.files import read_source
from apc.manifest.scalars import to_json
from apc.manifest.tree import parse, parse_json

__all__ = ["Server", "of_command", "read_config", "survey"]

log = logging.getLogger("apc")

_KEYS = ("command", "args", "env", "envFile", "cwd", "type", "url", "headers", "disabled", "enabled")
_HTTP_KINDS: dict[str, HttpKind | None] = {"http": "http", "streamablehttp": "http", "sse": "sse", "remote": None}
_NOTHING_GIVEN = Environment()


def of_command(words: Sequence[str], environment: Environment = _NOTHING_GIVEN) -> Server:
    """With no entry to give it variables, it gets all of this process's that are no credentials of apc."""
    env = environment.shared()
    if withheld := sorted(name for name in os.environ.keys() - env.keys() if not name.startswith("APC_")):
        log.warning("withheld from the server, since they may reach apc's store: %s", printable(", ".join(withheld)))
    return Server(Path(words[0]).name, command=tuple(words), env={STARTED_FROM: "", **env})


def read_config(path: Path, environment: Environment = _NOTHING_GIVEN) -> list[Server]:
    """The servers of a client's settings file that are not disabled."""
    if os.environ.get(STARTED_FROM) == str(path.resolve()):
        raise InvalidInput(f"{path} lists the gateway itself; keep the servers that it fronts in a file of their own")
    document = _read_document(path)
    try:
        settings = dialects.settings_in(document)
        shared = restrictions.of_file(settings.rest, settings.tools, is_general=settings.is_general)
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}") from None
    if shared.passed_over:
        log.warning("%s: these keys have no effect here: %s", path, printable(", ".join(shared.passed_over)))
    inputs = settings.rest.get("inputs") or (isinstance(mcp := settings.rest.get("mcp"), dict) and mcp.get("inputs"))
    reader = _EntryReader(path, environment, shared, Variables.of_file(path, environment.shared(), inputs))
    servers = []
    for name, entry in settings.entries.items():
        try:
            if shared.servers.passes(name) and (server := reader.read(name, entry)):
                servers.append(server)
        except ValueError as error:
            raise InvalidInput(f"{path}: server `{printable(name)}`: {error}") from None
    if not servers:
        raise InvalidInput(f"{path} lists no server that is enabled")
    return servers


async def survey(servers: Sequence[Server]) -> dict[str, Json]:
    """Start each server, and give every tool's definition under the name that the gateway gives it."""
    offered = {}
    for server in servers:
        async with connect(server) as client:
            try:
                with anyio.fail_after(connection.START_SECONDS):
                    offered[server.name] = await list_tools(client, server.may_offer)
            except Exception as error:
                raise Unavailable(f"the MCP server `{server.name}` gave no list of tools: {cause_of(error)}") from None
        offered[server.name].log_left_out(server.name)
    targets = Routes({server: each.names for server, each in offered.items()}).targets
    found = {name: offered[server].tools.get(own) for name, (server, own) in targets.items()}
    return {name: tool | {"name": name} for name, tool in found.items() if tool}


def _read_document(path: Path) -> Any:
    report = Report()
    source = _read_text(path, report)
    if path.suffix.lower() == ".toml":
        try:
            return tomllib.loads(source.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InvalidInput(f"{path} is not valid TOML: {cause_of(error)}") from None
    documents = (parse if path.suffix.lower() in (".yaml", ".yml") else parse_json)(source, report)
    _raise_first(report)
    if len(documents) != 1:
        raise InvalidInput(f"{path} {'has several documents' if documents else 'is empty'}")
    return to_json(documents[0])


def _read_text(path: Path, report: Report) -> SourceFile:
    if not os.path.exists(path):  # noqa: PTH110 (a name that is too long is no other error here)
        raise InvalidInput(f"cannot read {printable(str(path))}: there is no such file")
    # A path on the disk may well have its accents as separate characters.
    source = read_source(path, path.name, report, exact=True)
    _raise_first(report)
    assert source, "it is None only once that is reported"
    return source


def _raise_first(report: Report) -> None:
    for found in report.diagnostics:
        # Without the line itself, which may hold a secret.
        raise InvalidInput(printable(f"{found.span}: {found.message}; {found.advice}"))


@dataclass(frozen=True)
class _EntryReader:
    """Raises ValueError."""

    path: Path
    environment: Environment
    shared: restrictions.Restrictions
    variables: Variables

    def read(self, name: str, written: object) -> Server | None:
        if not isinstance(written, dict):
            raise ValueError("it must be an object with either `command` or `url`")
        if not _is_enabled(written):
            return None
        entry = dialects.respelt(written)
        if (
            "command" not in entry
            and "url" not in entry
            and ("settings" in entry or entry.get("source") == "extension")
        ):
            log.warning("the MCP server `%s` is left out, since only Zed can start its extension", printable(name))
            return None
        if ("command" in entry) == ("url" in entry):
            raise ValueError("it must be an object with either `command` or `url`")
        other_keys = {key: value for key, value in entry.items() if key not in _KEYS}
        tools = restrictions.of_entry(other_keys, self.shared, is_local="command" in entry)
        return self._remote(name, entry, tools) if "url" in entry else self._local(name, entry, tools)

    def _remote(self, name: str, entry: Json, tools: restrictions.Filter) -> Server:
        kind = re.sub("[_-]", "", str(entry.get("type", "remote"))).lower()
        if kind not in _HTTP_KINDS:
            raise ValueError(f"the type {entry['type']!r} is not supported with `url`; use `http` or `sse`")
        url = self.variables.text(entry["url"], "`url`")
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")
        return Server(name, url=url, kind=_HTTP_KINDS[kind], headers=self._texts(entry, "headers"), tools=tools)

    def _local(self, name: str, entry: Json, tools: restrictions.Filter) -> Server:
        words = entry.get("args", [])
        if not isinstance(words, list):
            raise ValueError("`args` must be a list")
        env = {**self._env_file(entry), **self._texts(entry, "env"), STARTED_FROM: str(self.path.resolve())}
        if (
            not isinstance(entry["command"], str)
            or not (program := self.variables.path(entry["command"], "`command`")).strip()
        ):
            raise ValueError("`command` is empty, or is not text")
        command = (program, *(self.variables.text(word, "each of `args`", own=env) for word in words))
        cwd = self.variables.path(entry["cwd"], "`cwd`") if "cwd" in entry else None
        # A project's client starts its servers in the project, wherever the gateway is started.
        if project := project_of(self.path):
            cwd = str(project / (cwd or ""))
        return Server(name, command=command, env=env, cwd=cwd, tools=tools)

    def _env_file(self, entry: Json) -> Mapping[str, str]:
        if "envFile" not in entry:
            return {}
        source = _read_text(self.variables.workspace / self.variables.path(entry["envFile"], "`envFile`"), Report())
        values = dotenv_values(stream=io.StringIO(source.text), interpolate=False)
        return self.environment.of_env_file({name: value for name, value in values.items() if value is not None})

    def _texts(self, entry: Json, key: str) -> dict[str, str]:
        values = entry.get(key, {})
        if not isinstance(values, dict):
            raise ValueError(f"`{key}` must be an object")
        return {
            name: self.variables.text(value, f"`{printable(name)}` in `{key}`", is_setting=True)
            for name, value in values.items()
            if value is not None
        }


def _is_enabled(entry: Json) -> bool:
    """A near miss of a key would start a server in the wrong way."""
    for key in entry.keys() - _KEYS:
        if meant := next((known for known in _KEYS if _stem(known) == _stem(key)), None):
            raise ValueError(f"unknown key `{printable(key)}`; did you mean `{meant}`?")
    for key in ("disabled", "enabled"):
        if entry.get(key) is not None and not isinstance(entry[key], bool):
            raise ValueError(f"`{key}` must be true or false, without quotes")
    return not entry.get("disabled") and entry.get("enabled") is not False


def _stem(key: str) -> str:
    return key.strip().casefold().rstrip("ds")
