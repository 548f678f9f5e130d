"""Changes for a security reviewer, whatever the verdict: they say what apc is to believe, or waive a check."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from apc.analysis.wording import show_at_most, show_outcome
from apc.language.canonical import canonical_json
from apc.language.vocabulary import DENY, PROPERTIES
from apc.lowering.features.limits import show_maximum
from apc.manifest.diagnostics import Span
from apc.manifest.linking import Manifests, facts_of
from apc.manifest.meaning import meaning
from apc.manifest.model import Delay, Document, Facts, Limit, Remembered, Selector, StyleProfile, Vouch


@dataclass(frozen=True)
class Note:
    kind: str
    # Such as "agent desk, tool refund".
    where: str
    old: str | None
    new: str | None
    source: Span


@dataclass(frozen=True)
class _Stated:
    meaning: Any
    text: str
    span: Span


def notes(old: Manifests, new: Manifests) -> list[Note]:
    before, after = dict(_statements(old)), dict(_statements(new))
    found = []
    for kind, where in dict.fromkeys([*after, *before]):
        was, now = before.get((kind, where)), after.get((kind, where))
        if (latest := now or was) and (was and was.meaning) != (now and now.meaning):
            found.append(Note(kind, where, was.text if was else None, now.text if now else None, latest.span))
    return found


def _statements(manifests: Manifests) -> Iterator[tuple[tuple[str, str], _Stated]]:
    for policy in manifests.policies:
        name = f"{policy.kind} {policy.name}"
        parts = (_labels, _trust, _waivers, _reviews, _guards)
        for kind, part, stated in itertools.chain.from_iterable(each(policy) for each in parts):
            yield (kind, f"{name}, {part}" if part else name), stated


def _labels(policy: Document) -> Iterator[tuple[str, str, _Stated]]:
    """By agent, and not by where they are written, so that a move to a catalog is no change."""
    for tool, facts in facts_of(policy).items():
        cases = [(meaning(case.when), sorted(set(case.props))) for case in facts.cases if case.props is not None]
        yield "props", f"tool {tool}", _Stated([sorted(set(facts.props)), cases], _show_props(facts), facts.span)
        if facts.resource is not None:
            shown = ", ".join(template.text for template in facts.resource) or "[]"
            yield "resource", f"tool {tool}", _Stated(meaning(facts.resource), shown, facts.span)
        for key in ("sensitivity", "domain", "blast", "cost_usd", "impact", "definition_sha256"):
            if stated := getattr(facts, key):
                yield key, f"tool {tool}", _Stated(meaning(stated), _show_fact(stated), facts.span)
        if facts.ignore_args:
            yield "ignore_args", f"tool {tool}", _listed(facts.ignore_args, facts.span)
        classes = list(dict.fromkeys([facts.action, *(case.action for case in facts.cases if case.action)]))
        if classes != [tool]:
            yield "class", f"tool {tool}", _Stated(classes, " or ".join(map(str, classes)), facts.span)
    for glob, risk in policy.resources.items():
        if risk.props:
            yield "props", f"resource {glob}", _listed(risk.props, glob.span)
        if risk.excepted:
            yield "except", f"resource {glob}", _listed(risk.excepted, glob.span)


def _trust(policy: Document) -> Iterator[tuple[str, str, _Stated]]:
    for tool, facts in facts_of(policy).items():
        stated: dict[str, list[str]] = {
            "trusted_args": [f"{each.argument.text}: {each.kind}" for each in facts.trusted_args],
            "text_args": [argument.text for argument in facts.text_args],
            "vouches": list(map(_show_vouch, facts.vouches)),
            "remembers": [_show_remembered(*each) for each in facts.remembers.items()],
            "forgets": [each.kind + _show_key(part.text for part in each.key) for each in facts.forgets],
            "writes": [template.text for template in facts.writes],
            "reads": [template.text for template in facts.reads],
        }
        yield from ((key, f"tool {tool}", _listed(items, facts.span)) for key, items in stated.items() if items)
    if policy.provenance:
        kinds = (
            name + " from the request" * kind.from_request + "".join(f" or {glob}" for glob in sorted(set(kind.allow)))
            for name, kind in policy.provenance.kinds.items()
        )
        yield "provenance", "", _listed(kinds, policy.given["provenance"])
    if policy.delegation and not policy.delegation.inherit_session_properties:
        key = "inherit_session_properties"
        yield key, "", _Stated(False, "false", policy.delegation.given[key])
    if policy.returns:
        yield "returns", "", _Stated(policy.returns.schema, policy.returns.json_text, policy.given["returns"])


def _waivers(policy: Document) -> Iterator[tuple[str, str, _Stated]]:
    if policy.enforcement == "monitor":
        yield "enforcement", "", _Stated(policy.enforcement, policy.enforcement, policy.given["enforcement"])
    if bounds := policy.properties:
        if bounds.allowed_pairs is not None:
            pairs = [" + ".join(sorted(pair, key=PROPERTIES.index)) for pair in bounds.allowed_pairs]
            yield "allowed_pairs", "", _listed(pairs, bounds.given["allowed_pairs"])
        for key, default in (("on_third", "require_approval"), ("check", "every_call")):
            if getattr(bounds, key) != default:
                yield key, "", _Stated(getattr(bounds, key), getattr(bounds, key), bounds.given[key])
        if bounds.exempt:
            meant = sorted({canonical_json(meaning(exemption)) for exemption in bounds.exempt})
            yield "exempt", "", _Stated(meant, "; ".join(map(_show_selector, bounds.exempt)), bounds.given["exempt"])
    for name, intent in policy.intents.items():
        if intent.overrides:
            yield (
                "overrides",
                f"intent {name}",
                _listed((" + ".join(sorted(p)) for p in intent.overrides), intent.given["overrides"]),
            )


def _reviews(policy: Document) -> Iterator[tuple[str, str, _Stated]]:
    if policy.irreversible:
        yield "irreversible", "", _listed(policy.irreversible, policy.given["irreversible"])
    if policy.approvals and (asks := policy.approvals.irreversible):
        text = f"a delay of {asks.delay_seconds.normalize():f} s" if isinstance(asks, Delay) else asks
        yield "approvals.irreversible", "", _Stated(text, text, policy.approvals.given["irreversible"])
    if policy.session and (action := policy.session.on_policy_change):
        yield "on_policy_change", "", _Stated(action, action, policy.session.given["on_policy_change"])
    if policy.outcomes and policy.outcomes.never:
        yield (
            "outcomes.never",
            "",
            _listed(map(show_outcome, policy.outcomes.never), policy.outcomes.span),
        )
    if policy.outcomes and policy.outcomes.at_most:
        shown = _listed(map(show_at_most, policy.outcomes.at_most), policy.outcomes.span)
        # A maximum may name a constant or a definition, and change with it.
        maxima = meaning(tuple(each.max for each in policy.outcomes.at_most))
        yield "outcomes.at_most", "", replace(shown, meaning=[shown.meaning, maxima])


def _guards(policy: Document) -> Iterator[tuple[str, str, _Stated]]:
    stated: dict[str, Iterable[str]] = {"limits": map(_show_limit, policy.limits)} if policy.limits else {}
    if policy.egress:
        stated["egress"] = policy.egress.allow
    if content := policy.content:
        kinds = (kind if isinstance(kind, str) else f"/{kind.pattern}/" for kind in content.deny)
        stated["content"] = [kind + _unless_denied(content.effect) for kind in kinds]
    if policy.credentials is not None:
        stated["credentials"] = [f"{system}: {scope}" for system, own in policy.credentials.items() for scope in own]
    if policy.style:
        profile = policy.style.profile or StyleProfile(span=policy.span, given={})
        bands = (f"{name} {b.low.normalize():f} to {b.high.normalize():f}" for name, b in profile.bands.items())
        stated["style"] = [*bands, *(f"{name} {most}" for name, most in profile.limits.items())]
    yield from ((key, "", _listed(items, policy.given[key])) for key, items in stated.items())
    for key in ("max_lifetime_spend_usd", "max_denials"):
        if policy.session and (ceiling := getattr(policy.session, key)) is not None:
            yield key, "", _Stated(ceiling, f"{Decimal(ceiling):f}", policy.session.given[key])


def _show_limit(limit: Limit) -> str:
    what = f"in {limit.sum.text}" if limit.sum else f"distinct {limit.distinct}" if limit.distinct else "calls"
    window = f" in {limit.window_seconds.normalize():f} s" if limit.window_seconds else ""
    lists = (("tools", limit.tools), ("classes", limit.classes))
    selectors = "".join(f" of {key} [{', '.join(sorted(set(names)))}]" for key, names in lists if names)
    failed = ", except failed calls" * limit.except_failed
    name = f"{limit.id}: " if limit.id else ""
    most = show_maximum(limit.max)
    return f"{name}{most} {what}{selectors} per {limit.per}{window}{failed}{_unless_denied(limit.effect)}"


def _unless_denied(effect: str) -> str:
    return "" if effect == DENY else f" ({effect})"


def _listed(items: Iterable[str], span: Span) -> _Stated:
    names = sorted(set(items))
    return _Stated(names, f"[{', '.join(names)}]", span)


def _show_props(facts: Facts) -> str:
    cases = (f"[{', '.join(case.props)}] when {case.when.text}" for case in facts.cases if case.props is not None)
    return "; ".join([f"[{', '.join(sorted(set(facts.props)))}]", *cases])


def _show_fact(stated: object) -> str:
    parts = meaning(stated)
    return parts if isinstance(parts, str) else ", ".join(f"{key} {value}" for key, value in parts.items()) or "0"


def _show_vouch(vouch: Vouch) -> str:
    named = f" named by {vouch.named_by.text}" if vouch.named_by else ""
    named += "".join(sorted(f" if {m.source.text} is {' or '.join(sorted(set(m.globs)))}" for m in vouch.only_if))
    classes = f" for {' and '.join(sorted(set(vouch.classes)))}" if vouch.classes else ""
    return f"{'links' if vouch.links else vouch.kind} in {vouch.source.text}{named}{classes}"


def _show_remembered(kind: str, stated: Remembered) -> str:
    key = _show_key("args." * part.of_arguments + part.source.text for part in stated.key)
    kept = ", ".join(sorted({each.text for each in stated.keep}))
    return f"{kind}{key}{f' in {stated.each.text}' if stated.each else ''}{f' with {kept}' if kept else ''}"


def _show_key(parts: Iterable[str]) -> str:
    return f"[{key}]" if (key := ", ".join(parts)) else ""


def _show_selector(entry: Selector) -> str:
    lists = (("tools", entry.tools), ("classes", entry.classes), ("resources", entry.resources))
    return ", ".join(
        [
            *(f"{key} [{', '.join(names)}]" for key, names in lists if names),
            *([f"when {entry.when.text}"] if entry.when else []),
        ]
    )
