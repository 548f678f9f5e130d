"""Looking up one tool in a program, as it applies to one chain of agents."""

import re
from collections.abc import Sequence
from typing import Self

from apc.ir.atoms import DefinitionIs, HostsMatch, StyleFits
from apc.ir.checks import Check
from apc.ir.program import Program, Table, Tool
from apc.ir.readings import Paths
from apc.language.canonical import canonical_json
from apc.language.vocabulary import CONTENT_KINDS

_MASK = re.compile(rf"\[(?:{'|'.join(CONTENT_KINDS)}|pattern|hidden|not kept, [^\]]*)\]")


class ToolInChain:
    def __init__(self, program: Program, chain: Sequence[str], name: str) -> None:
        self.program, self.root, self.name = program, chain[0], name
        self.policies = [label for agent in chain for label in program.agents[agent].policies]
        listings = [program.agents[agent].tools[name] for agent in chain]
        self._tables = [table for listing in listings for table in tables_of(listing)]
        self.advisories = [check for listing in listings for check in listing.advisories]
        self.readings = [listing.reading for listing in listings]
        self.links = next((reading.links for reading in self.readings if reading.links), ())
        # The agents of a chain agree on a tool's facts, so the caller's listing speaks for all.
        self.listing, self.reading = listings[-1], listings[-1].reading
        self.profile = self.listing.table.profile
        self.case_conditions = [case.when for case in self.listing.cases]
        self.checks_values = bool(self.reading.trusted or self.links)

    @classmethod
    def find(cls, program: Program | None, chain: Sequence[str], name: str) -> Self | None:
        if program and all(agent in program.agents and name in program.agents[agent].tools for agent in chain):
            return cls(program, chain, name)
        return None

    def checks(self, action: str | None = None) -> list[Check]:
        """Those of every hop, on a call of this class or of any."""
        return [check for table in self._tables if action in (None, table.profile.action) for check in table.checks]

    @property
    def pin(self) -> str | None:
        tests = (check.test for check in self.listing.preconditions)
        return next((test.sha256 for test in tests if isinstance(test, DefinitionIs)), None)

    @property
    def measured_texts(self) -> Paths:
        """The arguments that `egress` or `style` must be able to read."""
        is_measured = any(isinstance(each.test, HostsMatch | StyleFits) for each in self.checks() + self.advisories)
        return self.reading.texts if is_measured else ()


def tables_of(tool: Tool) -> list[Table]:
    """One for each case, and last the one for no case."""
    return [*(case.table for case in tool.cases), tool.table]


def is_masked(stored: object, old: ToolInChain | None) -> bool:
    """Whether `content` has had a match replaced. A text that only looks so counts too, unless `old` rules that out."""
    may_mask = old is None or any(old.program.policies[label].content for label in old.policies)
    return may_mask and _MASK.search(canonical_json(stored)) is not None
