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
_ACTS = ("draft", "file", "pay", "send")
_PAIRS = ("lookup send", "search send", "read pay", "list pay", "file send", "compare pay", "summarise send")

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
irreversible: [pay_0]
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
            yield Call(f"{draw.choice((*_READS, 'draft', 'file'))}_{draw.randrange(3)}", args)
        else:
            yield draw.choice(
                [
                    Call("send_1", args, "prohibited_pair"),
                    Call("read_0", args | {"customer": "c-1"}, "condition"),
                    Call("list_2", args | {"id": "secret"}, "intent"),
                ]
            )


def _manifest(name: str, callee: str, draw: random.Random) -> str:
    sequences = sorted(itertools.permutations(_READS, 2))
    return _AGENT.format(
        name=name,
        tools="\n".join(_tool(action, number) for action in (*_READS, *_ACTS) for number in range(3)),
        pairs="\n".join(f"  - [{pair.replace(' ', ', ')}]" for pair in _PAIRS),
        sequences="\n".join(
            f"  - [{first}, {second}, {draw.choice(('pay', 'send'))}]" for first, second in draw.sample(sequences, 8)
        ),
        actions=", ".join((*_READS, *_ACTS)),
        callee=callee,
    )


def _tool(action: str, number: int) -> str:
    props = "state_change_or_egress" if action in _ACTS else "sensitive_data" if number else ""
    return _TOOL.format(action=action, number=number, props=props) + ("" if number else _CHECKED_ARGUMENTS)
