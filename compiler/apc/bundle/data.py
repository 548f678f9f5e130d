"""All manifests as the one data document that the Rego library reads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from apc.bundle.agents import lower_agent
from apc.bundle.policies import Tables, lower_policy
from apc.language.canonical import Json, canonical_json, sha256_hex
from apc.language.vocabulary import DENY
from apc.manifest.linking import Manifests, facts_of
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Tool


def lower(manifests: Manifests, tables: Tables) -> Json:
    tables.trees = manifests.has_trees
    policies = {policy.label: lower_policy(policy, tables) for policy in manifests.policies}
    fingerprints = {policy.label: fingerprint(policy) for policy in manifests.policies}
    earlier = fingerprints | {each.label: fingerprint(each) for each in _without_formats(manifests.agents.values())}
    in_force = {
        name: [policy.label for policy in manifests.in_force(agent)] for name, agent in manifests.agents.items()
    }
    sequence_keys = {
        label: {entry["key"] for entries in policy.get("sequences", {}).values() for entry in entries}
        for label, policy in policies.items()
    }
    on_change = {policy.label: policy.session and policy.session.on_policy_change for policy in manifests.policies}
    handed_off = {name: manifests.handed_off(agent) for name, agent in manifests.agents.items()}
    marking_hops = {
        name
        for name, agent in manifests.agents.items()
        if handed_off[name] or any(facts.reads for facts in facts_of(agent).values())
    }
    agents = {}
    for name, agent in manifests.agents.items():
        reached = {label for other in manifests.reach[name] for label in in_force[other.name]}
        agents[name] = lower_agent(agent, manifests.in_force(agent), tables) | {
            "digest": _digest(name, reached, fingerprints),
            "policies": in_force[name],
            "replays": "replay" in map(on_change.get, in_force[name]) and DENY not in map(on_change.get, reached),
            "sequence_count": len(set().union(*(sequence_keys[label] for label in reached))),
        }
        if any(earlier[label] != fingerprints[label] for label in reached):
            agents[name]["digest_without_formats"] = _digest(name, reached, earlier)
        if any("guards" in policies[label] for label in reached):
            agents[name]["guarded"] = True
        if handed_off[name]:
            agents[name]["hands_off"] = handed_off[name]
        if any(other.name in marking_hops for other in manifests.reach[name]):
            agents[name]["marks_hops"] = True
    return {
        "agents": agents,
        "callees": {name: manifests.callees(agent) for name, agent in manifests.agents.items()},
        "policies": policies,
        "sequences": tables.sequences,
        "conditions": tables.conditions.descriptions,
        "texts": tables.conditions.texts,
    }


def _digest(agent: str, reached: Iterable[str], fingerprints: Mapping[str, str]) -> str:
    return sha256_hex(canonical_json([agent, sorted(fingerprints[label] for label in reached)]))


def _without_formats(agents: Iterable[Document]) -> Iterator[Document]:
    """Stored sessions are bound to digests of these. A format only tightens, so those sessions go on."""

    def stripped(tool: Tool) -> Tool:
        facts = tool.facts
        return replace(tool, facts=replace(facts, args=facts.args.without_formats())) if facts and facts.args else tool

    for agent in agents:
        schemas = [agent.returns, *(facts.args for facts in facts_of(agent).values())]
        if any(schema and '"format"' in schema.json_text for schema in schemas):
            tools = {name: stripped(tool) for name, tool in agent.tools.items()}
            yield replace(agent, tools=tools, returns=agent.returns and agent.returns.without_formats())
