"""How to read each tool's arguments, as told by the bundle that OPA has loaded."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from apc.errors import OpaUnavailable
from apc.opa.client import Engine
from apc.sidecar.arguments import ToolReader


class Undescribed(OpaUnavailable):
    """Either the policy has changed, which a decision will say, or OPA is at fault."""


class Descriptions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A digest pins the meaning of every tool in the chain, so an entry never goes stale.
        self._readers = lru_cache(maxsize=256)(self._fetch)

    def reader(self, digest: str, agents: tuple[str, ...], tool: str) -> ToolReader | None:
        """None if some agent in the chain lacks the tool."""
        return self._readers(digest, agents).get(tool)

    def _fetch(self, digest: str, agents: tuple[str, ...]) -> Mapping[str, ToolReader]:
        result: Any = self._engine.query("description", {"chain": [{"agent": agent} for agent in agents]})
        try:
            if result is None or result["digest"] != digest or len(result["agents"]) != len(agents):
                raise Undescribed("OPA does not describe the tools of this session's policy")
            by_agent = result["agents"]
            shared = [tool for tool in by_agent[-1] if all(tool in tools for tools in by_agent)]
            return {tool: ToolReader([tools[tool] for tools in by_agent]) for tool in shared}
        except (AttributeError, KeyError, TypeError) as error:
            raise OpaUnavailable("OPA's description of the tools is not well-formed") from error
