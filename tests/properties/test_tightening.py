"""What the real gate admits with one more role or one more hop, it also admits without it.

The model only picks calls that are likely to pass.
"""

from collections import Counter

import pytest

from tests.properties import worlds
from tests.properties.model.findings import ALLOW, ASK, DENY
from tests.properties.model.policies import Manifests
from tests.properties.model.session import Session
from tests.properties.real import real_sessions
from tests.properties.scripts import CONTEXT, WAITS, likely_call, step
from tests.properties.seeds import Dice, seeds

SEEDS = 2
MOVES = 12
ANY_ACTION = {"objective": "Do the task", "actions": list(worlds.CLASSES)}


def world_with_twins(dice):
    """Each lead may call its aide, and has a twin with one more role."""
    documents = worlds.world(dice)
    manifests = Manifests(documents)
    for team in range(worlds.TEAMS):
        lead = manifests.agent(f"lead{team}")
        # A tool that is for sub-agents alone cannot be compared with and without one.
        for limits in filter(None, lead["tools"].values()):
            limits.pop("delegate_only", None)
        lead["delegation"] = lead.get("delegation", {}) | {"may_call": [f"aide{team}"]}
        documents.append({"role": f"extra{team}", **worlds.policy(dice, 0.2)})
        documents.append(lead | {"agent": f"twin{team}", "roles": [*lead.get("roles", []), f"extra{team}"]})
    return documents


class Run:
    """A real session with the model beside it. `caller` is the last of `agents`."""

    def __init__(self, real, manifests, agents):
        self.real = real
        self.model = Session(manifests)
        self.agents = agents
        self.caller = len(agents) - 1

    def start(self):
        opening = step("open", self.agents[0], CONTEXT, ANY_ACTION)
        delegations = [step("delegate", by, agent) for by, agent in enumerate(self.agents[1:])]
        return all(self.take(each).effect == ALLOW for each in [opening, *delegations])

    def take(self, taken):
        taken.on(self.model)
        return taken.on(self.real)


def check_each_admission(dice, tight, looser):
    """Gives each call that `tight` admits to the looser runs too. Yields the name of each one that admits it."""
    for _ in range(MOVES):
        if dice.chance(0.15):
            seconds, tokens = dice.choice(WAITS), dice.one(0, 400)
            for run in [tight, *looser.values()]:
                run.take(step("wait", seconds))
                run.take(step("charge", run.caller, tokens, "0.1"))
        _, *proposal = likely_call(dice, tight.model, tight.caller, (DENY, ASK)).arguments
        if tight.take(step("call", tight.caller, *proposal)).effect != ALLOW:
            continue
        for name, loose in looser.items():
            answer = loose.take(step("call", loose.caller, *proposal))
            assert answer.effect == ALLOW, f"only {tight.agents}, not {loose.agents}, may call {proposal}"
            yield name


@pytest.mark.parametrize("seed", seeds(SEEDS))
def test_a_role_or_a_hop_never_loosens(tmp_path, seed):
    dice = Dice(seed)
    documents = world_with_twins(dice)
    manifests = Manifests(documents)
    compared = Counter()
    with real_sessions(tmp_path, documents) as new_session:
        for team in range(worlds.TEAMS):
            lead, twin, aide = f"lead{team}", f"twin{team}", f"aide{team}"
            for tight_chain, looser_chains in [
                ([twin], {"role": [lead]}),
                ([twin, aide], {"role": [lead, aide], "hop below": [twin], "hop above": [aide]}),
            ]:
                tight = Run(new_session(), manifests, tight_chain)
                if tight.start():
                    looser = {name: Run(new_session(), manifests, chain) for name, chain in looser_chains.items()}
                    assert all(run.start() for run in looser.values())
                    compared.update(check_each_admission(dice, tight, looser))
    # Among many seeds, some world admits nothing below a hop.
    assert seed >= SEEDS or set(compared) == {"role", "hop below", "hop above"}
