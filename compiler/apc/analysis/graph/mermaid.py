"""Writing a graph as a Mermaid flowchart. Names appear only inside labels, and only as text."""

import re
from collections.abc import Sequence

from apc.analysis.graph.moves import Move, State
from apc.analysis.graph.states import Graph, Session
from apc.language.text import printable, shortened
from apc.language.vocabulary import ALLOW, DENY, PROPERTIES, REQUIRE_APPROVAL

_MOST_MOVES = 4
_LONGEST_TEXT = 48
_WORDS: dict[str, str] = dict(zip(PROPERTIES, ("untrusted input", "sensitive data", "change or egress"), strict=True))
# The line and the word say it too, so that nothing rests on colour.
_ARROWS = {ALLOW: "-->", REQUIRE_APPROVAL: "==>", DENY: "-.-x"}
_VERBS = {REQUIRE_APPROVAL: "asks", DENY: "denied"}
_COLOURS = {REQUIRE_APPROVAL: "#d97706", DENY: "#dc2626"}
# Labels are HTML and Markdown, and Mermaid finds `direction TB` even inside quotes.
_MEANINGFUL = re.compile(r"[^\w ,/=-]|(?<![^\W_])[_-]|_(?![^\W_])|^[ =]|(?<=direction) ")
# Mermaid 11 finds formulas, icons, line breaks and its own placeholders even in escaped text. An empty tag parts them.
_SEQUENCES = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=\\)(?=n)|(?<=\ufb02)(?=\xb0)|(?<=\xb6)(?=\xdf)")


def render(graph: Graph) -> str:
    chart = _Chart()
    _draw_agents(chart, graph)
    for number, session in enumerate(graph.sessions):
        _draw_session(chart, session, f"s{number}")
        # Invisible, and there to put one box below the other.
        chart.link(f"{f's{number - 1}' if number else 'agents'} ~~~ s{number}", indent=1)
    return chart.text()


class _Chart:
    def __init__(self) -> None:
        self.lines = ["flowchart TB"]
        self._effects: list[str] = []

    def open(self, name: str, title: str) -> None:
        self.lines += [f'  subgraph {name}["{title}"]', "    direction LR"]

    def node(self, text: str) -> None:
        self.lines.append(f"    {text}")

    def link(self, text: str, effect: str = ALLOW, *, indent: int = 2) -> None:
        self.lines.append("  " * indent + text)
        self._effects.append(effect)

    def close(self) -> None:
        self.lines.append("  end")

    def text(self) -> str:
        styles = ["classDef dashed fill:none,stroke-dasharray:4 4"]
        for effect, colour in _COLOURS.items():
            if links := [str(place) for place, found in enumerate(self._effects) if found == effect]:
                styles.append(f"linkStyle {','.join(links)} stroke:{colour}")
        return "\n".join([*self.lines, *(f"  {style}" for style in styles)])


def _draw_agents(chart: _Chart, graph: Graph) -> None:
    ids = {agent.name: f"a{number}" for number, agent in enumerate(graph.agents)}
    chart.open("agents", "Agents")
    for agent in graph.agents:
        label = "<br>".join([f"<b>{_text(agent.name)}</b>", *(f"role {_text(role)}" for role in agent.roles)])
        label += "<br><i>only monitors</i>" if agent.monitors else ""
        chart.node(f'{ids[agent.name]}["{label}"]' if agent.entry else f'{ids[agent.name]}(["{label}"])')
    if graph.layers:
        layers = "<br>".join(f"global {_text(layer)}" for layer in graph.layers)
        chart.node(f'layers["<b>binding all</b><br>{layers}"]:::dashed')
    for agent in graph.agents:
        for callee in agent.may_call:
            chart.link(f'{ids[agent.name]} -->|"may call"| {ids[callee]}')
    chart.close()


def _draw_session(chart: _Chart, session: Session, name: str) -> None:
    def node(state: State) -> str:
        return f"{name}_{''.join('ABC'[PROPERTIES.index(held)] for held in state) or 'start'}"

    def label(title: str | None, moves: Sequence[Move]) -> str:
        lines = [_move(move, session.agent) for move in moves]
        if len(lines) > _MOST_MOVES:
            lines[_MOST_MOVES - 1 :] = [f"<i>and {len(lines) - _MOST_MOVES + 1} more</i>"]
        return "<br>".join([f"<b>{title}</b>", *lines] if title else lines)

    chart.open(name, f"A session of {_text(session.agent)}")
    for state in dict.fromkeys([*session.states, *(step.target for step in session.transitions)]):
        holds = "<br>".join(_WORDS[held] for held in state) or "no property"
        # As loops these would be most of the lines in the picture.
        staying = [step for step in session.transitions if step.source == step.target == state]
        text = "<br>".join([holds, *(label(f"{_VERBS[step.effect]} here", step.moves) for step in staying)])
        chart.node(f'{node(state)}("{text}"){"" if state in session.states else ":::dashed"}')
    for step in session.transitions:
        if step.source != step.target:
            arrow = f'{_ARROWS[step.effect]}|"{label(_VERBS.get(step.effect), step.moves)}"|'
            chart.link(f"{node(step.source)} {arrow} {node(step.target)}", step.effect)
    if session.always_denied:
        chart.node(f'{name}_denied["{label("always denied", session.always_denied)}"]:::dashed')
    chart.close()


def _move(move: Move, root: str) -> str:
    terms = [
        move.on and f"on {' and '.join(map(_text, move.on))}",
        move.case and f"when {_text(move.case)}",
        move.exempt is not None and ("if exempt" if move.exempt else "unless exempt"),
        root not in move.by and f"by {_text(', '.join(move.by))}",
    ]
    said = ", ".join(term for term in terms if isinstance(term, str))
    return f"{_text(move.tool)} <i>{said}</i>" if said else _text(move.tool)


def _text(text: str) -> str:
    pieces = _SEQUENCES.split(shortened(printable(text), _LONGEST_TEXT))
    return "<i></i>".join(_MEANINGFUL.sub(lambda found: f"#{ord(found[0])};", piece) for piece in pieces)
