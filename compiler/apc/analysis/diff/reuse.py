"""An approval can be got at one time and used at another, so it matters which findings ask about a call.

It covers the findings that its reviewer was shown, with the facts that they read. So the tight side asks again when
one more is raised or a fact changes, and the loose side must have a finding that does the same at the same time.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from apc.analysis.diff import findings, guard_rails
from apc.analysis.diff.budgets import AMOUNTS
from apc.analysis.diff.endings import with_other_facts
from apc.analysis.diff.findings import SEQUENCE, Finding, Paths
from apc.analysis.diff.guard_rails import Met, View
from apc.analysis.diff.lockstep import Difference, Ending, Lockstep, play
from apc.analysis.limits import Limits
from apc.analysis.sessions import questions, search
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.search import Goal, Trace
from apc.analysis.sessions.setting import Step
from apc.analysis.sessions.spaces import Option, Space
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL, STATE_CHANGE_OR_EGRESS


def through_reuse(space: Space, agent: str, limits: Limits) -> Iterator[Difference | str]:
    calls = _Calls(space.options(limits, concrete=False))
    own = [met for met in calls.all if agent in met.option.agents]
    for tool in dict.fromkeys(met.option.tool for met in own if calls.frees_from_a_rejection(met)):
        yield f"a rejection of `{tool}` may bind fewer calls, since fewer of its arguments are ignored"
    for tool, finding in dict.fromkeys((option.tool, each) for option, *_ in own for each in calls.suspects(option)):
        policy, code = finding.question
        doubt = f"an approval of `{tool}` may still hold where {code}{f' of {policy}' if policy else ''} asked again"
        if _is_counted(finding):
            yield doubt
        elif questions.might_happen(space, goal := _raising(finding, tool, agent, calls), limits):
            found = search.traces(space.options(limits, concrete=True), goal, limits)
            traces = itertools.islice(found, questions.TRACES_PLAYED)
            yield next((shown for trace in traces if (shown := _played(space, trace, finding, limits))), doubt)


class _Calls:
    """Those that both sides might admit."""

    def __init__(self, options: Sequence[Option]) -> None:
        self.all = guard_rails.meetings(options)
        self._properties = [
            frozenset[str]().union(*(m.properties for o in options if (m := o.moves[i]))) for i in (0, 1)
        ]
        self._ways_to_ask: dict[object, set[object]] = defaultdict(set)
        for option, tight, _ in self.all:
            self._ways_to_ask[option.agents, option.tool].update(each.key for each in self._asking(tight, 0))
        self.suspects = cache(self._suspects)

    def frees_from_a_rejection(self, met: Met) -> bool:
        ignores_fewer = not met.tight.move.ignored_arguments <= met.loose.move.ignored_arguments
        return ignores_fewer and bool(self._ways_to_ask[met.option.agents, met.option.tool])

    def _asking(self, view: View, side: int) -> list[Finding]:
        return list(findings.asking(view, self._properties[side]))

    def _suspects(self, option: Option) -> dict[Finding, bool]:
        """The tight side's findings that may ask again by themselves, and whether even a stricter one may not keep it.

        A stricter one is raised sooner. That matters only if the tight side then asks for another reason, so that both
        have a request to approve.
        """
        found = {}
        for met in guard_rails.meetings([option]):
            theirs = self._asking(met.loose, 1)
            asks_otherwise = len(self._ways_to_ask[option.agents, option.tool]) > 1
            for finding in self._asking(met.tight, 0) if theirs else ():
                same = [other for other in theirs if other.key == finding.key]
                if not finding.facts <= _bound(finding, same, theirs, met.loose):
                    found[finding] = True
                elif finding.varies and not (same and self._is_seen_alike(finding, met)):
                    if not _is_counted(finding):
                        found[finding] = asks_otherwise
                    elif asks_otherwise and _may_ask_sooner(finding, theirs, met.loose):
                        found[finding] = True
        return found

    def _is_seen_alike(self, finding: Finding, met: Met) -> bool:
        """Whether every call brings it nearer on both sides or on neither."""
        return all(_effect_on(finding, met, tight) == _effect_on(finding, met, loose) for _, tight, loose in self.all)


def _is_counted(finding: Finding) -> bool:
    """The search counts nothing up to these."""
    return finding.kind.startswith("budget_") or finding.kind in ("limit", "content")


def _may_ask_sooner(finding: Finding, theirs: Sequence[Finding], loose: View) -> bool:
    """A budget or limit that is dropped or raised is reported as such, and one that now denies leaves no question."""
    if finding.kind == "limit":
        return any(other.kind == "limit" for other in theirs)
    limit, hop = finding.terms
    as_low = [c for c in loose.chain.ceilings if f"budget_{c.meter}" == finding.kind and c.limit <= limit]
    return bool(as_low) and not any(c.effect == DENY and c.hop <= hop for c in as_low)


def _bound(finding: Finding, same: Sequence[Finding], theirs: Sequence[Finding], loose: View) -> Paths:
    """The facts to which the loose side binds an approval whenever the tight side has this finding."""
    facts = findings.surely_bound(loose, theirs).union(*(other.facts for other in same))
    alike = [other.facts for other in theirs if other.kind == finding.kind != "rule"]
    return facts | frozenset.intersection(*alike) if alike else facts


def _effect_on(finding: Finding, met: Met, earlier: View) -> object:
    move = earlier.move
    if finding.kind == SEQUENCE:
        return [move.fills(step) for step in _steps(finding)]
    if finding.kind == "rule_of_two":
        anyway = met.tight.move.properties & met.loose.move.properties
        # Whether a call adds a property can turn on whose `resources` brought it in, and on whose rule asks.
        is_stated = "rule_of_two" in earlier.chain.setting.enforced.get(finding.question[0], ())
        sources = STATE_CHANGE_OR_EGRESS not in anyway and move.added_by and (move.added_by, is_stated)
        return move.properties - anyway, move.properties and earlier.chain.confined_to, sources
    if finding.kind == "limit":
        limits = (rail for rail, terms in earlier.binding.items() if findings.measure_of(terms) == finding.terms)
        return {repr(earlier.measure(rail)) for rail in limits}
    return AMOUNTS.get(finding.kind.removeprefix("budget_"), lambda _move: ())(move)


def _steps(finding: Finding) -> Sequence[Step]:
    return finding.terms if finding.kind == SEQUENCE else ()


def _raising(finding: Finding, tool: str, agent: str, calls: _Calls) -> Goal:
    def may_end(option: Option) -> bool:
        return option.tool == tool and agent in option.agents and finding in calls.suspects(option)

    def ends(option: Option, rulings: Sequence[Ruling]) -> bool:
        tight, loose = rulings
        if tight.effect != REQUIRE_APPROVAL or loose.effect == DENY or finding.question not in tight.questions:
            return False
        return calls.suspects(option)[finding] or finding.kind not in map(findings.kind_of, loose.questions)

    steps = questions.taking(_steps(finding))
    return Goal(steps, may_end, ends, with_approvals=True, rests_on_properties=not steps)


def _played(space: Space, trace: Trace, finding: Finding, limits: Limits) -> Difference | None:
    tries: list[tuple[Ending, int | None]] = [(Lockstep.make, None)]
    tries += [(Lockstep.make, place) for place in range(len(trace) - 1) if finding.varies]
    tries += [(ending, None) for ending in with_other_facts(finding.facts)]
    for ending, place in tries:
        limits.check_time()
        if difference := play(space.settings, trace, ending, approved_before=place):
            return difference
    return None
