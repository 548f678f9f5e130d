"""Sessions as plain values. Each move is a question to data.apc.decision, which is a pure function."""

import json
from functools import cache
from typing import NamedTuple

import msgspec

from apc.ir.node import to_json
from apc.ir.readings import Reading
from apc.sidecar.extract.arguments import ToolReader
from apc.sidecar.host_input import read_intent
from tests.properties.brute.surroundings import Surroundings
from tests.properties.brute.teams import found_under
from tests.properties.brute.vocabulary import REVIEWERS
from tests.properties.model.findings import ALLOW, ASK
from tests.properties.model.policies import Manifests

MILLION = 10**6
NOW = 1_800_000_000 * MILLION
_USER = {"user": "someone"}
_NO_REQUEST = {"status": "none", "approved_at": 0, "shown": [], "reviewers": [], "admits_at": 0, "tool_rejected": False}


class Hop(NamedTuple):
    blast_ceiling: int
    status: str = "active"
    age: int = 0
    steps: int = 0
    spend: int = 0
    tokens: int = 0
    properties: tuple = ()


class Session(NamedTuple):
    """`hops` has the newest principal of each chain, as sorted pairs of the agents' names and a Hop."""

    history: str
    hops: tuple
    surroundings: Surroundings = Surroundings()

    @property
    def chains(self):
        return [chain for chain, _ in self.hops]

    def along(self, chain):
        hops = dict(self.hops)
        return tuple(hops[chain[:depth]] for depth in range(1, len(chain) + 1))

    def with_hops(self, chain, hops):
        changed = {chain[:depth]: hop for depth, hop in enumerate(hops, 1)}
        return self._replace(hops=tuple(sorted((dict(self.hops) | changed).items())))


class Reader(ToolReader):
    def __init__(self, readings):
        super().__init__(msgspec.convert(readings, list[Reading]))
        self.has_schema = "args" in readings[-1]
        self.without_schema = ToolReader([msgspec.convert({"templates": readings[-1].get("templates", ())}, Reading)])


class Policy:
    """One version of one team, as a real OPA has loaded it."""

    def __init__(self, engine, documents):
        self.engine = engine
        self.documents = documents
        self.manifests = Manifests(documents)
        self.readers = cache(self._readers)

    def _readers(self, chain):
        agents = self.engine.query("description", {"chain": [{"agent": agent} for agent in chain]})["agents"]
        shared = [tool for tool in agents[-1] if all(tool in tools for tools in agents)]
        return {tool: Reader([tools[tool] for tools in agents]) for tool in shared}

    def readers_of(self, tool):
        """One reader, or none if no agent lists the tool."""
        agents = [document["agent"] for document in self.documents if "agent" in document]
        return [self.readers((agent,))[tool] for agent in agents if tool in self.readers((agent,))][:1]


class Rules:
    """The moves of the sessions that one opening starts. `start` is None if it is denied."""

    def __init__(self, policy, agent, context, intent):
        self.policy = policy
        self.questions = 0
        self._terms = {"intent": read_intent(intent), "halted": False, "context": context, "now": NOW, **_USER}
        self._decide = cache(self._decide)
        self._most = cache(self._most)
        self.read = cache(self._read)
        self.start = None
        opening = {"action": "open", "agent": agent, "intent": self._terms["intent"], "halted": False, **_USER}
        answer = policy.engine.query("decision", opening)
        if answer["effect"] == ALLOW:
            self._terms["digest"] = answer["digest"]
            root = ((agent,), Hop(answer["principal"]["blast_ceiling"]))
            self.start = Session(self._history(answer), (root,))

    def call(self, session, chain, letter, approval=None):
        found = session.surroundings.look_up(self.read(chain, letter))
        proposal = letter._replace(result="null"), found
        return self._decide(session.history, chain, session.along(chain), proposal, json.dumps(approval or {}))

    def approved(self, session, chain, letter):
        """The answer once everyone has approved, where the call asks."""
        answer = self.call(session, chain, letter)
        if answer["effect"] != ASK:
            return answer
        reviewers = [{"name": name, "is_user": False} for name in REVIEWERS]
        approval = {"status": "approved", "approved_at": NOW, "shown": answer["approval"]["shown"]}
        return self.call(session, chain, letter, approval | {"reviewers": reviewers})

    def unreviewed(self, session, chain, letter):
        """The answer once any countdown is over, and the session by then.

        A model can start all its countdowns as soon as its principal starts, so they run side by side.
        """
        answer = self.call(session, chain, letter)
        if answer["effect"] != ASK or not answer["approval"]["admits_at"]:
            return answer, session
        request = answer["approval"]
        session = self.wait(session, max(0, request["admits_at"] - NOW - session.along(chain)[-1].age))
        return self.call(
            session, chain, letter, {"status": "pending", "admits_at": NOW, "shown": request["shown"]}
        ), session

    def delegate(self, session, chain, agent):
        return self._decide(session.history, chain, session.along(chain), agent, None)

    def after(self, session, chain, answer, started=None, letter=None):
        hops = list(session.along(chain))
        for index in answer.get("suspend", ()):
            hops[index] = hops[index]._replace(status="suspended")
        if answer["effect"] != ALLOW:
            return session.with_hops(chain, hops)
        hops = [hop._replace(**usage) for hop, usage in zip(hops, answer["next"]["usage"], strict=True)]
        surroundings = session.surroundings
        if letter:
            surroundings = surroundings.after(self.read(chain, letter), answer, letter.result)
        if (confined := answer["next"].get("confined")) is not None:
            hops[confined] = hops[confined]._replace(properties=("untrusted_input",))
        if started:
            chain, hops = (*chain, started), [*hops, Hop(answer["principal"]["blast_ceiling"])]
        others = tuple(item for item in session.hops if not started or item[0][: len(chain)] != chain)
        return self._bounded(Session(self._history(answer), others, surroundings).with_hops(chain, hops))

    def wait(self, session, microseconds):
        hops = tuple((chain, hop._replace(age=hop.age + microseconds)) for chain, hop in session.hops)
        return self._bounded(session._replace(hops=hops))

    def charge(self, session, chain, meter, amount):
        hops = [hop._replace(**{meter: getattr(hop, meter) + amount}) for hop in session.along(chain)]
        return self._bounded(session.with_hops(chain, hops))

    def _bounded(self, session):
        """Counters stop just above the highest ceiling, so that sessions which cannot be told apart are equal."""

        def bounded(agent, hop):
            return hop._replace(
                steps=min(hop.steps, self._most("max_steps", 1, agent)),
                spend=min(hop.spend, self._most("max_spend_usd", MILLION, agent)),
                tokens=min(hop.tokens, self._most("max_tokens", 1, agent)),
                age=min(hop.age, 200 * MILLION if self._most("max_wall_clock_seconds", MILLION) else 0),
            )

        return session._replace(hops=tuple((chain, bounded(chain[-1], hop)) for chain, hop in session.hops))

    def _history(self, answer):
        state = dict(answer["next"]["state"])
        state["blast"] = min(state["blast"], self._most("max_blast_radius", MILLION))
        state["irreversible"] = min(state["irreversible"], self._most("max_irreversible", 1))
        if not self._most("prohibited_pairs"):
            state["classes"] = []
        if not self._most("cross_domain"):
            state["domains"] = []
        return json.dumps(state, sort_keys=True)

    def _most(self, key, unit=None, agent=None):
        """Just above the highest value of this key, or 0 if it is nowhere."""
        stated = found_under(key, self.policy.manifests.at_hop(agent) if agent else self.policy.documents)
        return max((round(value * unit) + 1 if unit else 1 for value in stated), default=0)

    def _read(self, chain, letter):
        return letter.read(self.policy.readers(chain).get(letter.tool), self._terms["context"])

    def _decide(self, history, chain, hops, subject, approval):
        self.questions += 1
        question = self._terms | {"state": json.loads(history), "chain": list(map(_hop_input, chain, hops))}
        if approval is None:
            question |= {"action": "delegate", "agent": subject}
        else:
            letter, found = subject
            call = to_json(self.read(chain, letter).to_input()) | json.loads(found)
            question |= {"action": "call", "call": call, "approval": _NO_REQUEST | json.loads(approval), "grants": []}
        answer = self.policy.engine.query("decision", question)
        assert not {"invalid_input", "policy_changed"} & {reason["code"] for reason in answer["reasons"]}, question
        return answer


def _hop_input(agent, hop):
    fields = hop._asdict()
    return {"agent": agent, "started_at": NOW - fields.pop("age"), **fields}
