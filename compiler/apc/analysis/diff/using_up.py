"""Looking for a session that shows a slack ceiling, by using its budget up."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from apc.analysis.diff.budgets import AMOUNTS, DAMAGE, Slack, asks_more_easily, bound_delegations
from apc.analysis.diff.endings import all_but_calls, endings
from apc.analysis.diff.lockstep import MOST_REPEATS, Difference, Ending, Lockstep, another, play, run_in_lockstep
from apc.analysis.limits import Limits
from apc.analysis.sessions import search
from apc.analysis.sessions.chains import Ceiling
from apc.analysis.sessions.concrete_traces import Call
from apc.analysis.sessions.search import Histories, Trace
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.sessions.stage import Agents, from_millionths
from apc.language.units import MILLION
from apc.language.vocabulary import DENY, RANKS, REQUIRE_APPROVAL

LONGEST_SESSION = 2000

_TRIES = 8
_MOVED_BY_THE_HOST = ("spend", "tokens", "time")


def demonstrated(space: Space, slack: Slack, limits: Limits) -> Difference | None:
    options = _self_contained(space, limits)
    bound = [option for option in options if slack.agent in option.agents and _is_open_to_both(option)]
    if slack.in_review:
        return _reviewed_past(space, bound, slack.ceiling)
    fuel = list(filter(_is_open_to_both, options)) if slack.ceiling.meter in DAMAGE else bound
    for trace, ending in itertools.chain(
        _by_the_host(bound, slack), _by_calls(fuel, options, slack.ceiling, limits), _by_an_early_approval(bound, slack)
    ):
        limits.check_time()
        if difference := play(space.settings, trace, ending):
            return difference
    scripts = (_delegating(agents, slack.ceiling) for agents in bound_delegations(space, slack)[:_TRIES])
    return next(filter(None, (run_in_lockstep(space.settings, script) for script in scripts)), None)


def _self_contained(space: Space, limits: Limits) -> list[Option]:
    concrete = space.options(limits, concrete=True)
    return [option for option in concrete if option.afresh_from is None and not (option.needs or any(option.labels))]


def first_calls(space: Space, limits: Limits) -> list[Option]:
    """Those with arguments that could start a session on both sides."""
    return list(filter(_is_open_to_both, _self_contained(space, limits)))


def _delegating(agents: Agents, ceiling: Ceiling) -> Callable[[Lockstep], None]:
    def script(lockstep: Lockstep) -> None:
        lockstep.open({})
        lockstep.start(agents[:-1])
        if ceiling.meter == "time":
            lockstep.on_each(lambda stage: stage.wait(ceiling.limit))
        for _ in range(1 if ceiling.meter == "time" else min(ceiling.limit + 1, LONGEST_SESSION)):
            lockstep.start(agents, afresh_from=len(agents) - 1)

    return script


def _is_open_to_both(option: Option) -> bool:
    rulings, _ = search.attempt(search.start(option).histories, option)
    return all(ruling.effect != DENY for ruling in rulings)


def _reviewed_past(space: Space, options: Sequence[Option], ceiling: Ceiling) -> Difference | None:
    option = next((option for option in options if asks_more_easily(option, ceiling)), None)
    if option is None or ceiling.meter not in _MOVED_BY_THE_HOST:
        return None

    def past_it(then: Ending, lockstep: Lockstep, option: Option, call: Call) -> None:
        _use_up(lockstep, option, ceiling)
        then(lockstep, option, call)

    plays = (play(space.settings, (option,), partial(past_it, then), user) for then, user in endings(option))
    return next(filter(None, plays), None)


def _use_up(lockstep: Lockstep, option: Option, ceiling: Ceiling) -> None:
    """So that this call is the one to pass the ceiling."""
    lockstep.start(option.agents)
    limit, cost = ceiling.limit, _amount(option, "spend")
    if ceiling.meter == "time":
        lockstep.on_each(lambda stage: stage.wait(limit))
    else:
        amount = (
            {"tokens": limit + 1}
            if ceiling.meter == "tokens"
            else {"spend_usd": from_millionths(max(limit - cost + 1, 0))}
        )
        lockstep.on_each(lambda stage: stage.charge(option.agents, **amount))


def _by_an_early_approval(options: Sequence[Option], slack: Slack) -> Iterator[tuple[Trace, Ending]]:
    asking = [option for option in options if all(move and move.questions for move in option.moves)]
    for option in asking[:_TRIES] if slack.ceiling.effect == REQUIRE_APPROVAL else ():
        yield (option,), partial(_approved_before, slack.ceiling)


def _approved_before(ceiling: Ceiling, lockstep: Lockstep, option: Option, call: Call) -> None:
    """The call asks for another reason, and its approval is kept until the budget is used up."""
    if ceiling.meter == "time":
        # As late as can be, so that the approval does not run out.
        lockstep.start(option.agents)
        lockstep.on_each(lambda stage: stage.wait(max(ceiling.limit - MILLION, 0)))
    lockstep.approve_for_later(option, another(call))
    if ceiling.meter == "time":
        lockstep.on_each(lambda stage: stage.wait(MILLION))
    elif ceiling.meter in _MOVED_BY_THE_HOST:
        _use_up(lockstep, option, ceiling)
    elif (amount := _amount(option, ceiling.meter)) and ceiling.limit // amount <= MOST_REPEATS:
        for _ in range(ceiling.limit // amount):
            lockstep.make(option, call)
    lockstep.propose(option, another(call))


def _by_the_host(options: Sequence[Option], slack: Slack) -> Iterator[tuple[Trace, Ending]]:
    """A charge or a wait takes the session to the ceiling in one step."""
    if slack.ceiling.meter not in _MOVED_BY_THE_HOST:
        return

    def at_the_ceiling(lockstep: Lockstep, option: Option, call: Call) -> None:
        _use_up(lockstep, option, slack.ceiling)
        lockstep.propose(option, call)
        # A denial on both sides may have suspended only one.
        for cheaper in (other for other in cheapest_first[:_TRIES] if other.agents == option.agents):
            lockstep.propose(cheaper, cheaper.examples[0])
        all_but_calls(lockstep, option.chains[1])

    cheapest_first = sorted(options, key=lambda option: option.moves[0].cost if option.moves[0] else 0)
    for option in [*_by_saving(options, "spend")[:_TRIES], *cheapest_first[:_TRIES]]:
        yield (option,), at_the_ceiling


def _by_calls(
    fuel: Sequence[Option], options: Sequence[Option], ceiling: Ceiling, limits: Limits
) -> Iterator[tuple[Trace, Ending]]:
    """Repeat the dearest call for as long as both admit it alike, and then the next dearest."""
    if (meter := ceiling.meter) not in AMOUNTS:
        return
    ranked = [option for option in _by_saving(fuel, meter) if _amount(option, meter)]
    for first in range(min(len(ranked), _TRIES)):
        trace: list[Option] = []
        histories, used = search.start(ranked[0]).histories, 0
        for option in ranked[first:]:
            # A ceiling that only asks never ends the run, and once it is passed more calls show nothing new.
            while (
                used <= ceiling.limit and len(trace) < LONGEST_SESSION and (following := _made_alike(histories, option))
            ):
                limits.check_time()
                # The ceiling may be another chain's, which this one's calls would pass unnoticed.
                if meter in DAMAGE and any(_differs(histories, other) for other in options):
                    break
                trace.append(option)
                histories, used = following, used + _amount(option, meter)
            if len(trace) == LONGEST_SESSION:
                return
            if last := next((other for other in (option, *options) if _differs(histories, other)), None):
                yield (*trace, last), Lockstep.make
                break
            # Both deny it, and one may have suspended the session for that; or both ask, and one more easily.
            for last in itertools.islice((other for other in options if _made_alike(histories, other)), 1):
                yield (*trace, option, last), Lockstep.make
            if ceiling.on_exceeded == "suspend":
                yield (*trace, option), _past_a_denial


def _past_a_denial(lockstep: Lockstep, option: Option, call: Call) -> None:
    lockstep.make(option, call)
    all_but_calls(lockstep, option.chains[1])


def _by_saving(options: Sequence[Option], meter: str) -> list[Option]:
    """First those that count for less on the loose side, and then the dearest."""
    return sorted(
        options,
        key=lambda o: (
            _amount(o, meter, 1) - _amount(o, meter),
            -_amount(o, meter),
            -len(o.agents) * (meter == "blast"),
        ),
    )


def _amount(option: Option, meter: str, side: int = 0) -> int:
    move = option.moves[side]
    return sum(AMOUNTS[meter](move)) if move else 0


def _made_alike(histories: Histories, option: Option) -> Histories | None:
    (tight, loose), ready = search.attempt(histories, option)
    return (
        search.admitted(ready, option) if loose.effect != DENY and RANKS[tight.effect] >= RANKS[loose.effect] else None
    )


def _differs(histories: Histories, option: Option) -> bool:
    (tight, loose), _ = search.attempt(histories, option)
    return RANKS[loose.effect] > RANKS[tight.effect]
