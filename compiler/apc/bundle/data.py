"""A program as the bundle's data.json, with equal parts kept once.

OPA needs some hundred bytes for each object, and tools and agents that share a policy would repeat most of theirs.
"""

import hashlib
from collections.abc import Mapping
from typing import Annotated

import msgspec

from apc.errors import InvalidInput
from apc.ir.checks import Check, ConditionText
from apc.ir.node import Node, doc, encode, to_json
from apc.ir.program import Agent, Case, Checks, Intent, Policy, Program, Table, Tool
from apc.ir.readings import Reading
from apc.ir.registers import Step
from apc.ir.updates import Advances, Profile, Risk
from apc.language.canonical import Json
from apc.language.vocabulary import IntentMode

# Wherever one of these stands, data.json has its key in the field of `Data` that is named here.
SHARED: Mapping[type, str] = {
    Advances: "advances",
    Check: "checks",
    Profile: "profiles",
    Reading: "readings",
    Risk: "risks",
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
    texts: Annotated[Mapping[str, str], doc("Literals of conditions that are not short, plain ASCII.")]


def data_of(program: Program, texts: Mapping[str, str]) -> Json:
    """The revision is left empty."""
    data = Data(
        revision="",
        agents=program.agents,
        callees=program.callees,
        policies=program.policies,
        sequences=program.sequences,
        inline_intents=program.inline_intents,
        conditions={name: condition.text for name, condition in program.conditions.items()},
        texts=texts,
    )
    packer = _Packer()
    return dict(to_json(packer.packed(data))) | packer.tables


class _Packer:
    def __init__(self) -> None:
        self.tables: dict[str, dict[str, object]] = {name: {} for name in SHARED.values()}
        self._keys: dict[bytes, str] = {}

    def packed(self, value: object) -> object:
        if type(value) in SHARED:
            return self._key_of(value)
        if isinstance(value, tuple):
            return tuple(map(self.packed, value))
        if isinstance(value, dict):
            return {key: self.packed(item) for key, item in value.items()} or value
        if isinstance(value, Data | Agent | Intent | Tool | Case | Table):
            return type(value)(*map(self.packed, msgspec.structs.astuple(value)))  # type: ignore[arg-type]
        return value

    def _key_of(self, value: object) -> str:
        text = encode(value)
        if text not in self._keys:
            table, key = self.tables[SHARED[type(value)]], hashlib.sha256(text).hexdigest()[:16]
            # So that a table can be read without looking each row up.
            key = f"{value.finding.code}:{key}" if isinstance(value, Check) else key
            if key in table:
                raise InvalidInput(f"two different entries have the hash {key}; move one of them by a line")
            table[key], self._keys[text] = msgspec.json.decode(text), key
        return self._keys[text]
