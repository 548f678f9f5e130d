"""A comparison for a terminal, and for a pull-request comment."""

import re
from collections.abc import Callable, Iterator

from apc.analysis.diff.comparison import (
    EQUIVALENT,
    INCOMPARABLE,
    NARROWER,
    UNKNOWN,
    WIDER,
    AgentChange,
    Comparison,
    verdict_of,
)
from apc.analysis.diff.notes import Note
from apc.analysis.diff.widenings import MOST_SHOWN, subject_of
from apc.analysis.witnesses.player import Witness
from apc.analysis.wording import session_lines
from apc.explain.text import Paint
from apc.language.text import printable, shortened

_ROLES = {EQUIVALENT: "allow", NARROWER: "allow", WIDER: "deny", INCOMPARABLE: "deny", UNKNOWN: "require_approval"}
_MEANINGS = {
    EQUIVALENT: "Both admit the same sessions.",
    NARROWER: "The new policy admits nothing that the old one stopped.",
    WIDER: "The new policy admits what the old one stopped.",
    INCOMPARABLE: "The new policy admits what the old one stopped, and stops what it admitted.",
    UNKNOWN: "The new policy could not be shown to be safe.",
}
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT = 60_000


def as_text(comparison: Comparison, paint: Paint) -> str:
    lines = []
    for change in comparison.agents:
        verdict = verdict_of(change)
        lines.append(f"{paint(f'{verdict:12}', _ROLES[verdict])}  {printable(change.agent)}")
        for heading, body in sections(change):
            lines += [f"    {printable(heading)}", *(f"        {printable(line)}" for line in body)]
    if comparison.notes:
        lines += ["", paint("For security review", "heading")]
        lines += [
            printable(f"  {n.where}: {n.kind} {_before_and_after(n, str)}  ({_place(n)})") for n in comparison.notes
        ]
    verdict = paint(comparison.verdict, _ROLES[comparison.verdict])
    return "\n".join([*lines, "", f"{verdict}: {_meaning(comparison)}"])


def as_markdown(comparison: Comparison) -> str:
    """Every piece of a manifest is in a code span or block, so none can add a link, a mention or a heading."""
    changed = [change for change in comparison.agents if verdict_of(change) != EQUIVALENT]
    blocks = [f"## Policy change: {comparison.verdict}", _meaning(comparison)]
    blocks += [f"- {_code(change.agent)}: **{verdict_of(change)}**" for change in changed]
    if unchanged := len(comparison.agents) - len(changed):
        blocks.append(f"{unchanged} of {len(comparison.agents)} agents mean the same as before.")
    if comparison.notes:
        blocks.append("### For security review")
        blocks += [
            f"- {_code(n.where)}: {n.kind} {_before_and_after(n, _code)} ({_code(_place(n))})" for n in comparison.notes
        ]
    for change in changed:
        blocks.append(f"### {_code(change.agent)}")
        blocks += [
            "\n".join(f"    {printable(line)}" for line in (heading, *(f"  {line}" for line in body)))
            for heading, body in sections(change)
        ]
    size = 0
    for count, block in enumerate(blocks):
        if (size := size + len(block) + 2) > _LONGEST_COMMENT:
            return "\n\n".join(
                [*blocks[:count], "**There is more than a comment can hold.** Run `apc diff` to see it all."]
            )
    return "\n\n".join(blocks)


def _meaning(comparison: Comparison) -> str:
    wider = [found for change in comparison.agents for found in change.wider.differences.values()]
    if wider and not any(found.changes_the_effect for found in wider):
        besides = ", and is stricter in another way" if comparison.verdict == INCOMPARABLE else ""
        return f"The new policy loses a label or a warning{besides}."
    return _MEANINGS[comparison.verdict]


def sections(change: AgentChange) -> Iterator[tuple[str, list[str]]]:
    for found in change.wider.differences.values():
        yield f"wider: {_heading(found, old=0)}", _story(found, old=0)
    if len(change.wider.differences) == MOST_SHOWN:
        yield f"only the first {MOST_SHOWN} widenings are shown", []
    for doubt in change.wider.doubts:
        yield f"may be wider: {doubt}", []
    for found in change.narrower.differences.values():
        yield f"narrower, for one: {_heading(found, old=1)}", _story(found, old=1)
    if not change.narrower.differences and change.narrower.doubts:
        yield f"may be narrower, since going back to the old policy may be wider: {change.narrower.doubts[0]}", []


def _heading(difference: Witness, *, old: int) -> str:
    """`old` is the index of the old policy's effect."""
    if difference.lost_labels:
        lost = "; ".join(f"{' and '.join(own)} with {resource}" for resource, own in difference.lost_labels.items())
        return f"a session {'now stores' if old else 'no longer stores'} {lost}, for every agent that reads there"
    if not difference.changes_the_effect:
        told = "now" if old else "no longer"
        return f"{subject_of(difference)} still asks, and the reviewer is {told} told of a doubtful value"
    return f"{subject_of(difference)} was {difference.effects[old]}, and is now {difference.effects[1 - old]}"


def _story(difference: Witness, *, old: int) -> list[str]:
    stopped = "is now stopped" if old else "was stopped"
    reasons = (
        f"{stopped} by {r.code}{f' at {r.source.place}' if r.source else ''}: {r.message}" for r in difference.reasons
    )
    lines = [*session_lines(difference.opening, difference.steps), *(shortened(reason, 300) for reason in reasons)]
    if difference.lost_labels:
        lines[-1] = f"under the {'old' if old else 'new'} policy, {lines[-1]}"
    if not difference.before:
        return lines
    first, *rest = difference.before
    return [*session_lines(first["open"], rest), "the new policy ships, and a changed limit counts from zero", *lines]


def _before_and_after(note: Note, quoted: Callable[[str], str]) -> str:
    if note.old is None or note.new is None:
        return f"{'added' if note.old is None else 'removed'}: {quoted(note.old or note.new or '')}"
    return f"changed from {quoted(note.old)} to {quoted(note.new)}"


def _place(note: Note) -> str:
    return f"{note.source.file.name}:{note.source.line}{', as it was' if note.new is None else ''}"


def _code(text: str) -> str:
    shown = shortened(printable(text), 1000)
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    return f"{fence} {shown} {fence}" if "`" in shown else f"`{shown}`"
