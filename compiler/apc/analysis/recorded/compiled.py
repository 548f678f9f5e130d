"""Looking things up in the summary of a policy, as they apply to one chain of agents."""

from collections.abc import Sequence
from dataclasses import dataclass

from apc.language.canonical import Json


@dataclass(frozen=True)
class ToolInChain:
    data: Json
    chain: Sequence[str]
    name: str

    @property
    def exists(self) -> bool:
        return all(self.name in self.data["agents"].get(agent, {}).get("tools", ()) for agent in self.chain)

    @property
    def listings(self) -> dict[str, Json]:
        """Each agent's entry for the tool, by the name that findings give that agent's policy."""
        return {f"agent:{agent}": self.data["agents"][agent]["tools"][self.name] for agent in self.chain}

    @property
    def facts(self) -> Json:
        return self.listings[f"agent:{self.chain[-1]}"]

    @property
    def policies(self) -> dict[str, Json]:
        labels = (label for agent in self.chain for label in self.data["agents"][agent]["policies"])
        return {label: self.data["policies"][label] for label in labels}

    @property
    def case_conditions(self) -> list[str]:
        return [case["when"] for case in self.facts.get("cases", ())]

    def reading(self, part: str) -> object:
        return self.facts["reading"].get(part)

    @property
    def links(self) -> list[list[str | None]]:
        """The arguments whose links some agent of the chain checks."""
        return next(filter(None, (listing["reading"].get("links") for listing in self.listings.values())), [])

    @property
    def measured_texts(self) -> object:
        """The arguments that `egress` or `style` must be able to read."""
        guards = (policy.get("guards", {}) for policy in self.policies.values())
        return any("egress" in own or own.get("style", {}).get("bounds") for own in guards) and self.reading("texts")

    @property
    def checks_values(self) -> bool:
        return bool(self.reading("trusted") or self.links)

    @property
    def vouching(self) -> object:
        """All that decides which values are vouched for in a session of the chain's root."""
        names = [self.chain[0]]
        for name in names:
            names += [callee for callee in self.data["callees"][name] if callee not in names]
        agents = {name: self.data["agents"][name] for name in names}
        return {
            name: (
                agent.get("provenance", {}).get("kinds"),
                {tool: parts for tool, listing in agent["tools"].items() if (parts := _vouching(listing))},
            )
            for name, agent in agents.items()
        }

    def asks_if_vouched(self, entry: Json) -> bool:
        return "when" in entry and "by_vouched" in self.data["conditions"][entry["when"]]

    def reads(self, condition: str) -> set[str]:
        """Which of `args`, `facts` and `session` the condition looks at."""
        return {read[0] for read in self.data["conditions"][condition]["reads"]}


def _vouching(listing: Json) -> list[object]:
    reading = listing["reading"]
    parts = [listing.get("vouches"), reading.get("trusted"), reading.get("links")]
    classing = [(kind.get("when"), kind["class"]) for kind in (*listing.get("cases", ()), listing)]
    return [*parts, reading.get("reads"), classing, "delegate_only" in listing] if any(parts) else []
