"""Which sets of properties a session can come to hold, and by which calls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from apc.analysis.graph.moves import Kind, Move, kinds_of, merged
from apc.analysis.sessions.setting import under_widest_intent
from apc.analysis.subject import Subject
from apc.errors import InvalidInput, OutOfReach
from apc.language.canonical import Json
from apc.language.text import with_suggestion
from apc.language.vocabulary import DENY, PROPERTIES, RANKS

State = tuple[str, ...]


@dataclass(frozen=True)
class Transition:
    source: State
    target: State
    effect: str
    moves: Sequence[Move]


@dataclass(frozen=True)
class Session:
    agent: str
    states: Sequence[State]
    # A call that adds no property is here only if the Rule of Two objects to it.
    transitions: Sequence[Transition]
    always_denied: Sequence[Move]


@dataclass(frozen=True)
class Agent:
    name: str
    entry: bool
    roles: Sequence[str]
    may_call: Sequence[str]
    monitors: bool


@dataclass(frozen=True)
class Graph:
    layers: Sequence[str]
    agents: Sequence[Agent]
    sessions: Sequence[Session]

    def to_json(self) -> Json:
        return asdict(self)


def build(subject: Subject, only: str | None = None) -> Graph:
    """With `only`: that agent's sessions, or if it is no entry agent, those that it can be part of."""
    manifests = subject.manifests
    if only is not None and only not in manifests.agents:
        raise InvalidInput(with_suggestion(f"no manifest defines the agent `{only}`", only, manifests.agents))
    roots = list(manifests.agents.values())
    if only is not None and manifests.agents[only].entry:
        roots = [manifests.agents[only]]
    elif only is not None:
        roots = [root for root in roots if any(agent.name == only for agent in manifests.reach[root.name])]
    shown = {agent.name: agent for root in roots for agent in manifests.reach[root.name]}
    agents = [
        Agent(
            str(name),
            agent.entry,
            sorted(map(str, set(agent.roles))),
            list(map(str, manifests.callees(agent))),
            agent.enforcement == "monitor",
        )
        for name, agent in sorted(shown.items())
    ]
    sessions = [_session(subject, str(root.name)) for root in roots if root.entry]
    return Graph(list(map(str, manifests.layers)), agents, sessions)


def _session(subject: Subject, root: str) -> Session:
    try:
        kinds = list(kinds_of(under_widest_intent(subject, root)))
    except OutOfReach as error:
        raise InvalidInput(f"the sessions of {root} cannot be drawn: {error}") from None
    usable = [kind for kind in kinds if not kind.is_always_denied]
    states: list[State] = [()]
    transitions = []
    for source in states:
        for (target, effect), moves in sorted(_moves_from(source, usable).items()):
            transitions.append(Transition(source, target, effect, merged(moves)))
            if effect != DENY and target not in states:
                states.append(target)
    labels = {kind.label for kind in usable}
    denied = [(kind.label, kind.caller) for kind in kinds if kind.label not in labels]
    return Session(root, sorted(states, key=len), transitions, merged(denied))


def _moves_from(source: State, kinds: Sequence[Kind]) -> dict[tuple[State, str], list[tuple[Move, str]]]:
    """Of calls that are drawn alike, the model would choose the one that fares best."""
    held, alike = frozenset(source), defaultdict(list)
    for kind in kinds:
        target = tuple(name for name in PROPERTIES if name in held | kind.shared_properties)
        alike[kind.label, kind.caller, target].append(kind)
    found = defaultdict[tuple[tuple[str, ...], str], list[tuple[Move, str]]](list)
    for (label, caller, target), own in alike.items():
        least_exempt = [
            kind for kind in own if not any(other.call.exempt_from < kind.call.exempt_from for other in own)
        ]
        usual, best = (
            max((k.ruling(held) for k in some), key=lambda ruling: RANKS[ruling.effect]) for some in (least_exempt, own)
        )
        for ruling, exempt in [(best, None)] if usual.effect == best.effect else [(usual, False), (best, True)]:
            objects = ruling.effect == DENY or any(code == "rule_of_two" for _, code in ruling.questions)
            if target != source or objects:
                found[target, ruling.effect].append((replace(label, exempt=exempt), caller))
    return found
