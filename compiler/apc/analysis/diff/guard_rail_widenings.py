"""Widenings through the guard rails on calls: limits, links, content and style."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from apc.analysis.diff import budgets, findings, guard_rails, using_up
from apc.analysis.diff.guard_rails import Met, View
from apc.analysis.diff.lockstep import Difference, Ending, play
from apc.analysis.diff.violations import past_style, violations
from apc.analysis.limits import Limits
from apc.analysis.sessions import questions, search
from apc.analysis.sessions.chains import Question
from apc.analysis.sessions.guard_rails import Rail
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.search import Goal, Trace
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.wording import show_calls
from apc.language.canonical import Json
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL

_TRIES = 4


def through_rails(space: Space, agent: str, limits: Limits, shared: set[str]) -> Iterator[Difference | str]:
    """Adds to `shared` the counters that span agents and may now count less."""
    calls = guard_rails.meetings(space.options(limits, concrete=False))
    slack = guard_rails.slack_rails(calls)
    for rail, bound in slack.items():
        terms = bound[0].tight.binding[rail]
        if terms.get("per") in ("user", "resource"):
            shared.add(terms["counter"])
        if any(agent in met.option.agents for met in bound):
            playable = guard_rails.slack_rails(_playable(space, limits)).get(rail, [])
            tries = (((met.option,), end) for met in _some(playable, agent) for end in violations(rail, met, calls))
            yield _first(space, tries, limits) or f"{_show(rail, terms)} {_why(rail, bound[0])}"
    own = [met for met in calls if agent in met.option.agents]
    for met in own:
        is_told = any(rail.code in ("egress", "style") and rail in slack for rail in met.tight.binding)
        if not is_told and guard_rails.reads_less_text(met):
            yield f"`{met.option.tool}` may be valid with `text_args` that could not be measured"
    for rail in guard_rails.new_questions(calls):
        if not (asked := [met for met in own if rail in met.loose.binding]):
            continue
        shown = _show(rail, asked[0].loose.binding[rail])
        if guard_rails.may_cover_more(rail, calls):
            yield f"a grant for {shown} may cover calls that had to ask"
        if guard_rails.may_help_sharers(rail, asked[0]):
            yield f"what this agent adds to {shown} may let more through for those who share the count"
        if rail.code != "style" and any(met.tight.terms("style") for met in asked):
            styled = [met for met in _playable(space, limits) if rail in met.loose.binding and met.tight.terms("style")]
            tries = (((met.option,), end) for met in _some(styled, agent) for end in past_style(met, rail))
            yield _first(space, tries, limits) or f"{shown} may ask about a call that `style` denied"


def around_style(space: Space, goals: Iterable[Goal], agent: str, limits: Limits) -> Iterator[Difference | str]:
    """Style spares a call that asks, so a new question softens its denial. `goals` are the loose side's ways to ask."""
    calls = guard_rails.meetings(space.options(limits, concrete=False))
    if not any(agent in met.option.agents and met.tight.terms("style") for met in calls):
        return
    turned = Space(space.settings[::-1])
    for goal in (replace(goal, ends=_asks_in_place_of_style) for goal in goals):
        if suspected := questions.might_happen(turned, goal, limits):
            found = itertools.islice(search.traces(turned.options(limits, concrete=True), goal, limits), _TRIES)
            tries = (
                (trace, ending)
                for trace in found
                for option, loose, tight in guard_rails.meetings(trace[-1:])
                for ending in past_style(Met(option, tight, loose))
            )
            yield _first(space, tries, limits) or f"{show_calls(suspected)} may ask where `style` denied"
    for ceiling in budgets.asking_sooner(turned, limits):
        yield f"a budget of {ceiling.policy} may ask about a call that `style` denied"
    # A budget or a guard rail that is kept may have moved to a policy whose questions spare it, or `style` to theirs.
    for option, *views in (met for met in calls if agent in met.option.agents):
        own, theirs = (list(findings.of_budgets_and_rails(view)) for view in views)
        for key in {each.key for each in own} & {each.key for each in theirs}:
            if _spares_more(
                Met(option, *views), *([f.question for f in side if f.key == key] for side in (own, theirs))
            ):
                yield f"{key[0]} may ask about a call of `{option.tool}` that `style` denied"


def _asks_in_place_of_style(option: Option, rulings: Sequence[Ruling]) -> bool:
    loose, tight = rulings
    return (
        loose.effect == REQUIRE_APPROVAL
        and tight.effect != DENY
        and any(
            _spares_more(Met(option, own, theirs), tight.questions, loose.questions)
            for _, theirs, own in guard_rails.meetings([option])
        )
    )


def _spares_more(met: Met, own: Collection[Question], theirs: Collection[Question]) -> bool:
    """Whether the questions of the loose side turn off a `style` that those of the tight side leave on."""
    measuring = _measuring(met.loose, theirs)
    kept = ({*guard_rails.as_strict(rail, met, ())} for rail in _measuring(met.tight, own))
    return any(keepers and keepers.isdisjoint(measuring) for keepers in kept)


def _measuring(view: View, asked: Collection[Question]) -> set[Rail]:
    """A policy's `style` spares a call about which that policy, the root agent or a host's intent asks."""
    checking = [f"agent:{agent}" for agent in view.chain.checking(view.tool)]
    policies = {label for policy, code in asked for label in (checking if code == "provenance" else [policy])}
    if policies & {f"agent:{view.chain.agents[0]}", "intent:inline"}:
        return set()
    return {rail for rail in view.binding if rail.code == "style" and rail.policy not in policies}


def _playable(space: Space, limits: Limits) -> list[Met]:
    return guard_rails.meetings(using_up.first_calls(space, limits))


def _some(calls: Sequence[Met], agent: str) -> list[Met]:
    return [met for met in calls if agent in met.option.agents][:_TRIES]


def _first(space: Space, tries: Iterable[tuple[Trace, Ending]], limits: Limits) -> Difference | None:
    for trace, ending in tries:
        limits.check_time()
        if difference := play(space.settings, trace, ending):
            return difference
    return None


def _why(rail: Rail, met: Met) -> str:
    counters = {limit["counter"] for limit in met.loose.terms("limit")}
    is_renamed = rail.code == "limit" and counters and met.tight.binding[rail]["counter"] not in counters
    if is_renamed and guard_rails.outlasts_the_change(rail, met):
        return "loses what it has counted so far, since counts are kept under its policy, `id`, `per` and measure"
    return "may stop less or ask on easier terms, but no session showed it"


def _show(rail: Rail, terms: Json) -> str:
    if rail.code == "limit":
        return f"the limit of {terms['text']} of {rail.policy}"
    part = terms["kinds"][rail.name] if rail.code == "content" else rail.name
    return f"`{rail.code}`{f' ({part})' if part else ''} of {rail.policy}"
