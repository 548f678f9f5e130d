"""One server behind the gateway, for as long as the gateway runs."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, MCPError, types
from mcp.server.subscriptions import SubscriptionBus, ToolsListChanged
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from apc.errors import Unavailable
from apc.integrations.mcp.callers import Caller
from apc.integrations.mcp.servers import Server, cause_of, connect

log = logging.getLogger("apc")

T = TypeVar("T")
_current: ContextVar[Caller | None] = ContextVar("caller", default=None)


class Upstream:
    """Its connection has a task of its own, so that a failure there does not end the gateway."""

    def __init__(self, server: Server, tasks: TaskGroup, changes: SubscriptionBus) -> None:
        self.name = server.name
        self.server, self._tasks, self._changes = server, tasks, changes
        self._callers: list[Caller] = []
        self._reconnecting = anyio.Lock()

    async def open(self) -> None:
        """Raises Unavailable."""
        self._client, self._connection = await self._tasks.start(self._hold)
        self.capabilities: types.ServerCapabilities = self._client.server_capabilities

    async def look_up(self, listing: Callable[[Client], Awaitable[T]]) -> T:
        """For requests that are safe to repeat. Raises Unavailable."""
        client = self._client
        try:
            try:
                return await listing(client)
            except SessionNotFoundError:
                # An older HTTP server forgets a connection that was idle, or when it restarts.
                async with self._reconnecting:
                    if self._client is client:
                        forgotten = self._connection
                        await self.open()
                        forgotten.cancel()
                return await listing(self._client)
        except Exception as error:
            raise self._failure(error) from None

    async def send(self, caller: Caller, request: Callable[[Client], Awaitable[T]]) -> T:
        """Raises the server's own MCPError, or Unavailable."""
        self._callers.append(caller)
        mark = _current.set(caller)
        try:
            return await request(self._client)
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError | SessionNotFoundError):
                raise
            raise Unavailable(f"{self._failure(error)} The call may have run. Tell the user.") from None
        finally:
            _current.reset(mark)
            self._callers.remove(caller)

    def _failure(self, error: Exception) -> Unavailable:
        """What a server said goes only to the log, since no decision has admitted it."""
        what = "gave no usable answer"
        if isinstance(error, ConnectionClosedError):
            what = "cannot be reached" if self.server.url else "has stopped, and the gateway needs a restart"
        log.error("the MCP server `%s` %s: %s", self.name, what, cause_of(error))
        return Unavailable(f"The MCP server `{self.name}` {what}.")

    async def _hold(self, *, task_status: TaskStatus[tuple[Client, anyio.CancelScope]]) -> None:
        is_open = False
        try:
            with anyio.CancelScope() as scope:
                async with connect(self.server, elicitation_callback=self._ask, message_handler=self._hear) as client:
                    is_open = True
                    task_status.started((client, scope))
                    await self._listen(client)
                    await anyio.sleep_forever()
        except Exception as error:
            if not is_open:
                raise
            log.error("the connection to the MCP server `%s` broke: %s", self.name, cause_of(error))

    async def _listen(self, client: Client) -> None:
        """A new server sends notices only on request. Pins do not depend on them, so a failure is harmless."""
        tools = client.server_capabilities.tools
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
            with suppress(Exception):
                async with client.listen(tools_list_changed=True) as events:
                    async for _ in events:
                        pass  # `_hear` gets each one too.

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            await self._changes.publish(ToolsListChanged())

    async def _ask(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult | types.ErrorData:
        if not self._callers:
            return types.ErrorData(code=types.INVALID_REQUEST, message="Elicitation is passed on only during a call.")
        # An old server on stdio does not say which call its question belongs to. All have the same user.
        caller = _current.get()
        return await (caller if caller and caller in self._callers else self._callers[-1]).ask(params)
