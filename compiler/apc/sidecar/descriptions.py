"""How to read each tool's arguments and an agent's answer, as told by the bundle that OPA has loaded."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec

from apc.errors import OpaUnavailable
from apc.opa.client import Engine
from apc.protocol.description import Description, GuardRails
from apc.sidecar.extract.argument_schema import ArgumentSchema
from apc.sidecar.extract.arguments import ToolReader
from apc.sidecar.sessions.snapshots import Snapshot


class Undescribed(OpaUnavailable):
    """Either the policy has changed, which a decision will say, or OPA is at fault."""


class Readers(NamedTuple):
    # Only the tools that every agent in the chain has.
    tools: Mapping[str, ToolReader]
    returns: ArgumentSchema | None
    guard_rails: GuardRails | None


class Descriptions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A digest pins the meaning of every tool in the chain, so an entry never goes stale.
        self._cached = lru_cache(maxsize=256)(self._fetch)

    def of(self, snapshot: Snapshot) -> Readers:
        return self._cached(snapshot.digest, snapshot.agents)

    def at_opening(self, agent: str, digest: str) -> Readers:
        return self._cached(digest, (agent,))

    def _fetch(self, digest: str, agents: tuple[str, ...]) -> Readers:
        result = self._engine.query("description", {"chain": [{"agent": agent} for agent in agents], "digest": digest})
        try:
            described = msgspec.convert(result, Description | None)
        except msgspec.ValidationError as error:
            raise OpaUnavailable("OPA's description of the tools is not well-formed") from error
        if described is None or described.digest != digest or len(described.agents) != len(agents):
            raise Undescribed("OPA does not describe the tools of this session's policy")
        by_agent = described.agents
        shared = [tool for tool in by_agent[-1] if all(tool in tools for tools in by_agent)]
        readers = {tool: ToolReader([tools[tool] for tools in by_agent]) for tool in shared}
        return Readers(readers, next(map(ArgumentSchema, described.returns), None), next(iter(described.guards), None))
