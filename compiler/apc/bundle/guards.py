"""Lowering a policy's guard rails."""

from decimal import Decimal

from apc.bundle.origins import entry_origin, origin
from apc.language import globs
from apc.language.canonical import Json
from apc.language.text import shortened
from apc.language.units import MILLION, to_millionths
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Content, Document, Limit, Pattern, Style


def lower_guards(policy: Document, *, trees: bool) -> Json:
    def at(key: str) -> Json:
        return {"origin": origin(policy, key, policy.given[key])}

    lowered: Json = {}
    if policy.limits:
        lowered["limits"] = [_limit(policy, limit, trees) for limit in policy.limits]
    if policy.egress:
        text = shortened(", ".join(policy.egress.allow), 200)
        lowered["egress"] = at("egress") | {"regex": globs.permitting_hosts(policy.egress.allow), "text": text}
    if policy.content:
        lowered["content"] = at("content") | _content(policy.content)
    if policy.style:
        lowered["style"] = at("style") | _style(policy.style)
    if policy.credentials is not None:
        scopes = {system: sorted(set(listed)) for system, listed in policy.credentials.items()}
        lowered["credentials"] = at("credentials") | {"scopes": scopes}
    for key, name in (("max_lifetime_spend_usd", "lifetime"), ("max_denials", "denials")):
        if policy.session and (stated := getattr(policy.session, key)) is not None:
            lowered[name] = {
                "limit": to_millionths(stated) if isinstance(stated, Decimal) else stated,
                "text": f"{key}: {Decimal(stated):f}",
                "origin": origin(policy, f"session.{key}", policy.session.given[key]),
            }
    return lowered


def _limit(policy: Document, limit: Limit, trees: bool) -> Json:
    # A limit with an id keeps its counts when its selectors, maximum or window change.
    counted: tuple[object, ...] = (policy.label, *([limit.id] if limit.id else [limit.tools, limit.classes]))
    counted += (limit.sum, limit.distinct, limit.per)
    what = f"in {limit.sum.text}" if limit.sum else f"distinct {limit.distinct}" if limit.distinct else "calls"
    window = f" in {limit.window_seconds.normalize():f} s" if limit.window_seconds else ""
    optional = {
        "tools": limit.tools and {"regex": globs.forbidding(limit.tools)},
        "classes": limit.classes and sorted(set(limit.classes)),
        "sum": limit.sum and list(limit.sum.path),
        "distinct": limit.distinct and {"regex": globs.forbidding([limit.distinct], trees=trees)},
        "window": limit.window_seconds and to_millionths(limit.window_seconds),
    }
    return {key: value for key, value in optional.items() if value} | {
        "key": fingerprint((policy.label, limit), ordered=True)[:24],
        "counter": fingerprint(counted, ordered=True)[:24],
        "per": limit.per,
        "max": to_millionths(limit.max),
        "effect": limit.effect,
        "text": f"{limit.max.normalize():f} {what} per {limit.per}{window}",
        "origin": entry_origin(policy, limit),
    }


def _content(content: Content) -> Json:
    patterns = {f"pattern:{fingerprint(kind)[:16]}": kind for kind in content.deny if isinstance(kind, Pattern)}
    return {
        "kinds": {kind: kind for kind in content.deny if isinstance(kind, str)}
        | {key: kind.name for key, kind in patterns.items()},
        "patterns": {key: kind.pattern for key, kind in patterns.items()},
        "effect": content.effect,
    }


def _style(style: Style) -> Json:
    """Each metric with the values at which it is stopped, and what a finding says of it."""
    if style.profile is None:
        return {"bounds": {}}
    bounds = {
        metric: {
            "at_most": to_millionths(2 * band.low - band.high),
            "at_least": to_millionths(2 * band.high - band.low),
            "text": f"band is {band.low.normalize():f} to {band.high.normalize():f}",
        }
        for metric, band in style.profile.bands.items()
    }
    for metric, most in style.profile.limits.items():
        bounds[metric] = {"at_most": -1, "at_least": (most + 1) * MILLION, "text": f"limit is {most}"}
    return {"bounds": bounds}
