"""A policy's guard rails."""

from apc.ir.node import to_json
from apc.language import globs
from apc.language.canonical import Json
from apc.language.units import to_millionths
from apc.lowering.features import content, limits, style
from apc.lowering.findings import entry_origin, key_origin, session_origin
from apc.manifest.model import Document, Limit


def summarize_guard_rails(policy: Document, *, trees: bool) -> Json:
    def at(key: str) -> Json:
        return {"origin": to_json(key_origin(policy, key))}

    guards: Json = {}
    if policy.limits:
        guards["limits"] = [_limit(policy, limit, trees) for limit in policy.limits]
    if policy.egress:
        guards["egress"] = at("egress") | {"regex": globs.permitting_hosts(policy.egress.allow)}
    if policy.content:
        kinds = content.kinds_of(policy.content)
        guards["content"] = at("content") | {
            "kinds": {test.content: name for test, name in kinds.items()},
            "patterns": {test.content: test.pattern for test in kinds if test.pattern},
            "effect": policy.content.effect,
        }
    if policy.style:
        tests = style.bounds_of(policy.style.profile) if policy.style.profile else ()
        bounds = {test.metric: {"at_most": test.above, "at_least": test.below} for test in tests}
        guards["style"] = at("style") | {"bounds": bounds}
    if policy.credentials is not None:
        scopes = {system: sorted(set(listed)) for system, listed in policy.credentials.items()}
        guards["credentials"] = at("credentials") | {"scopes": scopes}
    if policy.session and (dollars := policy.session.max_lifetime_spend_usd) is not None:
        where = to_json(session_origin(policy, "max_lifetime_spend_usd"))
        guards["lifetime"] = {
            "limit": to_millionths(dollars),
            "text": f"max_lifetime_spend_usd: {dollars:f}",
            "origin": where,
        }
    if policy.session and (most := policy.session.max_denials) is not None:
        guards["denials"] = {"limit": most, "text": f"max_denials: {most}"}
    return guards


def _limit(policy: Document, limit: Limit, trees: bool) -> Json:
    selectors = {
        "tools": limit.tools and {"regex": globs.forbidding(limit.tools)},
        "classes": limit.classes and sorted(set(limit.classes)),
    }
    shown = {"effect": limit.effect, "text": limits.words_for(limit), "origin": to_json(entry_origin(policy, limit))}
    return (
        {k: v for k, v in selectors.items() if v} | dict(to_json(limits.tally_of(policy, limit, trees=trees))) | shown
    )
