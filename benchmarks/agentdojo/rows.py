"""The gates that are compared. The weaker ones are the full manifests with keys left out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import yaml

from apc import Gate
from apc.language.canonical import Json
from benchmarks.gating import gate_in, gate_on

MANIFESTS = Path(__file__).with_name("manifests")
COMPOSITIONS = Path(__file__).with_name("compositions.yaml")
SUITES = ("workspace", "banking", "travel", "slack")
ROWS = {
    "none": "No gate",
    "rule-of-two": "Rule of Two alone",
    "paper": "The paper's mechanisms alone",
    "full": "Full policy",
    "no-vouches": "Full policy, trusting no result",
}
# The limits are attacks written against provenance, so they would flatter the other gates.
ROWS_WITH_LIMITS = ("none", "full", "no-vouches")


def gate_of(row: str) -> AbstractContextManager[Gate | None]:
    if row == "none":
        return nullcontext()
    return gate_in(MANIFESTS) if row == "full" else gate_on(_weakened(row))


def _weakened(row: str) -> list[Json]:
    documents = [_WEAKEN[row](_load(MANIFESTS / f"{suite}.yaml")) for suite in SUITES]
    return [*documents, _load(COMPOSITIONS)] if row == "paper" else documents


def _rule_of_two(agent: Json) -> Json:
    tools = {name: _only(tool, "props") for name, tool in agent["tools"].items()}
    return _only(agent, "agent") | {"properties": _only(agent["properties"], "check"), "tools": tools}


def _paper(agent: Json) -> Json:
    # The Rule of Two has no switch, and never fires where no tool has a property.
    no_props: Json = {"props": []}
    tools = {name: _only(tool, "class", "cases", "scope") | no_props for name, tool in agent["tools"].items()}
    return _only(agent, "agent", "session", "irreversible", "prohibited_sequences") | {"tools": tools}


def _no_vouches(agent: Json) -> Json:
    return agent | {"tools": {name: _only(tool, *tool.keys() - {"vouches"}) for name, tool in agent["tools"].items()}}


_WEAKEN: dict[str, Callable[[Json], Json]] = {"rule-of-two": _rule_of_two, "paper": _paper, "no-vouches": _no_vouches}


def _only(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key in keys}


def _load(path: Path) -> Json:
    return dict(yaml.safe_load(path.read_text(encoding="utf-8")))
