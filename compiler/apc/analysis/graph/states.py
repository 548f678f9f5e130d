"""Which sets of properties a session can come to hold, and by which calls."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from apc.analysis.graph.moves import Kind, Kinds, Move, State, merged
from apc.analysis.limits import Limits
from apc.analysis.solver.variables import Variables
from apc.analysis.subject import Subject
from apc.analysis.system.chain import Chain
from apc.analysis.system.system import System
from apc.analysis.verify.reach import MOST_CHAINS, paths_of
from apc.errors import InvalidInput, OutOfReach
from apc.language.canonical import Json
from apc.language.text import with_suggestion
from apc.language.vocabulary import DENY, RANKS
from apc.lowering.features.delegation import DEEPEST_HOP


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
    states: list[State] = [()]
    transitions, labels = [], set[Move]()
    try:
        kinds = Kinds(System([subject.program], root, deepest=_deepest(subject, root)), Limits(10**9, 3600))
        for source in states:
            usable = list(kinds.usable(source))
            labels.update(kind.label for kind in usable)
            for (target, effect), moves in sorted(_moves_from(source, usable).items()):
                transitions.append(Transition(source, target, effect, merged(moves)))
                states += [target] if effect != DENY and target not in states else []
        denied = [(label, caller) for label, caller in kinds.denied() if label not in labels]
    except OutOfReach as error:
        raise InvalidInput(f"the sessions of {root} cannot be drawn: {error}") from None
    return Session(root, sorted(states, key=len), transitions, merged(denied))


def _deepest(subject: Subject, root: str) -> int:
    """Of very many chains, those that are longer than it takes to reach every agent are left out."""
    chain = Chain(Variables(), [subject.program], root, DEEPEST_HOP)
    if len(list(itertools.islice(paths_of(chain, [root]), MOST_CHAINS + 1))) <= MOST_CHAINS:
        return DEEPEST_HOP
    return max(next(hop for hop in chain.hops if name in chain.agents[hop].options) for name in chain.names)


def _moves_from(source: State, kinds: Sequence[Kind]) -> dict[tuple[State, str], list[tuple[Move, str]]]:
    """Of calls that are drawn alike, the model would choose the one that fares best."""
    alike = defaultdict[tuple[Move, str, State], list[Kind]](list)
    for kind in kinds:
        alike[kind.label, kind.caller, kind.target].append(kind)
    found = defaultdict[tuple[State, str], list[tuple[Move, str]]](list)
    for (label, caller, target), own in alike.items():
        least_exempt = [kind for kind in own if not any(other.exempt_from < kind.exempt_from for other in own)]
        usual, best = (
            max(some, key=lambda kind: (RANKS[kind.effect], not kind.is_objected_to)) for some in (least_exempt, own)
        )
        for kind, exempt in [(best, None)] if usual.effect == best.effect else [(usual, False), (best, True)]:
            if target != source or kind.is_objected_to:
                found[target, kind.effect].append((replace(label, exempt=exempt), caller))
    return found
