"""Ways to end a session, each of which would show one kind of easier review, or a suspension on one side only."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from apc.analysis.calls.candidates import Assignment
from apc.analysis.calls.concrete import Example
from apc.analysis.diff import reviews
from apc.analysis.diff.answers import fitting_only
from apc.analysis.diff.budgets import one_hop_longer
from apc.analysis.diff.lockstep import MOST_REPEATS, Ending, Lockstep
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.concrete_traces import Call
from apc.analysis.sessions.guard_rails import scopes_of
from apc.analysis.sessions.spaces import Option
from apc.analysis.sessions.stage import Stage
from apc.language.vocabulary import ALLOW, REQUIRE_APPROVAL
from apc.sidecar.reviewing.reviews import enough_reviewers

_MOST_PANELS = 8
_OTHER_FACTS = ("other", 0, True, False)


def endings(option: Option) -> Iterator[tuple[Ending, str | None]]:
    """Each with the user to open the session for."""
    tight = option.chains[0]
    yield _after_asking(_silence), None
    if any("grants" in policy for policy in option.chains[1].policies.values()):
        yield _after_asking(_repeats), None
    for panel in itertools.islice(_panels(option), _MOST_PANELS):
        yield _after_asking(_approved_by(panel)), None
        yield _after_asking(_approved_by(panel)), panel[0]
    grant_times = {terms["ttl"] for policy in tight.policies.values() for terms in policy.get("grants", {}).values()}
    approval_times = {reviews.ttl(tight, [label]) for label in tight.policies}
    for times, grant in ((approval_times, False), (grant_times, True)):
        yield from ((_after_asking(_later(ttl, grant=grant)), None) for ttl in sorted(times))
    ignored = [move.ignored_arguments for move in option.moves if move]
    for name in sorted(ignored[-1] - ignored[0]):
        yield _varied({("args", name): "one"}, {("args", name): "two"}), None


def with_other_facts(paths: Iterable[tuple[str | None, ...]]) -> Iterator[Ending]:
    """The call is approved with one value of a fact, and made with another."""
    for place in sorted((("facts", *path) for path in paths), key=repr):
        yield _varied({place: "one"}, {place: "two"})
        for value in _OTHER_FACTS:
            yield _varied({place: value}, {})
            yield _varied({}, {place: value})


def all_but_calls(lockstep: Lockstep, chain: Chain) -> None:
    """What a suspension stops besides calls: an answer, a credential and a delegation."""
    agents, returns = chain.agents, chain.setting.agent(chain.agents[-1]).get("returns")
    for answer in fitting_only(returns["schema"], False) if returns else ():
        lockstep.both(partial(Stage.answer, agents=agents, value=answer))
    for system, scope in sorted(scopes_of(chain))[:1]:
        lockstep.both(partial(Stage.credential, agents=agents, system=system, scope=scope))
    for longer in one_hop_longer(chain)[:1]:
        lockstep.start(longer)


def _after_asking(then: Ending) -> Ending:
    def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
        lockstep.start(option.agents, option.afresh_from)
        if lockstep.propose(option, call) == (REQUIRE_APPROVAL, REQUIRE_APPROVAL):
            then(lockstep, option, call)

    return ending


def _silence(lockstep: Lockstep, option: Option, call: Call) -> None:
    tight, loose = lockstep.stages
    before = loose.now
    if loose.sit_out_countdown():
        tight.wait(loose.now - before)
        lockstep.propose(option, call)


def _repeats(lockstep: Lockstep, option: Option, call: Call) -> None:
    lockstep.on_each(lambda stage: stage.approve(grant=True))
    for _ in range(MOST_REPEATS):
        if lockstep.propose(option, call) != (ALLOW, ALLOW):
            return


def _approved_by(panel: Sequence[str]) -> Ending:
    def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
        lockstep.on_each(lambda stage: stage.approve(panel))
        lockstep.propose(option, call)

    return ending


def _later(microseconds: int, *, grant: bool) -> Ending:
    def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
        lockstep.on_each(lambda stage: stage.approve(grant=grant))
        # A grant may run out before a plain approval, so both sides' reviewers must have chosen alike.
        if len({"grant" in stage.steps[-1] for stage in lockstep.stages}) > 1:
            return
        lockstep.on_each(lambda stage: stage.wait(microseconds))
        lockstep.propose(option, call)

    return ending


def _varied(*changes: Assignment) -> Ending:
    def ending(lockstep: Lockstep, option: Option, call: Call) -> None:
        first, second = ((call[0], Example(call[1].assignment | change)) for change in changes)

        def then(lockstep: Lockstep, option: Option, _call: Call) -> None:
            lockstep.on_each(lambda stage: stage.approve())
            lockstep.propose(option, second)

        _after_asking(then)(lockstep, option, first)

    return ending


def _panels(option: Option) -> Iterator[list[str]]:
    """The fewest reviewers that the loose side might accept, with those first whom the tight side does not name."""
    tight, loose = option.chains
    named = [name for rule in tight.reviewer_rules for name in rule.get("names", ())]
    people = sorted(enough_reviewers(loose.reviewer_rules), key=named.count)
    for size in range(max((rule["quorum"] for rule in loose.reviewer_rules), default=1), len(people) + 1):
        yield from map(list, itertools.combinations(people, size))
