"""Writing a finding: where it comes from, and what it says."""

from collections.abc import Sequence
from string import Formatter

from apc.ir.checks import Detail, Finding, Origin, Quote
from apc.language.text import shortened
from apc.language.vocabulary import DENY, Effect
from apc.manifest.diagnostics import Span
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Entry, Limit, Prerequisite, Rule


def origin(policy: Document, entry: str, span: Span) -> Origin:
    return Origin(policy=policy.label, entry=entry, source=_source(span))


def key_origin(policy: Document, key: str) -> Origin:
    """Of one of the document's own keys."""
    return origin(policy, key, policy.given.get(key, policy.span))


def session_origin(policy: Document, key: str) -> Origin:
    """Of a key of its `session`."""
    return origin(policy, f"session.{key}", policy.session.given[key] if policy.session else policy.span)


def agent_origin(agent: Document) -> Origin:
    return origin(agent, "agent", agent.span)


def entry_origin(policy: Document, entry: Entry) -> Origin:
    """An entry is known by its meaning, so reordering a list cannot move an approval to another entry."""
    return Origin(
        policy=policy.label,
        entry=fingerprint(entry)[:32],
        source=_source(entry.span),
        id=entry.id or None,
        reason=entry.reason or None,
    )


def tool_origin(agent: Document, tool: str, span: Span, catalog: str | None = None) -> Origin:
    policy = f"catalog:{catalog}" if catalog else agent.label
    return Origin(policy=policy, entry=f"tools.{tool}", source=_source(span))


def finding(
    at: Origin,
    code: str,
    message: str,
    /,
    *,
    effect: Effect = DENY,
    detail: Detail | None = None,
    shows: tuple[str, ...] = (),
    **texts: str,
) -> Finding:
    """A `{name}` in the message is one of `texts`, or else a value of the witness.

    Whatever a manifest says goes in `texts`, where a brace is only a brace.
    """
    start, quotes = "", list[Quote]()
    for literal, name, _, _ in Formatter().parse(message):
        known = literal + texts.get(name or "", "")
        if quotes:
            quotes[-1] = Quote(quotes[-1].name, quotes[-1].then + known)
        else:
            start += known
        if name and name not in texts:
            quotes.append(Quote(name, ""))
    return Finding(
        policy=at.policy,
        entry=at.entry,
        source=at.source,
        id=at.id,
        reason=at.reason,
        code=code,
        effect=effect,
        message=start,
        detail=detail or {},
        quotes=tuple(quotes),
        shows=shows,
    )


def told(entry: Rule | Prerequisite | Limit) -> Detail:
    return {"tell_model": entry.tell_model.strip()} if entry.tell_model else {}


def show_list(names: Sequence[str]) -> str:
    return shortened(", ".join(names), 200) or "none"


def _source(span: Span) -> str:
    return f"{span.file.name}:{span.line}:{span.column}"
