"""Storing the labels that a trace counts on finding: by an agent of these manifests, or else as others might."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from apc.analysis.calls import templates
from apc.analysis.solver.terms import Term, all_of, and_, equal, implies
from apc.analysis.system.system import System
from apc.analysis.witnesses.examples import built, filled
from apc.analysis.witnesses.template_examples import arguments_for
from apc.analysis.witnesses.traces import Proposal, Trace
from apc.ir.program import Program
from apc.language import automata
from apc.language.canonical import Json
from apc.language.text import fold_case
from apc.language.vocabulary import ALL_UNDER, LABELS, LabelName
from apc.sidecar.extract.strict_json import Unreadable

# For each side, the names that a call reads.
Names = Sequence[Sequence[str]]
# Gives a session of this root that ends in a call like the one described, if there is a short one.
Find = Callable[[str, Callable[[System], Term]], Trace | None]


def with_names_apart(trace: Trace, programs: Sequence[Program]) -> Trace:
    """The solver does not know names, and may count on one call's not finding what another has stored."""
    listed = [each.agents[trace.opening["agent"]].tools for each in programs]

    def apart(number: int, proposal: Proposal) -> Proposal:
        tool, args = proposal.step.get("call", ""), proposal.step.get("args", {})
        readings = (tools[tool].reading for tools in listed if tool in tools)
        named = (template for reading in readings for template in (*reading.reads, *reading.writes))
        names = {part.path[0] for template in named for part in templates.placeholders(template)}
        own = {name: f"{value}{number}" for name, value in args.items() if name in names and isinstance(value, str)}
        return replace(proposal, step=proposal.step | {"args": args | own}) if own else proposal

    return replace(trace, proposals=list(itertools.starmap(apart, enumerate(trace.proposals, 1))))


def with_labels(trace: Trace, programs: Sequence[Program], find: Find) -> Trace | Proposal:
    """Or else the call whose labels were not found to come about."""
    earlier, proposals = dict[object, Trace | None](), list[Proposal]()

    def read_by(proposal: Proposal) -> Names:
        return [_names(each, trace.opening["agent"], proposal.step, "reads") for each in programs]

    for proposal in trace.proposals:
        for label in _wanted(proposal.labels):
            if (key := (repr(names := read_by(proposal)), label, *proposal.labels)) not in earlier:
                earlier[key] = next(_storing(label, proposal, names, programs, find), None)
            if earlier[key] is None:
                if (step := _adding(label, proposal.labels, [names])) is None:
                    return proposal
                proposals.append(Proposal(step, 0, is_admitted=False))
        proposals.append(proposal)
        for label in _wanted(proposal.late_labels):
            running = (each for each in reversed(proposals[:-1]) if each.is_admitted and each.result is None)
            if step := _adding(label, proposal.late_labels, map(read_by, running)):
                proposals.append(Proposal(step | {"late": True}, 0, is_admitted=False))
    return replace(trace, proposals=proposals, earlier=list(filter(None, earlier.values())))


def _wanted(by_side: Sequence[frozenset[str]]) -> list[LabelName]:
    return [label for label in LABELS if any(label in own for own in by_side)]


def _adding(label: LabelName, by_side: Sequence[frozenset[str]], readers: Iterable[Names]) -> Json | None:
    """A step that stores it where one of these calls finds it, on just those sides. Both stores get it."""
    for names in readers:
        for start, is_open in map(_start_of, itertools.chain(*names)):
            name = start + "planted" * is_open
            if [any(_is_read(name, read) for read in own) for own in names] == [label in own for own in by_side]:
                return {"add_labels": {name: [label]}}
    return None


def _storing(
    label: LabelName, reader: Proposal, names: Names, programs: Sequence[Program], find: Find
) -> Iterator[Trace]:
    for root in (name for name in programs[0].agents if name in programs[-1].agents):
        for tool, args in _aimed(programs, root, names):
            written = (_names(each, root, {"call": tool, "args": args}, "writes") for each in programs)
            hits = [
                any(_is_read(name, read) for name in own for read in reads)
                for own, reads in zip(written, names, strict=True)
            ]

            def stores(system: System, tool: str = tool, hits: list[bool] = hits) -> Term:
                found = [{each: and_(hit, system.stores(n, each)) for each in LABELS} for n, hit in enumerate(hits)]
                pairs = list(zip(found, reader.labels, strict=True))
                is_exact = (equal(own[label], label in wanted) for own, wanted in pairs)
                no_more = (implies(own[each], each in wanted) for own, wanted in pairs for each in LABELS)
                return and_(system.world.call.tool.is_(tool), all_of(is_exact), all_of(no_more))

            if any(hits) and (trace := find(root, stores)):
                *before, last = trace.proposals
                yield replace(
                    trace,
                    proposals=[*before, replace(last, step=last.step | {"args": last.step.get("args", {}) | args})],
                )


def _aimed(programs: Sequence[Program], root: str, names: Names) -> Iterator[tuple[str, Json]]:
    """The calls that may write to one of the names."""
    for program, read in zip(programs, names, strict=True):
        for tool, listed in program.agents[root].tools.items():
            for template, name in ((template, name) for template in listed.reading.writes for name in read):
                if templates.may_meet(template, (name,)):
                    start, is_open = _start_of(name)
                    regex = automata.literal(start) + ".*" * is_open
                    yield from ((tool, built(each)) for each in arguments_for(template, listed.reading.args, [regex]))


def _names(program: Program, root: str, step: Json, key: str) -> list[str]:
    with suppress(Unreadable, KeyError):
        own = getattr(program.agents[root].tools[step["call"]].reading, key)
        return [name for template in own for name in filled(template, step.get("args", {}))]
    return []


def _start_of(name: str) -> tuple[str, bool]:
    start, *rest = re.split(rf"\*|/?{ALL_UNDER}", name)
    return start, bool(rest)


def _is_read(written: str, read: str) -> bool:
    start, is_open = _start_of(fold_case(read))
    return fold_case(written).startswith(start) if is_open else fold_case(written) == start
