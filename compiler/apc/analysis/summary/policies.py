"""The keys that all policies share. A key that is absent from the result means no check."""

import itertools
from collections import defaultdict

from apc.analysis.summary.guard_rails import summarize_guard_rails
from apc.ir.node import to_json
from apc.language import globs
from apc.language.canonical import Json
from apc.language.units import to_millionths
from apc.language.vocabulary import ALLOW, PROPERTIES, REQUIRE_APPROVAL, SENSITIVITIES
from apc.lowering.feature import Context
from apc.lowering.features import approvals, budgets, sequences
from apc.lowering.findings import entry_origin
from apc.lowering.profiles import risks_of
from apc.manifest.model import Approvals, Budgets, Document, Rule, RuleOfTwo, Scope, Selector


def summarize_policy(policy: Document, context: Context) -> Json:
    summary = {
        "rules": [_rule(policy, rule, context) for rule in policy.rules],
        "risks": [{"regex": risk.regex} | to_json(risk.adds) for risk in risks_of(policy, trees=context.trees)],
        "pairs": _pairs(policy),
        "sequences": _sequences(policy),
        "scope": policy.scope and _scope(policy.scope, context.trees),
        "rule_of_two": policy.properties and _rule_of_two(policy.properties, context),
        "guards": summarize_guard_rails(policy, trees=context.trees),
        "monitors": policy.monitors,
        **(_budgets(policy, policy.session) if policy.session else {}),
        **_reviews(policy, policy.approvals or Approvals(span=policy.span, given={})),
    }
    return {key: value for key, value in summary.items() if value or type(value) is int}


def _scope(scope: Scope, trees: bool) -> Json:
    summary: Json = {}
    if scope.deny:
        summary["deny"] = {"regex": globs.forbidding(scope.deny, trees=trees)}
    if scope.resources is not None:
        summary["resources"] = {"regex": globs.permitting(scope.resources, trees=trees)}
    for key, names in (("actions", scope.actions), ("data", scope.data)):
        if names is not None:
            summary[key] = {"names": sorted(set(names))}
    return summary


def _selectors(entry: Selector, context: Context, *, permits: bool) -> Json:
    to_regex = globs.permitting if permits else globs.forbidding
    selectors = {
        "tools": entry.tools and {"regex": to_regex(entry.tools)},
        "classes": entry.classes and sorted(set(entry.classes)),
        "resources": entry.resources and {"regex": to_regex(entry.resources, trees=context.trees)},
        "when": entry.when and context.name_of(entry.when),
    }
    return {key: value for key, value in selectors.items() if value}


def _rule(policy: Document, rule: Rule, context: Context) -> Json:
    return _selectors(rule, context, permits=False) | {
        "effect": rule.effect,
        "origin": to_json(entry_origin(policy, rule)),
    }


def _rule_of_two(bounds: RuleOfTwo, context: Context) -> Json:
    pairs = itertools.combinations(PROPERTIES, 2) if bounds.allowed_pairs is None else bounds.allowed_pairs
    return {
        "allowed_pairs": sorted(sorted(pair, key=PROPERTIES.index) for pair in pairs),
        "effect": bounds.on_third,
        "check": bounds.check,
        "exempt": [_selectors(exemption, context, permits=True) for exemption in bounds.exempt],
    }


def _pairs(policy: Document) -> Json:
    by_class: dict[str, list[Json]] = defaultdict(list)
    for entry in policy.prohibited_pairs:
        shared = {"effect": entry.effect, "origin": to_json(entry_origin(policy, entry))}
        for action, other in itertools.permutations(entry.pair):
            by_class[action].append(shared | {"other": other})
    return dict(by_class)


def _sequences(policy: Document) -> Json:
    """By the class of the last step."""
    by_class: dict[str, list[Json]] = defaultdict(list)
    for entry in policy.prohibited_sequences:
        summary = {
            "key": sequences.key_of(entry),
            "effect": entry.effect,
            "origin": to_json(entry_origin(policy, entry)),
        }
        by_class[entry.sequence[-1].action].append(summary)
    return dict(by_class)


def _budgets(policy: Document, session: Budgets) -> Json:
    level = session.max_sensitivity
    return {
        "ceilings": {
            each.meter: {"limit": each.limit, "text": budgets.words_for(policy, each.meter)}
            for each in budgets.ceilings_of(policy)
        },
        "on_exceeded": session.on_exceeded,
        "max_sensitivity": level and {"limit": SENSITIVITIES.index(level)},
        "single_domain": not session.cross_domain,
        "require_intent": session.require_intent,
    }


def _reviews(policy: Document, stated: Approvals) -> Json:
    summary: Json = to_json(approvals.review_terms(policy))
    delay = {"delay": summary.pop("delay")} if "delay" in summary else {}
    if policy.irreversible:
        summary["irreversible"] = {"regex": globs.forbidding(policy.irreversible)}
    if stated.irreversible == REQUIRE_APPROVAL:
        summary["irreversible_review"] = {"listed_by": "any_policy"}
    elif policy.irreversible and stated.irreversible != ALLOW:
        summary["irreversible_review"] = {"listed_by": "this_policy"} | delay
    if stated.threshold is not None:
        weights = approvals.millionths_of(stated.weights) if stated.weights else approvals.DEFAULT_WEIGHTS
        summary["impact_review"] = {"threshold": to_millionths(stated.threshold), "weights": weights}
    return summary | {"require_user": bool(stated.reviewers and stated.reviewers.exclude_user)}
