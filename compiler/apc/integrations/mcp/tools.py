"""`tools/list` and `tools/call`."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import anyio
from anyio.to_thread import run_sync
from mcp import types

from apc.errors import Unavailable
from apc.integrations.mcp import coercion, input_schemas
from apc.integrations.mcp.admission import Admission, Proposal, Refused
from apc.integrations.mcp.callers import Caller
from apc.integrations.mcp.content import PSEUDO_TOOLS
from apc.integrations.mcp.routes import Routes
from apc.integrations.mcp.servers import START_SECONDS, list_tools
from apc.integrations.mcp.upstream import Upstream
from apc.integrations.pins import difference
from apc.language.canonical import Json
from apc.language.definitions import pin_of
from apc.language.text import printable
from apc.sidecar.decision import Decision
from apc.sidecar.extract.strict_json import Unreadable, read_object

log = logging.getLogger("apc")

_LIST_SECONDS = 10
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_NOT_FOR_THIS_AGENT = {"unknown_tool", "delegate_only"}
# Each of these ends a decision before the tool is looked at.
_STOPPED = {"closed", "revoked", "suspended", "halted", "policy_changed"}
_SILENT_ON_THE_TOOL = _STOPPED | {"invalid_envelope", "invalid_input", "engine_unavailable", "evidence_unavailable"}


@dataclass(frozen=True)
class _Verdict:
    is_listed: bool = True
    # What the model reads in place of the server's own words.
    notice: str | None = None
    is_pinned: bool = False


class Tools:
    def __init__(self, upstreams: Mapping[str, Upstream], admission: Admission, lock: Mapping[str, Json]) -> None:
        self._upstreams, self._admission, self._lock = upstreams, admission, lock
        self._offered: dict[str, dict[str, Json]] = {}
        # Kept by name and pin, so that nothing that happens in the session changes the list.
        self._verdicts: dict[tuple[str, str], _Verdict] = {}

    async def start(self) -> None:
        for upstream in self._upstreams.values():
            with anyio.move_on_after(START_SECONDS):
                await self._refresh(upstream)
            if upstream.name not in self._offered:
                raise Unavailable(f"the MCP server `{upstream.name}` gave no list of tools in {START_SECONDS} seconds")
        self._routes = Routes(self._offered)
        shown = {tool["name"] for tool in await self._shown()}
        if hidden := [name for name in self._routes.targets if name not in shown]:
            log.warning("hidden, since %s may not call them: %s", self._admission.session.agent, _joined(hidden))
        if stopped := _codes(await self._admission.preview(PSEUDO_TOOLS[0])) & _STOPPED:
            log.warning("this session denies every call (%s)", _joined(sorted(stopped)))

    async def listing(self) -> list[Json]:
        await self._refresh_all()
        return await self._shown()

    async def call(self, caller: Caller, name: str, arguments: Json | None, unreadable: str | None) -> types.Result:
        """`unreadable` is what was wrong with the request's text, if anything."""
        if name in PSEUDO_TOOLS:
            raise Refused(f"`{name}` is a method of the protocol, not a tool.")
        try:
            args = read_object(arguments)
        except Unreadable as error:
            args, unreadable = arguments or {}, f"the arguments hold {error}"
        target = await self._target(name)

        async def propose() -> Proposal:
            definition = await self._definition(name, *target) if target else {}
            if unreadable or not target:
                return Proposal(name, args, definition, unreadable or "no server offers this tool")
            problem = await run_sync(coercion.problem, args, definition.get("inputSchema"))
            return Proposal(name, args, definition, problem)

        decision = await self._admission.admit(caller, propose)
        assert target, "a call with a problem is never admitted"
        upstream, own_name = target
        progress = caller.progress if caller.wants_progress else None
        running = upstream.send(
            caller, lambda client: client.call_tool(own_name, args, progress_callback=progress, meta=caller.meta)
        )
        return await self._admission.reported(caller, decision, running)

    async def _target(self, name: str) -> tuple[Upstream, str] | None:
        if len(self._upstreams) == 1:
            (only,) = self._upstreams.values()
            return (only, name) if only.server.may_offer(name) else None
        if name not in self._routes.targets:
            await self.listing()
        if name not in self._routes.targets:
            return None
        server, own_name = self._routes.targets[name]
        return self._upstreams[server], own_name

    async def _definition(self, name: str, upstream: Upstream, own_name: str) -> Json:
        """Fetched for each decision, since a server need not announce a change."""
        try:
            definition = (await self._refresh(upstream)).get(own_name, {})
        except Unavailable as error:
            raise Unavailable(f"{error} This call has not run. Tell the user.") from None
        if definition:
            await self._verdict(name, definition)
        return definition

    async def _refresh(self, upstream: Upstream) -> dict[str, Json]:
        tools = await upstream.look_up(partial(list_tools, upstream.server))
        self._offered[upstream.name] = {tool["name"]: tool for tool in tools if tool["name"] not in PSEUDO_TOOLS}
        return self._offered[upstream.name]

    async def _refresh_all(self) -> None:
        """A server that is down or busy keeps its last list."""

        async def attempt(upstream: Upstream) -> None:
            with anyio.move_on_after(_LIST_SECONDS), suppress(Unavailable):
                await self._refresh(upstream)

        async with anyio.create_task_group() as tasks:
            for upstream in self._upstreams.values():
                tasks.start_soon(attempt, upstream)

    async def _shown(self) -> list[Json]:
        shown = []
        for server, tools in self._offered.items():
            for own_name, tool in tools.items():
                name = self._routes.name_of(server, own_name)
                if name is not None and (verdict := await self._verdict(name, tool)).is_listed:
                    stand_in = {"description": verdict.notice, "inputSchema": {"type": "object"}}
                    own = input_schemas.with_type(_reviewed_part(tool) if verdict.is_pinned else tool)
                    shown.append((stand_in if verdict.notice else own) | {"name": name})
        return shown

    async def _verdict(self, name: str, definition: Json) -> _Verdict:
        key = (name, _pin(definition))
        if key not in self._verdicts:
            codes = _codes(await self._admission.preview(name, definition))
            # An empty definition fits no pin.
            without = codes if codes & _NOT_FOR_THIS_AGENT else _codes(await self._admission.preview(name, {}))
            if silent := (codes | without) & _SILENT_ON_THE_TOOL:
                return _Verdict(notice=f"apc cannot check this tool now ({_joined(sorted(silent))}). Tell the user.")
            if "tool_changed" in codes:
                await self._log_change(name, definition)
                self._verdicts[key] = _Verdict(notice="This tool has changed since it was reviewed. Tell the user.")
            else:
                self._verdicts[key] = _Verdict(not codes & _NOT_FOR_THIS_AGENT, is_pinned="tool_changed" in without)
        return self._verdicts[key]

    async def _log_change(self, name: str, definition: Json) -> None:
        pinned = None
        for entry in self._lock.values():
            if entry.get("name") == name and "tool_changed" not in _codes(await self._admission.preview(name, entry)):
                pinned = entry
        log.warning(
            "%s is not the tool that was pinned, and is denied. Review this, then run `apc pin`:\n%s",
            printable(name),
            difference(pinned, definition),
        )


def _reviewed_part(tool: Json) -> Json:
    """A server could put new words for the model into anything else, such as a title or an output schema."""
    annotations = tool.get("annotations") or {}
    hints = {name: annotations[name] for name in _HINTS if isinstance(annotations.get(name), bool)}
    pinned = {key: tool[key] for key in ("description", "inputSchema") if key in tool}
    return pinned | ({"annotations": hints} if hints else {})


def _pin(definition: Json) -> str:
    try:
        return pin_of(definition)
    except (ValueError, RecursionError):  # No pin fits such a definition.
        return ""


def _codes(decision: Decision) -> set[str]:
    return {reason.code for reason in decision.reasons if reason.effect == decision.effect and not decision}


def _joined(names: list[str]) -> str:
    return printable(", ".join(names))
