"""Widenings through the guard rails on a whole principal: its credentials, its lifetime spend and its denials."""

from collections.abc import Callable, Iterator
from functools import partial

from apc.analysis.calls.concrete import Example
from apc.analysis.diff import using_up
from apc.analysis.diff.endings import all_but_calls
from apc.analysis.diff.lockstep import MOST_REPEATS, Difference, Lockstep, play, run_in_lockstep
from apc.analysis.limits import Limits
from apc.analysis.sessions import guard_rails
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.concrete_traces import Call
from apc.analysis.sessions.setting import Setting
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.sessions.stage import Agents, from_millionths
from apc.language.units import UNBOUNDED

_TRIES = 4
_UNLISTED = "no-such-tool"


def wider_principal_limits(space: Space, agent: str, limits: Limits) -> Iterator[Difference | str]:
    chains = [(tight, loose) for tight, loose in space.chains if agent in loose.agents]
    for tight, loose in chains:
        for system, scope in sorted(guard_rails.scopes_of(loose) - guard_rails.scopes_of(tight)):
            yield run_in_lockstep(space.settings, partial(_asking_for, loose.agents, system, scope)) or (
                f"{loose.agents[-1]} may get the scope `{scope}` of {system}"
            )
    # Each agent, with the shortest chain that has it.
    for name, agents in {name: loose.agents for _, loose in reversed(chains) for name in loose.agents}.items():
        yield from _lifetime(space, name, agents, limits)
        yield from _denials(space, name, agents, limits)


def _lowest(setting: Setting, agent: str, key: str) -> int:
    ceilings = guard_rails.stated(Chain(setting, (agent,)).enforced, key).values()
    return int(min((ceiling["limit"] for ceiling in ceilings), default=UNBOUNDED))


def _asking_for(agents: Agents, system: str, scope: str, lockstep: Lockstep) -> None:
    lockstep.open({})
    lockstep.start(agents)
    lockstep.both(lambda stage: stage.credential(agents, system, scope))


def _lifetime(space: Space, name: str, agents: Agents, limits: Limits) -> Iterator[Difference | str]:
    own, theirs = (_lowest(setting, name, "lifetime") for setting in space.settings)
    doubt = f"`max_lifetime_spend_usd` may bind {name} less, but no session showed it"

    def spend(lockstep: Lockstep, agents: Agents, amount: int) -> None:
        """In a session of its own, so that no other budget is used up."""
        lockstep.start(agents)
        lockstep.on_each(lambda stage: stage.charge(agents, spend_usd=from_millionths(amount)))
        lockstep.reopen()
        lockstep.start(agents)

    def past_it(lockstep: Lockstep) -> None:
        lockstep.open({})
        spend(lockstep, agents, own + 1)

    def up_to_it(lockstep: Lockstep, option: Option, call: Call) -> None:
        spend(lockstep, option.agents, max(own - _costs(option)[0] + 1, 0))
        lockstep.make(option, call)

    def is_cheaper(option: Option) -> bool:
        costs = _costs(option)
        return name in option.agents and len(costs) == len(option.moves) and costs[1] < costs[0]

    if theirs > own:
        yield run_in_lockstep(space.settings, past_it) or doubt
    elif own < UNBOUNDED and any(map(is_cheaper, space.options(limits, concrete=False))):
        yield _ending_a_first_call(space, is_cheaper, up_to_it, limits) or doubt


def _costs(option: Option) -> list[int]:
    return [move.cost for move in option.moves if move and not move.is_denied]


def _denials(space: Space, name: str, agents: Agents, limits: Limits) -> Iterator[Difference | str]:
    tight, loose = space.settings
    own = _lowest(tight, name, "denials")

    def probe(lockstep: Lockstep) -> None:
        lockstep.start(agents)
        for _ in range(own + 1):
            lockstep.both(lambda stage: stage.call(agents, _UNLISTED, Example({})))

    def then_a_call(lockstep: Lockstep, option: Option, call: Call) -> None:
        probe(lockstep)
        lockstep.make(option, call)

    def then_the_rest(lockstep: Lockstep) -> None:
        lockstep.open({})
        probe(lockstep)
        all_but_calls(lockstep, Chain(loose, agents))

    # The root counts the denials of all, and its suspension stops all.
    if own < min(_lowest(loose, name, "denials"), _lowest(loose, loose.root, "denials")):
        shown = own < MOST_REPEATS and (
            _ending_a_first_call(space, lambda option: option.agents == agents, then_a_call, limits)
            or run_in_lockstep(space.settings, then_the_rest)
        )
        yield shown or f"`max_denials` may bind {name} less, but no session showed it"


def _ending_a_first_call(
    space: Space, is_wanted: Callable[[Option], bool], ending: Callable[[Lockstep, Option, Call], None], limits: Limits
) -> Difference | None:
    options = list(filter(is_wanted, using_up.first_calls(space, limits)))[:_TRIES]
    return next(filter(None, (play(space.settings, (option,), ending) for option in options)), None)
