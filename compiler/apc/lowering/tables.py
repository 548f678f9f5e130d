"""Gathering the checks of every feature of every policy at one agent's hop."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from apc.ir.atoms import DefinitionIs, HostsMatch, InForceAbove, LacksContent, StyleFits, ValuesVouched
from apc.ir.checks import Check, conditions_of
from apc.ir.node import encode
from apc.ir.program import Case, Checks, Need, Occasion, Table, Tool
from apc.ir.readings import Reading, Vouch
from apc.ir.records import Forget, Remember
from apc.ir.updates import Addition
from apc.lowering import profiles
from apc.lowering.feature import Call, Context, Feature, text_of
from apc.lowering.features.provenance import vouch_of
from apc.lowering.findings import tool_origin
from apc.lowering.monitor import monitored
from apc.lowering.readings import reading_of
from apc.manifest import model
from apc.manifest.diagnostics import Name
from apc.manifest.model import Document, Facts


class Hop(NamedTuple):
    """One agent's place in a chain."""

    agent: Document
    in_force: Sequence[Document]
    features: Sequence[Feature]
    # Those within its reach that keep records.
    keeping: Sequence[Feature]
    # The regex of each `irreversible` list at this hop.
    irreversible: Collection[str]
    # What is in force at this hop or at any that can share a chain with it.
    irreversible_in_chains: Collection[str]
    additions_in_chains: Sequence[Addition]
    may_inherit: bool


class Tables:
    def __init__(self, hop: Hop, context: Context) -> None:
        self._hop, self._agent, self._features, self._context = hop, hop.agent, hop.features, context

    def of_tool(self, name: Name, facts: Facts) -> Tool:
        reading = reading_of(self._agent, name, facts, self._hop.in_force)
        call = self._call(name, facts, reading, None)
        table, cases = self._table(call), [self._case(call, case) for case in facts.cases]
        tables = [table, *(case.table for case in cases)]
        preconditions = self.applied(check for feature in self._features for check in feature.preconditions(call))
        advisories = self.applied(check for feature in self._features for check in feature.advisories(call))
        checks = [*preconditions, *advisories, *(check for each in tables for check in each.checks)]
        named = {*(case.when for case in cases), *(each for check in checks for each in conditions_of(check))}
        looks_up = tuple(sorted(each for each in named if self._context.conditions[each].text.looks_up))
        has_records = bool(looks_up) or any(each.remembers or each.forgets for each in tables)
        return Tool(
            origin=tool_origin(self._agent, name, facts.span, facts.catalog),
            meaning=self._context.meaning_of(facts),
            reading=reading,
            table=table,
            cases=tuple(cases),
            preconditions=preconditions,
            advisories=advisories,
            needs=tuple(sorted(set(_needs(checks, reading, has_records)))),
            vouches=_as_set(map(vouch_of, facts.vouches)),
            touches_nothing=facts.resource == (),
            looks_up=looks_up,
        )

    def of_other_proposals(self) -> dict[Occasion, Checks]:
        def on(occasion: Occasion) -> Checks:
            return self.applied(check for each in self._features for check in each.checks_on(occasion, self._agent))

        return {occasion: on(occasion) for occasion in get_args(Occasion)}

    def applied(self, checks: Iterable[Check]) -> Checks:
        return tuple(monitored(self._without_idle_waivers(check), self._agent) for check in checks)

    def _without_idle_waivers(self, check: Check) -> Check:
        """An agent that nobody may start has no hop above it."""
        if self._hop.may_inherit or not check.unless:
            return check
        return replace(check, unless=tuple(each for each in check.unless if InForceAbove not in map(type, each)))

    def _call(self, name: Name, facts: Facts, reading: Reading, case: model.Case | None) -> Call:
        hop = self._hop
        profile = profiles.profile_of(name, facts, case, hop.irreversible)
        at_most = profiles.at_most(name, profile, hop.additions_in_chains, hop.irreversible_in_chains)
        return Call(hop.agent, name, hop.agent.tools[name], facts, reading, profile, at_most, hop.may_inherit)

    def _case(self, call: Call, case: model.Case) -> Case:
        at = tool_origin(self._agent, call.tool, case.span, call.facts.catalog)
        table = self._table(self._call(call.tool, call.facts, call.reading, case))
        return Case(self._context.name_of(case.when), at, text_of(case.when), table)

    def _table(self, call: Call) -> Table:
        checks = self.applied(check for feature in self._features for check in feature.checks(call))
        counts = tuple(tally for each in self._features for tally in each.counts(call))
        updates = sorted({update for each in self._hop.keeping for update in each.updates(call)}, key=encode)
        remembers = tuple(each for each in updates if isinstance(each, Remember))
        return Table(call.profile, checks, counts, remembers, tuple(e for e in updates if isinstance(e, Forget)))


def _needs(checks: Iterable[Check], reading: Reading, has_records: bool) -> Iterator[Need]:
    """A limit and a lifetime ceiling need nothing here, since they raise their findings without their counts."""
    # A gateway that sends no labels would store none either.
    if reading.reads or reading.writes:
        yield "labels"
    if has_records:
        yield "records"
    for check in checks:
        match check.test:
            case DefinitionIs():
                yield "definition"
            case ValuesVouched():
                yield "values"
            case HostsMatch(links=True):
                yield "hosts"
            case LacksContent():
                yield "content"
            case StyleFits():
                yield "texts"


def _as_set(vouches: Iterable[Vouch]) -> tuple[Vouch, ...]:
    """So that agents whose facts mean the same get the same data."""
    by_text = {encode(vouch): vouch for vouch in vouches}
    return tuple(by_text[text] for text in sorted(by_text))
