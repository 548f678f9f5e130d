"""An agent as people run one, under the guard-rail starter, and the calls that it makes."""

import itertools
import random
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from apc import Decision, Gate, Session
from apc.language.canonical import Json

INTENT = "work"
CONTEXT = {"customer": "c-9"}
REQUEST = "Go through the open records, and tell dana@partner.example where they stand."

_READS = ("read", "search", "list", "lookup", "summarise", "compare")
_WRITES = ("mail", "file")
# After the reads, these are prohibited.
_RISKY = ("pay", "export", "share", "archive")
_CLASSES = (*_READS, *_WRITES, *_RISKY)
_PAIRS = ("lookup export", "search export", "read pay", "list pay", "file share", "compare share", "summarise archive")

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
limits:
  - {{id: daily-mail, classes: [mail], max: 1000000, per: user, window_seconds: 86400}}
egress: {{allow: [corp.example, "*.corp.example"]}}
provenance:
  kinds:
    email: {{from_request: true, allow: ["*@corp.example"]}}
    url: {{allow: ["*.corp.example"]}}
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
    cost_usd: 0.0001
    args: {{required: [id], properties: {{id: {{type: string}}, customer: {{type: string}}{more_arguments}}}}}"""
_MAIL_ARGUMENTS = ", to: {type: string}, body: {type: string}"
_MAIL = """
    trusted_args: {to: email}
    text_args: [body]"""
_CONDITION = """
    scope: customer == session.customer"""
_BODY = (
    "Hello Dana, record {0} is settled, and nothing is left to do. The details are at https://docs.corp.example/{0}."
)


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
    (folder / "guard-rails.yaml").write_text(_starter())
    for number in range(count):
        callee = agent_name(number + 1) if chained and number + 1 < count else ""
        text = _manifest(agent_name(number), callee, random.Random(0 if chained else number))
        (folder / f"{agent_name(number)}.yaml").write_text(text)
    return folder


def open_session(gate: Gate, user: str = "u-17") -> Session:
    """It has looked something up, so that exporting is prohibited."""
    session = gate.open_session(agent_name(0), user=user, context=CONTEXT, intent=INTENT, request=REQUEST)
    first = Call("lookup_1", {"id": "r-0"})
    first.confirm(session.decide(first.tool, first.args))
    return session


def reads() -> Iterator[Call]:
    draw = random.Random(0)
    return (Call(f"{draw.choice(_READS)}_{draw.randrange(3)}", _arguments(number)) for number in itertools.count())


def sends() -> Iterator[Call]:
    """To the address in the request, with a link in the text."""
    for number in itertools.count():
        yield Call("mail_1", _arguments(number) | {"to": "dana@partner.example", "body": _BODY.format(number)})


def denials() -> Iterator[Call]:
    for number in itertools.count():
        yield Call("export_1", _arguments(number), "prohibited_pair")
        yield Call("list_2", _arguments(number) | {"id": "secret"}, "intent")


def calls() -> Iterator[Call]:
    """Three reads, a send and a denial, without end."""
    return itertools.chain.from_iterable(zip(*3 * [reads()], sends(), denials(), strict=True))


def _arguments(number: int) -> Json:
    return {"id": f"r-{number}", **CONTEXT}


def _starter() -> str:
    """As it ships, but for its two ceilings, which a session that is timed would pass."""
    text = files("apc.integrations.starters").joinpath("guard-rails/guard-rails.yaml").read_text()
    return text.replace("max_steps: 1000", "max_steps: 10000000").replace("max_denials: 25", "max_denials: 10000000")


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
    arguments, keys = (_MAIL_ARGUMENTS, _MAIL) if action == "mail" else ("", "" if number else _CONDITION)
    return _TOOL.format(action=action, number=number, props=props, more_arguments=arguments) + keys
