"""A question that only the loose side asks can widen too, if a grant given for it then covers other calls.

That grant also answers the questions that the call had before, so it renews an older one that would have run out.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from apc.analysis.diff import budgets, reviews, using_up
from apc.analysis.diff.budgets import AMOUNTS
from apc.analysis.diff.lockstep import MOST_REPEATS, Difference, Ending, Lockstep, play
from apc.analysis.limits import Limits
from apc.analysis.sessions import questions, search
from apc.analysis.sessions.chains import Ceiling, Question
from apc.analysis.sessions.concrete_traces import Call
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.search import Goal
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.wording import show_calls
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL

_MOST_FOLLOWERS = 12
_MOST_RUNS = 2


def through_grants(space: Space, goals: Iterable[Goal], agent: str, limits: Limits) -> Iterator[Difference | str]:
    """`goals` are the ways in which the loose side could come to ask, so they are searched with it first."""
    if not any("grants" in policy for policy in space.settings[1].policies.values()):
        return
    turned = Space(space.settings[::-1])
    options = turned.options(limits, concrete=False)
    for goal in (replace(goal, ends=lambda option, rulings: _covers_more(option, rulings, options)) for goal in goals):
        if suspected := questions.might_happen(turned, goal, limits):
            concrete = turned.options(limits, concrete=True)
            found = itertools.islice(search.traces(concrete, goal, limits), questions.TRACES_PLAYED)
            shown = (play(space.settings, trace, ending) for trace in found for ending in _endings(trace[-1], concrete))
            yield next(filter(None, shown), f"a grant for {show_calls(suspected)} may cover calls that had to ask")
    # The search counts no budget up, so these are judged by their terms.
    for ceiling in budgets.asking_sooner(turned, limits):
        is_suspect = partial(_may_be_granted_past, ceiling, agent)
        if any(map(is_suspect, options)):
            playable = filter(is_suspect, using_up.first_calls(turned, limits) if ceiling.meter in AMOUNTS else ())
            shown = (play(space.settings, (option,), _repeated) for option in itertools.islice(playable, _MOST_RUNS))
            key = turned.settings[0].policies[ceiling.policy]["ceilings"][ceiling.meter]["text"]
            yield next(filter(None, shown), f"a grant for `{key}` of {ceiling.policy} may cover calls that had to ask")


def _may_be_granted_past(ceiling: Ceiling, agent: str, option: Option) -> bool:
    policy, move = option.chains[0].policies.get(ceiling.policy, {}), option.moves[0]
    if agent not in option.agents or not move or move.is_denied:
        return False
    return move.action in policy.get("grants", ()) and _had_a_grant(option)


def _had_a_grant(option: Option) -> bool:
    tight, former = option.chains[1], option.moves[1]
    if not former or former.is_denied:
        return False
    return any(former.action in policy.get("grants", ()) for policy in tight.enforced.values())


def _covers_more(option: Option, rulings: Sequence[Ruling], options: Sequence[Option]) -> bool:
    (loose, tight), (asked, was), (move, former) = option.chains, rulings, option.moves
    if not move or not former or was.effect == DENY or loose.grant(asked.questions, move.action) is None:
        return False
    added = reviews.asking_entries((loose, move, asked.questions)) - reviews.asking_entries(
        (tight, former, was.questions)
    )
    if added and _had_a_grant(option):
        return True
    return any(_may_ask((label, code), move.action, option, options) for label, code, *_ in added)


def _may_ask(question: Question, action: str, option: Option, options: Sequence[Option]) -> bool:
    """Whether the tight side could have this question for some call that the grant would cover."""
    (label, code), tight = question, option.chains[1]
    moves = [other.moves[1] for other in _alike(option, action, options)]
    if code == "rule_of_two":
        return label in tight.enforced and any(move and move.properties for move in moves)
    if code.startswith("prohibited_"):
        entries = (entry for move in moves if move for _, entry in tight.prohibitions.get(move.action, ()))
        return any((entry.policy, entry.effect) == (label, REQUIRE_APPROVAL) for entry in entries)
    if code.startswith("budget_"):
        return any((c.policy, f"budget_{c.meter}", c.effect) == (label, code, REQUIRE_APPROVAL) for c in tight.ceilings)
    return any(move and question in move.questions for move in moves)


def _alike(option: Option, action: str, options: Sequence[Option]) -> Iterator[Option]:
    return (
        other
        for other in options
        if other.agents == option.agents and other.moves[0] and other.moves[0].action == action
    )


def _endings(asking: Option, options: Sequence[Option]) -> Iterator[Ending]:
    def followed_by(follower: Option) -> Ending:
        def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
            lockstep.make(option, call, grant=True)
            lockstep.propose(follower, follower.examples[0])

        return ending

    def renewing(follower: Option) -> Ending:
        def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
            lockstep.make(follower, follower.examples[0], grant=True)
            lockstep.make(option, call, grant=True)
            _repeated(lockstep, follower, follower.examples[0], times=_most_uses(follower))

        return ending

    alike = _alike(asking, asking.moves[0].action if asking.moves[0] else "", options)
    followers = list(itertools.islice(alike, _MOST_FOLLOWERS))
    yield from map(followed_by, followers)
    yield from map(renewing, list(filter(_had_a_grant, followers))[:_MOST_RUNS])


def _most_uses(option: Option) -> int:
    offers = (offer for policy in option.chains[1].policies.values() for offer in policy.get("grants", {}).values())
    return int(max(offer["max_uses"] for offer in offers))


def _repeated(lockstep: Lockstep, option: Option, call: Call, times: int = MOST_REPEATS) -> None:
    """Reviewers choose a grant whenever they are offered one."""
    lockstep.start(option.agents)
    for _ in range(min(times, MOST_REPEATS)):
        if DENY in (effects := lockstep.propose(option, call)):
            return
        lockstep.settle(option, call, effects, grant=True)
