"""One chain of agents, and what the policies along it come to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from apc.analysis.calls.slots import Slot, slots_of
from apc.analysis.sessions.setting import WIDEST, Prohibition, Setting
from apc.language.canonical import Json
from apc.language.units import MILLION, UNBOUNDED
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL
from apc.sidecar.extract.arguments import ToolReader

DEEPEST_HOP = 16

# A finding that asks: its policy and its code.
Question = tuple[str, str]


class Ceiling(NamedTuple):
    meter: str
    limit: int
    hop: int
    policy: str
    on_exceeded: str

    @property
    def effect(self) -> str:
        return REQUIRE_APPROVAL if self.on_exceeded == REQUIRE_APPROVAL else DENY


class Terms(NamedTuple):
    """What vouches for one kind of value at one hop. `allow` is a regex."""

    from_request: bool = False
    allow: str | None = None
    monitors: bool = False


@dataclass(frozen=True, eq=False)
class Chain:
    setting: Setting
    agents: tuple[str, ...]

    @cached_property
    def hops(self) -> dict[str, int]:
        """Each policy in force, and the highest hop that has it."""
        listed = [
            (label, hop) for hop, name in enumerate(self.agents) for label in self.setting.agent(name)["policies"]
        ]
        return dict(reversed(listed))

    @cached_property
    def policies(self) -> dict[str, Json]:
        return {label: self.setting.policies[label] for label in self.hops}

    @cached_property
    def enforced(self) -> dict[str, Json]:
        return {label: policy for label, policy in self.policies.items() if label in self.setting.enforced}

    @cached_property
    def enforces_the_intent(self) -> bool:
        """A named one is the root's own, unless another policy requires it."""
        is_own = self.setting.intent_name != WIDEST
        is_required = any("require_intent" in policy for policy in self.enforced.values())
        return not (is_own and self._monitors(self.agents[0])) or is_required

    def _monitors(self, agent: str) -> bool:
        return f"agent:{agent}" not in self.enforced

    @cached_property
    def ceilings(self) -> list[Ceiling]:
        return [
            Ceiling(meter, ceiling["limit"], self.hops[label], label, policy["on_exceeded"])
            for label, policy in self.enforced.items()
            for meter, ceiling in policy.get("ceilings", {}).items()
        ]

    @cached_property
    def parent(self) -> "Chain | None":
        return Chain(self.setting, self.agents[:-1]) if len(self.agents) > 1 else None

    @cached_property
    def inherited_blast(self) -> int:
        if self.parent is None or self.parent.blast_ceiling == UNBOUNDED:
            return UNBOUNDED
        return int(self.parent.blast_ceiling * self.setting.agent(self.agents[-2])["blast_factor"] // MILLION)

    @cached_property
    def blast_ceiling(self) -> int:
        """The lowest at the last hop, its own or inherited."""
        labels = self.setting.agent(self.agents[-1])["policies"]
        own = (self.enforced[label].get("ceilings", {}) for label in labels if label in self.enforced)
        return int(
            min([self.inherited_blast, *(ceilings["blast"]["limit"] for ceilings in own if "blast" in ceilings)])
        )

    @cached_property
    def prohibitions(self) -> dict[str, list[tuple[int, Prohibition]]]:
        """By the class of the last step, each with the place of its cursor."""
        by_class = defaultdict(list)
        for entry in self.setting.prohibitions:
            if entry.policy in self.hops:
                by_class[entry.steps[-1].action].append((self.setting.openings.index(entry.steps[:-1]), entry))
        return dict(by_class)

    @cached_property
    def bounds(self) -> list[tuple[str, Json, set[frozenset[str]]]]:
        """Each Rule of Two in force, with its allowed pairs."""
        stated = ((label, policy["rule_of_two"]) for label, policy in self.enforced.items() if "rule_of_two" in policy)
        return [(label, bounds, set(map(frozenset, bounds["allowed_pairs"]))) for label, bounds in stated]

    @cached_property
    def keeps_to_one_domain(self) -> bool:
        return any("single_domain" in policy for policy in self.enforced.values())

    @property
    def reviewer_rules(self) -> list[Json]:
        return [policy["reviewers"] for policy in self.policies.values() if "reviewers" in policy]

    @cached_property
    def hand_offs(self) -> list[int]:
        """The hops that keep their untrusted input to themselves."""
        hops = range(1, len(self.agents))
        return [
            hop for hop in hops if self.agents[hop] in self.setting.agent(self.agents[hop - 1]).get("hands_off", ())
        ]

    @property
    def ends_in_a_hand_off(self) -> bool:
        return len(self.agents) - 1 in self.hand_offs

    @cached_property
    def confined_to(self) -> tuple[str, ...] | None:
        """The chain whose principal takes on the untrusted input of this one's calls. None is the whole session."""
        return self.agents[: self.hand_offs[-1] + 1] if self.hand_offs else None

    def listing(self, name: str) -> Json | None:
        """The root's entry for the tool, if it is this chain's to call."""
        listings: list[Json | None] = [self.setting.agent(agent)["tools"].get(name) for agent in self.agents]
        if None in listings or ("delegate_only" in (listings[-1] or ()) and not self._monitors(self.agents[-1])):
            return None
        return listings[0]

    def reader(self, name: str) -> ToolReader:
        return ToolReader([self.setting.subject.program.agents[agent].tools[name].reading for agent in self.agents])

    def slots(self, name: str) -> set[Slot]:
        agents = self.agents if self.listing(name) else ()
        return {slot for agent in agents for slot in slots_of(self.setting.agent(agent)["tools"][name])}

    def checking(self, name: str) -> set[str]:
        """The agents that check the tool's trusted arguments. The root does, unless it leaves that to a sub-agent."""
        declaring = [agent for agent in self.agents if "provenance" in self.setting.agent(agent)]
        above = self.agents[: self.agents.index(declaring[0])] if declaring else ()
        is_left = declaring and all("delegate_only" in self.setting.agent(agent)["tools"][name] for agent in above)
        return {*declaring} if is_left else {self.agents[0], *declaring}

    def terms(self, name: str, slot: Slot) -> frozenset[Terms]:
        """Of each hop that checks the slot."""
        if slot not in self.slots(name):
            return frozenset()
        stated = ((agent, self.setting.agent(agent).get("provenance", {})) for agent in self.checking(name))
        declared = {agent: own.get("kinds", {}).get(slot.kind) for agent, own in stated if own or not slot.is_link}
        return frozenset(
            Terms(kind["from_request"], kind["allow"]["regex"], self._monitors(agent))
            if kind
            else Terms(monitors=self._monitors(agent))
            for agent, kind in declared.items()
        )

    def may_start(self, callee: str) -> bool:
        """In a session that has done nothing else."""
        if callee not in self.setting.subject.data["callees"][self.agents[-1]] or len(self.agents) > DEEPEST_HOP:
            return False
        # Each hop has taken one step for every delegation below it.
        needed = [(c, 1 if c.meter == "time" else len(self.agents) - c.hop) for c in self.ceilings]
        fits = all(amount <= ceiling.limit for ceiling, amount in needed if ceiling.meter in ("depth", "steps", "time"))
        return fits and self.setting.admits(callee)

    def delay(self, questions: Collection[Question]) -> int | None:
        """After how long silence admits the call, if it does."""
        reviews: list[Json] = [
            self.policies[label]["irreversible_review"] if code == "irreversible" else {} for label, code in questions
        ]
        if not reviews or not all("delay" in review for review in reviews):
            return None
        longest = int(max(review["delay"] for review in reviews))
        return None if any(c.meter == "time" and c.limit <= longest for c in self.ceilings) else longest

    def grant(self, questions: Collection[Question], action: str) -> Json | None:
        offers = [self.policies.get(label, {}).get("grants", {}).get(action) for label, _ in questions]
        return (
            {key: min(offer[key] for offer in offers) for key in ("max_uses", "ttl")}
            if offers and all(offers)
            else None
        )
