"""The MCP servers that a user names: reading their settings, connecting, and naming what they offer."""

import logging
import os
import re
import sys
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from pydantic import ValidationError

from apc import __version__
from apc.errors import InvalidInput, Unavailable
from apc.integrations.mcp import input_schemas, restrictions
from apc.integrations.mcp.environment import Environment
from apc.language.canonical import Json
from apc.language.text import printable, shortened
from apc.manifest.diagnostics import Report
from apc.manifest.files import read_source
from apc.manifest.scalars import to_json
from apc.manifest.tree import parse_json

log = logging.getLogger("apc")

# A first `npx` or `uvx` has to download its server.
START_SECONDS = 120
_MOST_PAGES = 100
_HTTP_TYPES = ("http", "streamable-http", "streamable_http", "streamableHttp")
_KEYS = ("command", "args", "env", "cwd", "type", "url", "headers", "disabled", "enabled")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
# Tells a server's process which file started it, so that a gateway listed in its own file does not multiply.
_STARTED_FROM = "STARTED_BY_APC_FROM"
_NOTHING_GIVEN = Environment()


@dataclass(frozen=True)
class Server:
    """Has a `command` or a `url`. The SDK adds a few variables, such as PATH and HOME, to `env`."""

    name: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tools: restrictions.Filter = field(default_factory=restrictions.Filter)

    def may_offer(self, tool: str) -> bool:
        return self.tools.passes(tool, self.name)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        if self.url is None:
            program, *words = self.command
            process = StdioServerParameters(command=program, args=words, env=dict(self.env), cwd=self.cwd)
            async with stdio_client(process, errlog=sys.__stderr__ or sys.stderr) as streams:
                yield streams
            return
        async with (
            httpx2.AsyncClient(headers=dict(self.headers), timeout=httpx2.Timeout(30, read=None)) as http,
            streamable_http_client(self.url, http_client=http, keep_open_on_network_error=True) as streams,
        ):
            yield streams


def of_command(words: Sequence[str], environment: Environment = _NOTHING_GIVEN) -> Server:
    """With no entry to give it variables, it gets all of this process's that are no credentials of apc."""
    env = environment.shared()
    if withheld := sorted(name for name in os.environ.keys() - env.keys() if not name.startswith("APC_")):
        log.warning("withheld from the server, since they may reach apc's store: %s", printable(", ".join(withheld)))
    return Server(Path(words[0]).name, command=tuple(words), env=env)


def read_config(path: Path, environment: Environment = _NOTHING_GIVEN) -> list[Server]:
    """The servers of an `mcpServers` file that are not disabled."""
    origin = str(path.resolve())
    if os.environ.get(_STARTED_FROM) == origin:
        raise InvalidInput(f"{path} lists the gateway itself; keep the servers that it fronts in a file of their own")
    document = _read_json(path)
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise InvalidInput(f"{path} has no `mcpServers` object")
    if document.get("servers") and "mcpServers" in document:
        raise InvalidInput(f"{path} has both `mcpServers` and `servers`; put all servers under one")
    try:
        shared = restrictions.of_file(document)
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}") from None
    if shared.passed_over:
        log.warning("%s: these keys have no effect here: %s", path, printable(", ".join(shared.passed_over)))
    servers, variables = [], environment.shared()
    for name, entry in entries.items():
        try:
            if shared.servers.passes(name) and _is_enabled(entry):
                servers.append(_read_entry(name, entry, origin, shared, variables))
        except ValueError as error:
            raise InvalidInput(f"{path}: server `{printable(name)}`: {error}") from None
    if not servers:
        raise InvalidInput(f"{path} lists no server that is enabled")
    return servers


def _read_json(path: Path) -> Any:
    if not os.path.exists(path):  # noqa: PTH110 (a name that is too long is no other error here)
        raise InvalidInput(f"cannot read {path}: there is no such file")
    report = Report()
    # A path on the disk may well have its accents as separate characters.
    source = read_source(path, path.name, report, exact=True)
    documents = parse_json(source, report) if source else []
    for found in report.diagnostics:
        # Without the line itself, which may hold a secret.
        raise InvalidInput(printable(f"{found.span}: {found.message}; {found.advice}"))
    if not documents:
        raise InvalidInput(f"{path} is empty")
    return to_json(documents[0])


def _is_enabled(entry: object) -> bool:
    """A near miss of a key would start a server in the wrong way."""
    if not isinstance(entry, dict):
        return True
    for key in entry.keys() - _KEYS:
        if meant := next((known for known in _KEYS if _stem(known) == _stem(key)), None):
            raise ValueError(f"unknown key `{printable(key)}`; did you mean `{meant}`?")
    for key in ("disabled", "enabled"):
        if entry.get(key) is not None and not isinstance(entry[key], bool):
            raise ValueError(f"`{key}` must be true or false, without quotes")
    return not entry.get("disabled") and entry.get("enabled") is not False


def _stem(key: str) -> str:
    return key.strip().casefold().rstrip("ds")


def _read_entry(
    name: str, entry: object, origin: str, shared: restrictions.Restrictions, variables: Mapping[str, str]
) -> Server:
    if not isinstance(entry, dict) or ("command" in entry) == ("url" in entry):
        raise ValueError("it must be an object with either `command` or `url`")
    other_keys = {key: value for key, value in entry.items() if key not in _KEYS}
    tools = restrictions.of_entry(other_keys, shared, is_local="command" in entry)
    text = partial(_text, variables)
    if "url" in entry:
        if entry.get("type", "http") not in _HTTP_TYPES:
            raise ValueError(f"the type {entry['type']!r} is not supported with `url`; use `http`, for streamable HTTP")
        url = text(entry["url"], "`url`")
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")
        return Server(name, url=url, headers=_texts(variables, entry, "headers"), tools=tools)
    words = entry.get("args", [])
    if not isinstance(words, list):
        raise ValueError("`args` must be a list")
    command = (text(entry["command"], "`command`"), *(text(word, "each of `args`") for word in words))
    if not command[0].strip():
        raise ValueError("`command` is empty")
    cwd = text(entry["cwd"], "`cwd`") if "cwd" in entry else None
    env = _texts(variables, entry, "env") | {_STARTED_FROM: origin}
    return Server(name, command=command, env=env, cwd=cwd, tools=tools)


def _texts(variables: Mapping[str, str], entry: Json, key: str) -> dict[str, str]:
    values = entry.get(key, {})
    if not isinstance(values, dict):
        raise ValueError(f"`{key}` must be an object")
    return {name: _text(variables, value, f"`{printable(name)}` in `{key}`") for name, value in values.items()}


def _text(variables: Mapping[str, str], value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be text, in quotes")
    if "${input:" in value:
        raise ValueError(
            f"{what} has an ${{input:...}}, which only an editor can ask for; use a variable, as ${{NAME}}"
        )
    return _VARIABLE.sub(partial(_value_of, variables), value)


def _value_of(variables: Mapping[str, str], found: re.Match[str]) -> str:
    name, default = found.groups()
    if name in os.environ and name not in variables:
        raise ValueError(
            f"the variable {name} may hold apc's own credentials, and no server gets it; "
            "keep the server's own value in a variable of another name"
        )
    if (value := variables.get(name, default)) is None:
        raise ValueError(f"the variable {name} is not set")
    return value


@asynccontextmanager
async def connect(server: Server, **callbacks: Any) -> AsyncIterator[Client]:
    """In the newest revision that the server speaks. Raises Unavailable, and the block's own error ungrouped."""
    options: Json = {"client_info": Implementation(name="apc", version=__version__), "validate_tool_results": False}
    options["middleware"] = [input_schemas.add_missing_types]
    with anyio.move_on_after(START_SECONDS) as starting:
        try:
            async with AsyncExitStack() as stack:
                client = await _enter(stack, server, options | callbacks)
                starting.deadline = float("inf")
                yield client
        except ExceptionGroup as group:
            raise first_error(group) from None
    if starting.cancelled_caught:
        raise Unavailable(f"the MCP server `{server.name}` did not answer within {START_SECONDS} seconds")


async def _enter(stack: AsyncExitStack, server: Server, options: Json) -> Client:
    try:
        try:
            return await stack.enter_async_context(Client(server.transport(), cache=None, **options))
        except Exception as error:
            if server.url or not isinstance(first_error(error), MCPError):
                raise
        # Some older servers end when they are asked which revisions they speak.
        return await stack.enter_async_context(Client(server.transport(), cache=None, mode="legacy", **options))
    except Exception as error:
        verb = "reach" if server.url else "start"
        raise Unavailable(f"cannot {verb} the MCP server `{server.name}`: {cause_of(error)}") from None


def first_error(error: BaseException) -> BaseException:
    return first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def cause_of(error: BaseException) -> str:
    first = first_error(error)
    text = str(first).partition("\n")[0]
    if isinstance(first, ValidationError):  # Its first line only counts the mistakes.
        mistake = first.errors()[0]
        text = f"{'.'.join(map(str, mistake['loc']))}: {mistake['msg']}".removeprefix(": ")
    return shortened(printable(text or type(first).__name__), 200)


async def every_page(fetch: Callable[..., Awaitable[Any]], member: str) -> list[Json]:
    """The items of a paged list, as they are on the wire."""
    items: list[Json] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await fetch(cursor=cursor)
        items += [item.model_dump(by_alias=True, mode="json", exclude_none=True) for item in getattr(page, member)]
        if not (cursor := page.next_cursor):
            return items
    raise Unavailable(f"its list of {member} has over {_MOST_PAGES} pages")


async def list_tools(server: Server, client: Client) -> list[Json]:
    """Without those that the settings exclude. Raises Unavailable for a name that has two definitions."""
    tools = await every_page(client.list_tools, "tools") if client.server_capabilities.tools else []
    tools = [tool for tool in tools if server.may_offer(tool["name"])]
    for name, count in Counter(tool["name"] for tool in tools).items():
        if count > 1:
            raise Unavailable(f"it lists the tool {name!r} twice")
    return list(map(input_schemas.as_listed, tools))


def public_names(offered: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, str]]:
    """From each server's own names to {public name: (server, own name)}. Names that clash become SERVER__NAME."""
    names = {(server, own): own for server, owns in offered.items() for own in owns}
    while True:
        counts = Counter(names.values())
        clashing = [pair for pair, name in names.items() if counts[name] > 1]
        if not clashing:
            return {name: pair for pair, name in names.items()}
        plain = [pair for pair in clashing if names[pair] == pair[1]]
        if not plain:
            raise InvalidInput(f"two servers would both offer `{printable(names[clashing[0]])}`; rename one of them")
        names |= {pair: qualified(*pair) for pair in plain}


def qualified(server: str, own_name: str) -> str:
    return f"{restrictions.in_tool_names(server)}__{own_name}"


async def survey(servers: Sequence[Server]) -> dict[str, Json]:
    """Start each server, and give every tool's definition under the name that the gateway gives it."""
    offered = {}
    for server in servers:
        async with connect(server) as client:
            try:
                with anyio.fail_after(START_SECONDS):
                    offered[server.name] = {tool["name"]: tool for tool in await list_tools(server, client)}
            except Exception as error:
                raise Unavailable(f"the MCP server `{server.name}` gave no list of tools: {cause_of(error)}") from None
    return {name: offered[server][own] | {"name": name} for name, (server, own) in public_names(offered).items()}
