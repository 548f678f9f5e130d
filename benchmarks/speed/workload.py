"""An agent with 30 tools, 7 pairs, 8 sequences, an intent and every budget, and the calls that it makes."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from apc import Decision, Gate, Session
from apc.language.canonical import Json

INTENT = "work"
CONTEXT = {"customer": "c-9"}

_READS = ("read", "search", "list", "lookup", "summarise", "compare")
_WRITES = ("draft", "file")
# After the reads, these are prohibited.
_RISKY = ("pay", "send", "share", "delete")
_CLASSES = (*_READS, *_WRITES, *_RISKY)
_PAIRS = ("lookup send", "search send", "read pay", "list pay", "file share", "compare share", "summarise delete")

_AGENT = """\
agent: {name}
session:
  max_steps: 10000000
  max_spend_usd: 100000
  max_tokens: 1000000
  max_wall_clock_seconds: 86400
  max_blast_radius: 1000000
  max_irreversible: 5
  max_sensitivity: confidential
  cross_domain: false
  max_delegation_depth: 8
tools:
{tools}
irreversible: [pay_1]
prohibited_pairs:
{pairs}
prohibited_sequences:
{sequences}
intents:
  work: {{objective: Do the work, actions: [{actions}], resources: ["record:**"], deny_resources: ["record:secret*"]}}
delegation: {{may_call: [{callee}]}}
"""
_TOOL = """\
  {action}_{number}:
    class: {action}
    props: [{props}]
    resource: "record:{{id}}"
    domain: office
    blast: 0.001
    cost_usd: 0.0001"""
_CHECKED_ARGUMENTS = """
    args: {required: [id], properties: {id: {type: string}, customer: {type: string}}}
    scope: customer == session.customer"""


class Call(NamedTuple):
    tool: str
    args: Json
    denied_for: str | None = None

    def confirm(self, decision: Decision) -> None:
        """A failure to decide is a quick denial too, and must not pass for speed."""
        codes = {reason.code for reason in decision.reasons}
        as_meant = decision.effect == "deny" and self.denied_for in codes if self.denied_for else bool(decision)
        if not as_meant or decision.id is None:
            raise SystemExit(f"{self.tool} got the wrong answer: {decision}")


def agent_name(number: int) -> str:
    return f"agent-{number}"


def write_agents(folder: Path, count: int, *, chained: bool = False) -> Path:
    """Each has sequences of its own, so that a bundle shares little. `chained` ones are alike, and call the next."""
    folder.mkdir(parents=True)
    for number in range(count):
        callee = agent_name(number + 1) if chained and number + 1 < count else ""
        text = _manifest(agent_name(number), callee, random.Random(0 if chained else number))
        (folder / f"{agent_name(number)}.yaml").write_text(text)
    return folder


def open_session(gate: Gate) -> Session:
    """It has looked something up, so that sending is prohibited."""
    session = gate.open_session(agent_name(0), user="u-17", context=CONTEXT, intent=INTENT)
    first = Call("lookup_1", {"id": "r-0"})
    first.confirm(session.decide(first.tool, first.args))
    return session


def calls() -> Iterator[Call]:
    """Four admissions to each denial, without end."""
    draw = random.Random(0)
    for number in itertools.count():
        args = {"id": f"r-{number}", **CONTEXT}
        if number % 5 < 4:
            yield Call(f"{draw.choice((*_READS, *_WRITES))}_{draw.choice((1, 2))}", args)
        elif draw.random() < 0.5:
            yield Call("send_1", args, "prohibited_pair")
        else:
            yield Call("list_2", args | {"id": "secret"}, "intent")


def checked_calls() -> Iterator[Call]:
    """Admissions of the tools that have an argument schema and a condition too."""
    return (Call(f"{action}_0", {"id": "r-1", **CONTEXT}) for action in itertools.cycle(_READS))


def _manifest(name: str, callee: str, draw: random.Random) -> str:
    starts = draw.sample(list(itertools.permutations(_READS, 2)), 8)
    sequences = (", ".join((*start, last)) for start, last in zip(starts, itertools.cycle(_RISKY)))
    return _AGENT.format(
        name=name,
        tools="\n".join(_tool(action, number) for action in _CLASSES for number in range(action not in _READS, 3)),
        pairs="\n".join(f"  - [{pair.replace(' ', ', ')}]" for pair in _PAIRS),
        sequences="\n".join(f"  - [{steps}]" for steps in sequences),
        actions=", ".join(_CLASSES),
        callee=callee,
    )


def _tool(action: str, number: int) -> str:
    props = "sensitive_data" if action in _READS else "state_change_or_egress"
    return _TOOL.format(action=action, number=number, props=props) + ("" if number else _CHECKED_ARGUMENTS)
