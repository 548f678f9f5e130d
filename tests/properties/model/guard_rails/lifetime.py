"""What each agent has spent over all its sessions, and which agents are paused."""

from collections import Counter

from tests.properties.model.conditions import exact
from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.policies import name_of, setting

KEY = "max_lifetime_spend_usd"


class Spend:
    def __init__(self, manifests):
        self._manifests = manifests
        self._added = Counter()
        self.spent = Counter()
        # For each paused agent, the highest ceiling that has stopped it.
        self.paused = {}

    def add(self, agents, amount):
        # Manifests do not change here, so what an agent without a ceiling spends is never read.
        for agent in set(agents):
            self.spent[agent] += amount

    def raise_by(self, agent, amount):
        self._added[agent] += exact(amount)
        self.paused.pop(agent, None)

    def reset(self, agent):
        self.spent[agent] = self._added[agent] = 0
        self.paused.pop(agent, None)

    def ceilings(self, agent):
        """By the name of their policy."""
        stated = {name_of(policy): setting(policy, "session", KEY) for policy in self._manifests.at_hop(agent)}
        return {name: exact(usd) + self._added[agent] for name, usd in stated.items() if usd is not None}

    def findings(self, agents, cost=None):
        """`cost` is None for all but a call. A finding's entry is its agent."""
        for agent in agents:
            for policy, ceiling in self.ceilings(agent).items():
                is_paused = agent in self.paused and ceiling <= self.paused[agent]
                is_over = self.spent[agent] + (cost or 0) > ceiling
                case = "pause" if cost is None or is_paused else "ceiling"
                yield Finding("budget_lifetime", DENY if is_paused or is_over else PASS, agent, policy, cases=(case,))

    def pause(self, denials):
        if all(denial.code == "budget_lifetime" for denial in denials):
            for denial in denials:
                agent = denial.entry
                self.paused[agent] = max(self.paused.get(agent, 0), self.ceilings(agent)[denial.policy])
