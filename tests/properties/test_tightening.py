"""What the real gate admits with one more role or one more hop, it also admits without it.

The model only picks calls that are likely to pass, and recognises the language's own exceptions.
"""

from collections import Counter

import pytest

from tests.properties import worlds
from tests.properties.model.calls import EGRESS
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

    def held(self):
        return {prop for call in self.model.history for prop in call.props}


def excused_codes(proposal, tight, loose):
    """The language itself has three ways for an added layer to loosen. These are the ones that this call meets."""
    tight_call, _ = tight.model.judge(tight.caller, *proposal)
    loose_call, _ = loose.model.judge(loose.caller, *proposal)
    if tight_call is None:
        return
    if loose_call is None:
        # A tool that is for sub-agents only needs the hop below.
        if loose.agents[-1] in tight.agents[:-1]:
            yield "delegate_only"
        return
    # scope.data is a list and not a ceiling, so a raised sensitivity can land inside it.
    if tight_call.sensitivity != loose_call.sensitivity:
        yield "data_scope"
    # The layer's `resources` brought the call's properties in earlier, on an exempt call, so now it adds none.
    added_when_loose = loose_call.props - loose.held()
    if added_when_loose and tight_call.props <= tight.held() and EGRESS not in tight_call.props:
        yield "rule_of_two"


def check_each_admission(dice, tight, looser):
    """Gives each call that `tight` admits to the looser runs too. Yields the name of each one that admits it."""
    for _ in range(MOVES):
        if dice.chance(0.15):
            seconds, tokens = dice.choice(WAITS), dice.one(0, 400)
            for run in [tight, *looser.values()]:
                run.take(step("wait", seconds))
                run.take(step("charge", run.caller, tokens, "0.1"))
        _, *proposal = likely_call(dice, tight.model, tight.caller, (DENY, ASK)).arguments
        excused = {name: set(excused_codes(proposal, tight, loose)) for name, loose in looser.items()}
        if tight.take(step("call", tight.caller, *proposal)).effect != ALLOW:
            continue
        for name, loose in list(looser.items()):
            answer = loose.take(step("call", loose.caller, *proposal))
            if answer.effect == ALLOW:
                yield name
            else:
                assert answer.codes <= excused[name], f"only {tight.agents}, not {loose.agents}, may call {proposal}"
                del looser[name]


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
