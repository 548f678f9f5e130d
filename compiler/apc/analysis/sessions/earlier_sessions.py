"""Earlier sessions that store the labels which a trace counts on finding."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from apc.analysis.calls import templates
from apc.analysis.calls.concrete import Example
from apc.analysis.limits import Limits
from apc.analysis.sessions import histories, labels, search
from apc.analysis.sessions.concrete_traces import ConcreteTrace, concretize, read
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.labels import Stored
from apc.analysis.sessions.search import Goal, Histories
from apc.analysis.sessions.setting import Setting, settings_of
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.subject import Subject
from apc.errors import OutOfReach
from apc.language import automata
from apc.language.text import fold_case
from apc.language.vocabulary import DENY, LABELS

# For each side, the names that a call reads.
Names = tuple[tuple[str, ...], ...]

_MOST_STATES = 2000


def earlier_sessions(main: ConcreteTrace, *, with_approvals: bool) -> list[ConcreteTrace] | None:
    """None if no agent of these manifests was found to store them."""
    wanted: dict[tuple[Names, Stored], None] = {}
    for option, call in zip(main.trace, main.calls, strict=True):
        if any(option.labels):
            wanted[tuple(tuple(read(chain, call, main.context).reads) for chain in option.chains), option.labels] = None
    subjects = tuple(chain.setting.subject for chain in main.trace[0].chains)
    found = [
        earlier_session
        for names, stored in wanted
        if (earlier_session := _storing(subjects, names, stored, with_approvals))
    ]
    return found if len(found) == len(wanted) else None


@lru_cache(maxsize=64)
def _storing(subjects: tuple[Subject, ...], names: Names, stored: Stored, with_approvals: bool) -> ConcreteTrace | None:
    for space in _spaces(subjects):
        limits = Limits(_MOST_STATES)
        with suppress(OutOfReach):
            writers = [name for name in space.tools if _may_write(space.settings, name, names)]
            options = [o for o in space.options(limits, concrete=True) if not any(o.labels)] if writers else []
            by_hits = defaultdict(list)
            for last in (aimed for o in options if o.tool in writers and all(o.moves) for aimed in _aimed(o, names)):
                by_hits[tuple(_hits(last, last.examples[0][1], names))].append(last)
            for hits, lasts in by_hits.items():
                goal = _goal(lasts, hits, stored, with_approvals)
                if (trace := next(search.traces([*options, *lasts], goal, limits), None)) and (
                    chosen := concretize(trace)
                ):
                    return chosen
    return None


def _may_write(settings: Sequence[Setting], tool: str, names: Names) -> bool:
    listings = (setting.agent(setting.root)["tools"].get(tool) for setting in settings)
    return any(
        labels.may_meet(template, [name])
        for listing, read_names in zip(listings, names, strict=True)
        for template in (listing["reading"].get("writes", ()) if listing else ())
        for name in read_names
    )


@lru_cache(maxsize=2)
def _spaces(subjects: tuple[Subject, ...]) -> list[Space]:
    return list(map(Space, _writers(subjects)))


def _writers(subjects: Sequence[Subject]) -> Iterator[list[Setting]]:
    for root in subjects[0].data["agents"]:
        tools = (tool for each in subjects for tool in each.data["agents"].get(root, {}).get("tools", {}).values())
        if any("writes" in tool["reading"] for tool in tools):
            for setting in settings_of(subjects[0], str(root)):
                sides = [replace(setting, subject=subject) for subject in subjects]
                if all(side.opens for side in sides):
                    yield sides


def _aimed(option: Option, names: Names) -> Iterator[Option]:
    """The call, with arguments by which it writes to one of the names."""
    for chain, read_names in zip(option.chains, names, strict=True):
        reading = (chain.listing(option.tool) or {})["reading"]
        for template, name in ((template, name) for template in reading.get("writes", ()) for name in read_names):
            start, star, _ = name.partition("*")
            regex = automata.literal(start) + (".*" if star else "")
            for values in templates.arguments_for(template, reading.get("args"), (regex,)):
                given = {("args", *path): value for path, value in values.items()}
                examples = [(tool, replace(e, assignment=e.assignment | given)) for tool, e in option.examples]
                if any(_hits(option, examples[0][1], names)):
                    yield replace(option, examples=examples)


def _hits(option: Option, example: Example, names: Names) -> list[bool]:
    written = (read(chain, (option.tool, example), example.roots["session"]).writes for chain in option.chains)
    return [
        any(re.fullmatch(_pattern(name), fold_case(each), re.DOTALL) for name in read_names for each in own)
        for own, read_names in zip(written, names, strict=True)
    ]


def _pattern(name: str) -> str:
    start, star, _ = fold_case(name).partition("*")
    return re.escape(start) + (".*" if star else "")


def _goal(lasts: Sequence[Option], hits: Sequence[bool], stored: Stored, with_approvals: bool) -> Goal:
    def stores_them(option: Option, before: Histories) -> bool:
        sides = zip(before, option.chains, option.moves, hits, strict=True)
        held = (histories.held(h, chain) | move.properties if move and hit else () for h, chain, move, hit in sides)
        return tuple(frozenset(LABELS).intersection(each) for each in held) == stored

    def is_admitted(option: Option, rulings: Sequence[Ruling]) -> bool:
        asks = search.needs_reviewer(option, rulings)
        return all(ruling.effect != DENY for ruling in rulings) and (with_approvals or not asks)

    return Goal((), set(lasts).__contains__, is_admitted, with_approvals, may_end_after=stores_them)
