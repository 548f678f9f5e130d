"""The hash that binds a session to the meaning of every policy that its root agent can reach."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from apc.language.canonical import canonical_json, sha256_hex
from apc.manifest.linking import Manifests, facts_of
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Tool


class Digests:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._current = {policy.label: fingerprint(policy) for policy in manifests.policies}
        stripped = _without_formats(manifests.agents.values())
        self._without_formats = self._current | {agent.label: fingerprint(agent) for agent in stripped}

    def of(self, agent: str) -> str:
        return self._digest(agent, self._current)

    def without_formats(self, agent: str) -> str | None:
        """Stored sessions are bound to this, where it differs. A format only tightens, so those sessions go on."""
        digest = self._digest(agent, self._without_formats)
        return None if digest == self.of(agent) else digest

    def _digest(self, agent: str, fingerprints: Mapping[str, str]) -> str:
        reached = (fingerprints[policy.label] for policy in self._manifests.within_reach(agent))
        return sha256_hex(canonical_json([agent, sorted(reached)]))


def _without_formats(agents: Iterable[Document]) -> Iterator[Document]:
    def stripped(tool: Tool) -> Tool:
        facts = tool.facts
        return replace(tool, facts=replace(facts, args=facts.args.without_formats())) if facts and facts.args else tool

    for agent in agents:
        schemas = [agent.returns, *(facts.args for facts in facts_of(agent).values())]
        if any(schema and '"format"' in schema.json_text for schema in schemas):
            tools = {name: stripped(tool) for name, tool in agent.tools.items()}
            yield replace(agent, tools=tools, returns=agent.returns and agent.returns.without_formats())
