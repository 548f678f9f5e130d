"""Budgets are compared by their terms, since counting up to a ceiling would take more states than all the rest.

Where the loose side's ceilings are as low and its calls as dear, no history can tell for it. Where that cannot be
shown, `using_up` looks for a session that does.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from apc.analysis.diff import reviews
from apc.analysis.limits import Limits
from apc.analysis.sessions import guard_rails
from apc.analysis.sessions.chains import Ceiling, Chain
from apc.analysis.sessions.moves import Move
from apc.analysis.sessions.setting import Setting
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.sessions.stage import Agents
from apc.language.vocabulary import REQUIRE_APPROVAL

DAMAGE = ("blast", "irreversible")
AMOUNTS: dict[str, Callable[[Move], tuple[int, ...]]] = {
    "steps": lambda _move: (1,),
    "spend": lambda move: (move.cost,),
    "blast": lambda move: move.blasts,
    "irreversible": lambda move: (int(move.irreversible),),
}


class Slack(NamedTuple):
    """A ceiling of the tight side that the loose side may not keep."""

    ceiling: Ceiling
    agent: str
    # Both sides ask past it, and only the terms of the review differ.
    in_review: bool = False


def slack_ceilings(tight: Setting, loose: Setting) -> list[Slack]:
    """Agent by agent, so that it holds for chains of any length. The root's ceilings bind every hop."""
    found = []
    for agent in (agent for agent in tight.agents if agent in loose.agents):
        own, theirs = Chain(tight, (agent,)), [*Chain(loose, (agent,)).ceilings, *Chain(loose, (loose.root,)).ceilings]
        found += [Slack(c, agent) for c in own.ceilings if not any(_keeps(other, c, loose, agent) for other in theirs)]
    return found


def asking_sooner(turned: Space, limits: Limits) -> list[Ceiling]:
    """The loose side's ceilings that may ask where the tight side's do not. `turned` has the loose side first."""
    lower = [*slack_ceilings(*turned.settings), *slack_in_calls(turned.options(limits, concrete=False))]
    asking = (slack.ceiling for slack in lower if slack.ceiling.effect == REQUIRE_APPROVAL and not slack.in_review)
    return list(dict.fromkeys(asking))


def hands_down_more(tight: Setting, loose: Setting) -> bool:
    """Whether some agent's sub-agents inherit a larger share of its blast ceiling."""
    shared = (agent for agent in tight.agents if agent in loose.agents and loose.subject.data["callees"][agent])
    return "blast" in tight.meters and any(
        loose.agent(agent)["blast_factor"] > tight.agent(agent)["blast_factor"] for agent in shared
    )


def _keeps(other: Ceiling, ceiling: Ceiling, loose: Setting, agent: str) -> bool:
    if other.meter != ceiling.meter or other.limit > ceiling.limit:
        return False
    if ceiling.meter == "depth":
        return True
    if other.effect == REQUIRE_APPROVAL:
        # Whose question it is decides which grants cover it.
        is_alike = other.policy == ceiling.policy or "grants" not in loose.policies[other.policy]
        return ceiling.effect == REQUIRE_APPROVAL and is_alike
    if ceiling.on_exceeded != "suspend" or other.on_exceeded == "suspend":
        return True
    # Under a lower ceiling on steps, no session gets as far as the suspension.
    return (ceiling.meter == "steps" and other.limit < ceiling.limit) or not _can_act_past(ceiling.meter, loose, agent)


def _can_act_past(meter: str, setting: Setting, agent: str) -> bool:
    """Whether a principal past this ceiling, or one below it, can do anything that a suspended one cannot."""
    if any(each.returns for each in setting.subject.manifests.reach[agent]):
        return True
    # The other three stop every call. Steps stop delegating too, and time also stops credentials.
    return (
        meter in ("spend", "blast", "irreversible")
        or (meter == "tokens" and bool(setting.subject.data["callees"][agent]))
        or (meter != "time" and bool(guard_rails.scopes_of(Chain(setting, (agent,)))))
    )


def slack_in_calls(options: Sequence[Option]) -> list[Slack]:
    """Ceilings against which some call counts for less on the loose side, or past which it asks on easier terms."""
    found: dict[Slack, None] = {}
    # Damage is counted for the whole session, so a call bears on the ceilings of chains other than its own.
    chains = dict.fromkeys(option.chains[0] for option in options)
    on_damage = {Slack(c, chain.agents[c.hop]): None for chain in chains for c in chain.ceilings if c.meter in DAMAGE}
    for option in options:
        (tight, loose), (dear, cheap) = option.chains, option.moves
        if not dear or not cheap or dear.is_denied or cheap.is_denied:
            continue
        found |= {slack: None for slack in on_damage if _counts_for_less(slack.ceiling.meter, cheap, dear)}
        for ceiling in tight.ceilings:
            if _counts_for_less(ceiling.meter, cheap, dear) or (
                ceiling.meter == "blast" and _inherits_more(loose, tight)
            ):
                found[Slack(ceiling, option.agents[ceiling.hop])] = None
            elif asks_more_easily(option, ceiling):
                found[Slack(ceiling, option.agents[ceiling.hop], in_review=True)] = None
    return list(found)


def counts_against(meter: str, move: Move) -> bool:
    """Whether a ceiling on this meter can raise a finding for the call."""
    return any(AMOUNTS[meter](move)) if meter in DAMAGE else meter != "depth"


def _counts_for_less(meter: str, cheap: Move, dear: Move) -> bool:
    amounts = AMOUNTS.get(meter, lambda _move: ())
    return any(less < more for less, more in zip(amounts(cheap), amounts(dear), strict=True))


def asks_more_easily(option: Option, ceiling: Ceiling) -> bool:
    (tight, loose), (own, theirs) = option.chains, option.moves
    if ceiling.effect != REQUIRE_APPROVAL or not own or not theirs:
        return False
    # The terms of a review depend on whose ceiling asks, and it may have moved to another policy.
    as_low = (other for other in loose.ceilings if other.meter == ceiling.meter and other.limit <= ceiling.limit)
    policies, code = {other.policy for other in as_low} or {ceiling.policy}, f"budget_{ceiling.meter}"
    asking = tight, own, {(ceiling.policy, code)}
    return all(reviews.is_easier((loose, theirs, {(policy, code)}), asking) for policy in policies)


def _inherits_more(loose: Chain, tight: Chain) -> bool:
    return loose.inherited_blast > tight.inherited_blast


def binds_credentials(space: Space, slack: Slack) -> bool:
    chains = (loose for _, loose in space.chains if slack.agent in loose.agents)
    return slack.ceiling.meter == "time" and any(map(guard_rails.scopes_of, chains))


def bound_delegations(space: Space, slack: Slack) -> list[Agents]:
    """The chains whose last delegation this ceiling could deny."""
    if slack.ceiling.meter not in ("steps", "time"):
        return []
    chains = (loose for _, loose in space.chains if slack.agent in loose.agents)
    return [longer for chain in chains for longer in one_hop_longer(chain)]


def one_hop_longer(chain: Chain) -> list[Agents]:
    callees = chain.setting.subject.data["callees"][chain.agents[-1]]
    return [(*chain.agents, str(callee)) for callee in callees if chain.may_start(callee)]
