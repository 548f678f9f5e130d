"""A program as the bundle's data.json, with equal parts kept once.

OPA needs some hundred bytes for each object, and tools and agents that share a policy would repeat most of theirs.
"""

import hashlib
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec.structs import astuple, replace

from apc.errors import InvalidInput
from apc.ir.checks import Alternative, Check, ConditionText, Finding
from apc.ir.node import Node, doc, encode, to_json
from apc.ir.program import Agent, Case, Checks, Intent, Policy, Program, Table, Tool
from apc.ir.readings import Reading
from apc.ir.registers import Step
from apc.ir.updates import Advances, Profile, Risk
from apc.language.canonical import Json
from apc.language.vocabulary import IntentMode


class Row(Check, frozen=True, kw_only=True):
    """A check. Its findings are without these two fields, so that policies which say the same can share them."""

    policy: str | None = None
    source: str | None = None


# Wherever one of these stands, data.json has its key in the field of `Data` that is named here.
SHARED: Mapping[type, str] = {
    Advances: "advances",
    Check: "checks",
    Finding: "findings",
    Profile: "profiles",
    Reading: "readings",
    Risk: "risks",
    Table: "tables",
}


class Data(Node, frozen=True):
    """Money, blast, time and fractions are whole millionths."""

    revision: str
    agents: Mapping[str, Agent]
    callees: Annotated[Mapping[str, tuple[str, ...]], doc("The agents that each agent may start.")]
    policies: Mapping[str, Policy]
    sequences: Mapping[str, tuple[Step, ...]]
    inline_intents: Mapping[IntentMode, Checks]
    conditions: Annotated[Mapping[str, ConditionText], doc("By the name of a rule in data.apc.conditions.")]
    texts: Annotated[Mapping[str, Any], doc("The constants of conditions, and texts that are not short, plain ASCII.")]


def data_of(program: Program, texts: Mapping[str, Any]) -> Json:
    """The revision is left empty."""
    data = Data(
        revision="",
        agents=program.agents,
        callees=program.callees,
        policies=program.policies,
        sequences=program.sequences,
        inline_intents=program.inline_intents,
        conditions={name: condition.text for name, condition in program.conditions.items()},
        texts={},
    )
    packer = _Packer()
    return dict(to_json(packer.packed(data)) | to_json(packer.tables) | {"texts": dict(texts)})


class _Packer:
    def __init__(self) -> None:
        self.tables: dict[str, dict[str, object]] = {name: {} for name in SHARED.values()}
        self._keys: dict[bytes, str] = {}

    def packed(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.packed, value))
        if isinstance(value, dict):
            return {key: self.packed(item) for key, item in value.items()} or value
        if type(value) in SHARED:
            return self._key_of(value)
        return self._with_keys(value) if isinstance(value, Data | Agent | Intent | Tool | Case) else value

    def _with_keys(self, value: Node) -> Node:
        return type(value)(*map(self.packed, astuple(value)))

    def _key_of(self, value: Node) -> str:
        text = encode(value)
        if text not in self._keys:
            table, key = self.tables[SHARED[type(value)]], hashlib.sha256(text).hexdigest()[:12]
            # So that a table can be read without looking each row up.
            key = f"{value.finding.code}:{key}" if isinstance(value, Check) else key
            if key in table:
                raise InvalidInput(f"two different entries have the hash {key}; move one of them by a line")
            entry = self._row(value) if isinstance(value, Check) else value
            table[key], self._keys[text] = self._with_keys(value) if isinstance(value, Table) else entry, key
        return self._keys[text]

    def _row(self, check: Check) -> Row:
        def shared(finding: Finding) -> Any:
            return self._key_of(replace(finding, policy=None, source=None))

        alternatives = tuple(Alternative(each.when, shared(each.finding)) for each in check.alternatives)
        policy, source = check.finding.policy, check.finding.source
        row = Row(*astuple(check), policy=policy, source=source)
        return replace(row, finding=shared(check.finding), alternatives=alternatives)
