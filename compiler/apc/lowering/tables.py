"""Gathering the checks of every feature of every policy at one agent's hop."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from apc.ir.atoms import DefinitionIs, HostsMatch, LacksContent, StyleFits, ValuesVouched
from apc.ir.checks import Check
from apc.ir.node import encode
from apc.ir.program import Case, Checks, Need, Occasion, Table, Tool
from apc.ir.readings import Reading, Vouch
from apc.language import globs
from apc.lowering.feature import Call, Context, Feature, text_of
from apc.lowering.features.provenance import vouch_of
from apc.lowering.findings import tool_origin
from apc.lowering.monitor import monitored
from apc.lowering.profiles import profile_of
from apc.lowering.readings import reading_of
from apc.manifest.diagnostics import Name
from apc.manifest.model import Document, Facts


class Tables:
    def __init__(self, agent: Document, in_force: Sequence[Document], features: Sequence[Feature], context: Context):
        self._agent, self._in_force, self._features, self._context = agent, in_force, features, context
        self._irreversible = [globs.forbidding(policy.irreversible) for policy in in_force if policy.irreversible]

    def of_tool(self, name: Name, facts: Facts) -> Tool:
        agent = self._agent
        reading = reading_of(agent, name, facts, self._in_force)
        call, *case_calls = (
            Call(agent, name, agent.tools[name], facts, reading, profile_of(name, facts, case, self._irreversible))
            for case in (None, *facts.cases)
        )
        table, *case_tables = tables = [self._table(each) for each in (call, *case_calls)]
        cases = (
            Case(
                self._context.name_of(case.when),
                tool_origin(agent, name, case.span, facts.catalog),
                text_of(case.when),
                its,
            )
            for case, its in zip(facts.cases, case_tables, strict=True)
        )
        preconditions = self.applied(check for feature in self._features for check in feature.preconditions(call))
        advisories = self.applied(check for feature in self._features for check in feature.advisories(call))
        checks = [*preconditions, *advisories, *(check for each in tables for check in each.checks)]
        return Tool(
            origin=tool_origin(agent, name, facts.span, facts.catalog),
            reading=reading,
            table=table,
            cases=tuple(cases),
            preconditions=preconditions,
            advisories=advisories,
            needs=tuple(sorted(set(_needs(checks, reading)))),
            vouches=_as_set(map(vouch_of, facts.vouches)),
            touches_nothing=facts.resource == (),
        )

    def of_other_proposals(self) -> dict[Occasion, Checks]:
        def on(occasion: Occasion) -> Checks:
            return self.applied(check for each in self._features for check in each.checks_on(occasion, self._agent))

        return {occasion: on(occasion) for occasion in get_args(Occasion)}

    def applied(self, checks: Iterable[Check]) -> Checks:
        return tuple(monitored(check, self._agent) for check in checks)

    def _table(self, call: Call) -> Table:
        checks = self.applied(check for feature in self._features for check in feature.checks(call))
        return Table(call.profile, checks, tuple(tally for each in self._features for tally in each.counts(call)))


def _needs(checks: Iterable[Check], reading: Reading) -> Iterator[Need]:
    """A limit and a lifetime ceiling need nothing here, since they raise their findings without their counts."""
    # A gateway that sends no labels would store none either.
    if reading.reads or reading.writes:
        yield "labels"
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
