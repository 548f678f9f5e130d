"""One MCP server, and connecting to it."""

import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from apc import __version__
from apc.errors import Unavailable
from apc.integrations.mcp import listings
from apc.integrations.mcp.logs import cause_of, first_error
from apc.integrations.mcp.restrictions import Filter
from apc.language.canonical import Json

# A first `npx` or `uvx` has to download its server.
START_SECONDS = 120
# A stream of events is silent for as long as nobody calls.
_IDLE_SECONDS = 7 * 86400
# A Python server may build its definitions from a set, whose order would break their pins at every start.
_STEADY = {"PYTHONHASHSEED": "0"}

HttpKind = Literal["http", "sse"]


@dataclass(frozen=True)
class Server:
    """Has a `command` or a `url`. The SDK adds a few variables, such as PATH and HOME, to `env`."""

    name: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    url: str | None = field(default=None, repr=False)
    # Streamable HTTP, or the older transport with server-sent events. None tries them in that order.
    kind: HttpKind | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tools: Filter = field(default_factory=Filter)

    def may_offer(self, tool: str) -> bool:
        return self.tools.passes(tool, self.name)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        if self.url is None:
            program, *words = self.command
            process = StdioServerParameters(command=program, args=words, env={**_STEADY, **self.env}, cwd=self.cwd)
            async with stdio_client(process, errlog=sys.__stderr__ or sys.stderr) as streams:
                yield streams
        elif self.kind == "sse":
            async with sse_client(self.url, dict(self.headers), timeout=30, sse_read_timeout=_IDLE_SECONDS) as streams:
                yield streams
        else:
            async with (
                httpx2.AsyncClient(headers=dict(self.headers), timeout=httpx2.Timeout(30, read=None)) as http,
                streamable_http_client(self.url, http_client=http, keep_open_on_network_error=True) as streams,
            ):
                yield streams


@asynccontextmanager
async def connect(server: Server, **callbacks: Any) -> AsyncIterator[Client]:
    """In the newest revision that the server speaks. Raises Unavailable, and the block's own error ungrouped."""
    options: Json = {"client_info": Implementation(name="apc", version=__version__), "validate_tool_results": False}
    options |= {"cache": None, "middleware": [listings.sift]}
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
    attempts = [(server, "legacy" if server.kind == "sse" else "auto")]
    if server.kind is None:
        # Some older programs end when they are asked which revisions they speak.
        attempts.append((replace(server, kind="sse") if server.url else server, "legacy"))
    causes = []
    for way, mode in attempts:
        try:
            return await stack.enter_async_context(Client(way.transport(), mode=mode, **options))
        except Exception as error:
            causes.append(cause_of(error))
            if not isinstance(first_error(error), MCPError):
                break
    # The SSE transport's errors quote the URL, which may hold a secret.
    cause = causes[0].partition(" for url ")[0] if server.url else causes[-1]
    raise Unavailable(f"cannot {'reach' if server.url else 'start'} the MCP server `{server.name}`: {cause}")
