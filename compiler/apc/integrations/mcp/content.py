"""Resources and prompts. They bring text in as tools do, so each method is decided as a tool of its name."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from mcp import Client, types

from apc.errors import Unavailable
from apc.integrations.mcp.admission import Admission, Proposal, Refused
from apc.integrations.mcp.callers import Caller
from apc.integrations.mcp.routes import Routes
from apc.integrations.mcp.servers import every_page
from apc.integrations.mcp.upstream import Upstream
from apc.language.canonical import Json
from apc.sidecar.decision import Decision

PSEUDO_TOOLS = ("resources/list", "resources/read", "prompts/list", "prompts/get")

Listing = Callable[[Client], Awaitable[list[Json]]]
ByServer = dict[str, list[Json]]


class Content:
    def __init__(self, upstreams: Mapping[str, Upstream], admission: Admission) -> None:
        self._upstreams, self._admission = upstreams, admission
        self.with_resources = [each for each in upstreams.values() if each.capabilities.resources]
        self.with_prompts = [each for each in upstreams.values() if each.capabilities.prompts]
        self._prompt_routes: Routes | None = None

    async def list_resources(self, caller: Caller) -> types.Result:
        found = await self._listed(caller, "resources/list", self.with_resources, _resources)
        return types.ListResourcesResult.model_validate({"resources": _all_of(found)})

    async def list_templates(self, caller: Caller) -> types.Result:
        found = await self._listed(caller, "resources/list", self.with_resources, _templates)
        return types.ListResourceTemplatesResult.model_validate({"resourceTemplates": _all_of(found)})

    async def list_prompts(self, caller: Caller) -> types.Result:
        found = await self._listed(caller, "prompts/list", self.with_prompts, _prompts)
        named = self._named(found) if found else {}
        return types.ListPromptsResult.model_validate({"prompts": list(named.values())})

    async def read_resource(self, caller: Caller, uri: str) -> types.Result:
        upstream = await self._home_of(uri)
        decision = await self._admit(caller, "resources/read", {"uri": uri}, upstream)
        assert upstream, "a call with a problem is never admitted"
        running = upstream.send(caller, lambda client: client.read_resource(uri, meta=caller.meta))
        result = await self._admission.reported(caller, decision, running)
        # A copy that a client kept would reach a later session with no decision.
        return result.model_copy(update={"ttl_ms": 0, "cache_scope": "private"})

    async def get_prompt(self, caller: Caller, name: str, arguments: dict[str, str] | None) -> types.Result:
        self._named(await _gathered(self.with_prompts, _prompts))
        server, own_name = self._prompt_routes.targets.get(name, ("", "")) if self._prompt_routes else ("", "")
        upstream = self._upstreams[server] if own_name else None
        decision = await self._admit(caller, "prompts/get", {"name": name, "arguments": arguments or {}}, upstream)
        assert upstream, "a call with a problem is never admitted"
        running = upstream.send(caller, lambda client: client.get_prompt(own_name, arguments, meta=caller.meta))
        return await self._admission.reported(caller, decision, running)

    async def _admit(self, caller: Caller, method: str, args: Json, upstream: Upstream | None) -> Decision:
        if upstream:
            return await self._admitted(caller, Proposal(method, args | {"server": upstream.name}))
        return await self._admitted(caller, Proposal(method, args, problem="not exactly one server offers this"))

    async def _admitted(self, caller: Caller, proposal: Proposal) -> Decision:
        async def propose() -> Proposal:
            return proposal

        return await self._admission.admit(caller, propose)

    async def _listed(self, caller: Caller, method: str, upstreams: list[Upstream], listing: Listing) -> ByServer:
        """Clients list on their own when they connect, so a list that is not admitted is empty, and no error."""
        if any(reason.code == "unknown_tool" for reason in (await self._admission.preview(method)).reasons):
            return {}
        try:
            decision = await self._admitted(caller, Proposal(method, {}))
            return await self._admission.reported(caller, decision, _gathered(upstreams, listing))
        except Refused:
            return {}

    async def _home_of(self, uri: str) -> Upstream | None:
        """Trying each server in turn would show all of them the address."""
        homes = {upstream.name for upstream in self.with_resources}
        if len(homes) > 1:
            listed = await _gathered(self.with_resources, _resources)
            homes = {server for server, items in listed.items() if any(item["uri"] == uri for item in items)}
        if not homes:
            for server, items in (await _gathered(self.with_resources, _templates)).items():
                homes |= {server for item in items if uri.startswith(item["uriTemplate"].partition("{")[0])}
        return self._upstreams[homes.pop()] if len(homes) == 1 else None

    def _named(self, found: ByServer) -> dict[str, Json]:
        if self._prompt_routes is None:
            self._prompt_routes = Routes({server: [item["name"] for item in items] for server, items in found.items()})
        return {
            name: item | {"name": name}
            for server, items in found.items()
            for item in items
            if (name := self._prompt_routes.name_of(server, item["name"]))
        }


async def _gathered(upstreams: list[Upstream], listing: Listing) -> ByServer:
    found = {}
    for upstream in upstreams:
        with suppress(Unavailable):
            found[upstream.name] = await upstream.look_up(listing)
    return found


def _all_of(found: ByServer) -> list[Json]:
    return [item for items in found.values() for item in items]


async def _resources(client: Client) -> list[Json]:
    return await every_page(client.list_resources, "resources")


async def _templates(client: Client) -> list[Json]:
    return await every_page(client.list_resource_templates, "resource_templates")


async def _prompts(client: Client) -> list[Json]:
    return await every_page(client.list_prompts, "prompts")
