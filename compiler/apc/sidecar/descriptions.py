"""How to read each tool's arguments and an agent's answer, as told by the bundle that OPA has loaded."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from apc.errors import OpaUnavailable
from apc.language.canonical import Json
from apc.opa.client import Engine
from apc.sidecar.argument_schema import ArgumentSchema
from apc.sidecar.arguments import ToolReader
from apc.sidecar.snapshots import Snapshot


class Undescribed(OpaUnavailable):
    """Either the policy has changed, which a decision will say, or OPA is at fault."""


class Description(NamedTuple):
    # Only the tools that every agent in the chain has.
    tools: Mapping[str, ToolReader]
    returns: ArgumentSchema | None
    # What to count and measure, if any guard rail is in force.
    guards: Json | None


class Descriptions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A digest pins the meaning of every tool in the chain, so an entry never goes stale.
        self._cached = lru_cache(maxsize=256)(self._fetch)

    def of(self, snapshot: Snapshot) -> Description:
        return self._cached(snapshot.digest, snapshot.agents)

    def at_opening(self, agent: str, digest: str) -> Description:
        return self._cached(digest, (agent,))

    def _fetch(self, digest: str, agents: tuple[str, ...]) -> Description:
        chain = [{"agent": agent} for agent in agents]
        result: Any = self._engine.query("description", {"chain": chain, "digest": digest})
        try:
            if result is None or result["digest"] != digest or len(result["agents"]) != len(agents):
                raise Undescribed("OPA does not describe the tools of this session's policy")
            by_agent = result["agents"]
            shared = [tool for tool in by_agent[-1] if all(tool in tools for tools in by_agent)]
            readers = {tool: ToolReader([tools[tool] for tools in by_agent]) for tool in shared}
            returns = next(map(ArgumentSchema, result.get("returns", ())), None)
            return Description(readers, returns, next(iter(result.get("guards", ())), None))
        except (AttributeError, KeyError, TypeError) as error:
            raise OpaUnavailable("OPA's description of the tools is not well-formed") from error
