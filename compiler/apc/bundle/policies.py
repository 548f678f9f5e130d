"""Lowering the keys that all policies share. A key that is absent from the result means no check."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from apc.bundle.conditions import ConditionTable
from apc.bundle.guards import lower_guards
from apc.bundle.origins import entry_origin, origin
from apc.language import globs
from apc.language.canonical import Json
from apc.language.text import shortened
from apc.language.units import to_millionths
from apc.language.vocabulary import ALLOW, PROPERTIES, REQUIRE_APPROVAL, SENSITIVITIES
from apc.manifest.linking import default_sensitivity
from apc.manifest.meaning import fingerprint
from apc.manifest.model import (
    Approvals,
    Budgets,
    Delay,
    Document,
    Factors,
    Grant,
    Reviewers,
    Rule,
    RuleOfTwo,
    Scope,
    Selector,
    Step,
)

_METERS = {
    "max_steps": "steps",
    "max_spend_usd": "spend",
    "max_tokens": "tokens",
    "max_wall_clock_seconds": "time",
    "max_blast_radius": "blast",
    "max_irreversible": "irreversible",
    "max_delegation_depth": "depth",
}
DEFAULT_WEIGHTS = {"irreversibility": 400_000, "blast": 350_000, "sensitivity": 250_000}


@dataclass
class Tables:
    """What policies share by key, in place of each holding a copy."""

    conditions: ConditionTable = field(default_factory=ConditionTable)
    sequences: dict[str, list[Json]] = field(default_factory=dict)
    # Whether some tool has the filter `tree`. Only then must globs allow for it.
    trees: bool = False


def lower_policy(policy: Document, tables: Tables) -> Json:
    lowered = {
        "rules": [_rule(policy, rule, tables) for rule in policy.rules],
        "risks": _risks(policy, tables.trees),
        "pairs": _pairs(policy),
        "sequences": _sequences(policy, tables),
        "scope": policy.scope and _scope(policy, policy.scope, tables.trees),
        "rule_of_two": policy.properties and _rule_of_two(policy, policy.properties, tables),
        "guards": lower_guards(policy, trees=tables.trees),
        "monitors": policy.enforcement == "monitor" or None,
        **(_budgets(policy, policy.session) if policy.session else {}),
        **_reviews(policy, policy.approvals or Approvals(span=policy.span, given={})),
    }
    return {key: value for key, value in lowered.items() if value or value == 0}


def lower_labels(props: Sequence[str], sensitivity: str | None) -> Json:
    return {
        "properties": sorted(set(props)),
        "sensitivity": SENSITIVITIES.index(sensitivity or default_sensitivity(props)),
    }


def lower_factors(factors: Factors) -> dict[str, int]:
    return {name: to_millionths(getattr(factors, name)) for name in DEFAULT_WEIGHTS}


def show_list(names: Sequence[str]) -> str:
    return shortened(", ".join(names), 200) or "none"


def _scope(policy: Document, scope: Scope, trees: bool) -> Json:
    def at(key: str) -> Json:
        return {"origin": origin(policy, f"scope.{key}", scope.given[key])}

    lowered = {}
    if scope.deny:
        forbidden = {"regex": globs.forbidding(scope.deny, trees=trees), "text": show_list(scope.deny)}
        lowered["deny"] = at("deny") | forbidden
    if scope.resources is not None:
        permitted = {"regex": globs.permitting(scope.resources, trees=trees), "text": show_list(scope.resources)}
        lowered["resources"] = at("resources") | permitted
    for key, names in (("actions", scope.actions), ("data", scope.data)):
        if names is not None:
            lowered[key] = at(key) | {"names": sorted(set(names))}
    return lowered


def _risks(policy: Document, trees: bool) -> list[Json]:
    return [
        lower_labels(risk.props, risk.sensitivity)
        | {"regex": globs.forbidding([glob], trees=trees), "blast": to_millionths(risk.blast)}
        | {"origin": origin(policy, "resources", glob.span) | {"id": glob}}
        for glob, risk in policy.resources.items()
    ]


def _selectors(entry: Selector, tables: Tables, *, permits: bool) -> Json:
    to_regex = globs.permitting if permits else globs.forbidding
    selectors = {
        "tools": entry.tools and {"regex": to_regex(entry.tools)},
        "classes": entry.classes and sorted(set(entry.classes)),
        "resources": entry.resources and {"regex": to_regex(entry.resources, trees=tables.trees)},
        "when": entry.when and tables.conditions.add(entry.when),
    }
    return {key: value for key, value in selectors.items() if value}


def _rule(policy: Document, rule: Rule, tables: Tables) -> Json:
    selectors = _selectors(rule, tables, permits=False)
    lists = (("tools", rule.tools), ("classes", rule.classes), ("resources", rule.resources))
    words = [f"{key} [{show_list(names)}]" for key, names in lists if names]
    if rule.when:
        words.append(f"calls where {tables.conditions.descriptions[selectors['when']]['text']}")
    return selectors | {"effect": rule.effect, "text": ", ".join(words), "origin": entry_origin(policy, rule)}


def _rule_of_two(policy: Document, bounds: RuleOfTwo, tables: Tables) -> Json:
    any_pair = itertools.combinations(PROPERTIES, 2)
    pairs = any_pair if bounds.allowed_pairs is None else bounds.allowed_pairs
    return {
        "allowed_pairs": sorted(sorted(pair, key=PROPERTIES.index) for pair in pairs),
        "effect": bounds.on_third,
        "check": bounds.check,
        "exempt": [_selectors(exemption, tables, permits=True) for exemption in bounds.exempt],
        "origin": origin(policy, "properties", policy.given.get("properties", policy.span)),
    }


def _pairs(policy: Document) -> Json:
    """By class, so that a call looks only at its own."""
    by_class: dict[str, list[Json]] = defaultdict(list)
    for entry in policy.prohibited_pairs:
        shared = {"effect": entry.effect, "origin": entry_origin(policy, entry)}
        for action, other in itertools.permutations(entry.pair):
            by_class[action].append(shared | {"other": other})
    return dict(by_class)


def _sequences(policy: Document, tables: Tables) -> Json:
    """By the class of the last step. Equal steps share one cursor, whichever policies forbid them."""
    by_class: dict[str, list[Json]] = defaultdict(list)
    for entry in policy.prohibited_sequences:
        key = fingerprint(entry.sequence, ordered=True)[:24]
        tables.sequences[key] = [_step(step, tables.trees) for step in entry.sequence]
        text = " -> ".join(
            f"{step.action} ({step.resource})" if step.resource else step.action for step in entry.sequence
        )
        lowered = {"key": key, "text": text, "effect": entry.effect, "origin": entry_origin(policy, entry)}
        by_class[entry.sequence[-1].action].append(lowered)
    return dict(by_class)


def _step(step: Step, trees: bool) -> Json:
    return {"class": step.action} | (
        {"resource": {"regex": globs.forbidding([step.resource], trees=trees)}} if step.resource else {}
    )


def _budgets(policy: Document, budgets: Budgets) -> Json:
    def at(key: str) -> Json:
        return origin(policy, f"session.{key}", budgets.given[key])

    def ceiling(key: str, limit: int, written: str) -> Json:
        return {"limit": limit, "text": f"{key}: {written}", "origin": at(key)}

    ceilings = {}
    for key, meter in _METERS.items():
        if isinstance(stated := getattr(budgets, key), Decimal):
            ceilings[meter] = ceiling(key, to_millionths(stated), f"{stated:f}")
        elif stated is not None:
            ceilings[meter] = ceiling(key, stated, str(stated))
    lowered: Json = {"ceilings": ceilings, "on_exceeded": budgets.on_exceeded}
    if level := budgets.max_sensitivity:
        lowered["max_sensitivity"] = ceiling("max_sensitivity", SENSITIVITIES.index(level), level)
    if not budgets.cross_domain:
        lowered["single_domain"] = at("cross_domain")
    if budgets.require_intent:
        lowered["require_intent"] = at("require_intent")
    return lowered


def _reviews(policy: Document, approvals: Approvals) -> Json:
    lowered: Json = {}
    if policy.irreversible:
        lowered["irreversible"] = {"regex": globs.forbidding(policy.irreversible)}
    if approvals.irreversible == REQUIRE_APPROVAL:
        where = origin(policy, "irreversible", approvals.given["irreversible"])
        lowered["irreversible_review"] = {"listed_by": "any_policy", "origin": where}
    elif policy.irreversible and approvals.irreversible != ALLOW:
        where = origin(policy, "irreversible", policy.given["irreversible"])
        lowered["irreversible_review"] = {"listed_by": "this_policy", "origin": where}
        if isinstance(approvals.irreversible, Delay):
            lowered["irreversible_review"]["delay"] = to_millionths(approvals.irreversible.delay_seconds)
    if approvals.threshold is not None:
        lowered["impact_review"] = {
            "threshold": to_millionths(approvals.threshold),
            "weights": lower_factors(approvals.weights) if approvals.weights else DEFAULT_WEIGHTS,
            "text": f"threshold: {approvals.threshold:f}",
            "origin": origin(policy, "approvals.threshold", approvals.given["threshold"]),
        }
    if approvals.ttl_seconds is not None:
        lowered["ttl"] = to_millionths(approvals.ttl_seconds)
    if approvals.reviewers:
        lowered["reviewers"] = _reviewers(policy, approvals.reviewers)
        if approvals.reviewers.exclude_user:
            lowered["require_user"] = origin(policy, "approvals.reviewers", approvals.reviewers.given["exclude_user"])
    return lowered | {"grants": _grants(approvals.grants)}


def _reviewers(policy: Document, reviewers: Reviewers) -> Json:
    names = {} if reviewers.names is None else {"names": sorted(set(reviewers.names))}
    return names | {"policy": policy.label, "quorum": reviewers.quorum, "exclude_user": reviewers.exclude_user}


def _grants(grants: Sequence[Grant]) -> Json:
    """By class. Where two entries name one class, the narrower terms hold."""
    return {
        action: {
            "max_uses": min(grant.max_uses for grant in grants if action in grant.classes),
            "ttl": min(to_millionths(grant.ttl_seconds) for grant in grants if action in grant.classes),
        }
        for action in {action for grant in grants for action in grant.classes}
    }
