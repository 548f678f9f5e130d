"""The terms on which a call is routine: no check has anything to say of it, so Rego need not ask each in turn.

They are what remains of the lowered policies once the tool is known. To leave an agent or a tool out costs time and
nothing else, so whatever has a key that is not named here is left out.
"""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from apc.language.canonical import Json
from apc.language.units import MILLION, UNBOUNDED
from apc.language.vocabulary import PROPERTIES, SENSITIVITIES, STATE_CHANGE_OR_EGRESS

_AGENT_KEYS = {
    *("name", "digest", "entry", "replays", "policies", "sequence_count", "blast_factor", "tools", "intents"),
    *("origin", "delegation_origin", "provenance", "returns", "digest_without_formats"),
}
_POLICY_KEYS = {
    *("scope", "risks", "rules", "rule_of_two", "pairs", "sequences", "ceilings", "max_sensitivity"),
    *("single_domain", "irreversible", "impact_review"),
    # These matter only on opening, or once there is a finding.
    *("require_intent", "on_exceeded", "irreversible_review", "ttl", "monitors", "reviewers", "grants"),
    "require_user",
}
_TOOL_KEYS = {
    *("class", "properties", "sensitivity", "domains", "blast", "cost", "origin", "reading", "basis"),
    *("cases", "scope", "pin", "impact", "vouches", "touches_nothing"),
}
_READING_KEYS = {
    "args",
    "templates",
    "trusted",
    "texts",
    "links",
    "urls",
    "named",
    "named_by_policies",
    "ignore_args",
    "other_args",
}
_SCOPE_KEYS = {"resources", "deny", "actions", "data"}
_METERS = ("steps", "spend", "tokens", "time", "blast")
# A routine call is neither irreversible nor a delegation.
_IDLE_METERS = ("irreversible", "depth")
_PROPERTY_SETS = [list(held) for size in range(4) for held in itertools.combinations(PROPERTIES, size)]

# Its kind, and what it is about.
Term = tuple[str, object]


def lower_routine(compiled: Json) -> Json:
    routine = {}
    for name, agent in compiled["agents"].items():
        policies = [compiled["policies"][label] for label in agent["policies"]]
        if agent.keys() <= _AGENT_KEYS and all(map(_is_known, policies)):
            routine[name] = {
                "digest": agent["digest"],
                "sequence_count": agent["sequence_count"],
                "under": _ceilings(policies),
                "tools": {
                    tool_name: {
                        "profile": _profile(tool),
                        "holding": _holding(tool, _stated(policies, "rule_of_two")),
                        "terms": _terms(tool_name, tool, policies, compiled),
                    }
                    for tool_name, tool in agent["tools"].items()
                    if _can_be_routine(tool_name, tool, policies)
                },
            }
    return routine


def _is_known(policy: Json) -> bool:
    return bool(
        policy.keys() <= _POLICY_KEYS
        and policy.get("scope", {}).keys() <= _SCOPE_KEYS
        and policy.get("ceilings", {}).keys() <= {*_METERS, *_IDLE_METERS}
    )


def _ceilings(policies: Sequence[Json]) -> Json:
    stated = _stated(policies, "ceilings")
    lowest = {meter: min((each["limit"] for each in _stated(stated, meter)), default=UNBOUNDED) for meter in _METERS}
    return lowest | {"domains": 2 if _stated(policies, "single_domain") else UNBOUNDED}


def _can_be_routine(name: str, tool: Json, policies: Sequence[Json]) -> bool:
    scopes = _stated(policies, "scope")
    return (
        tool.keys() <= _TOOL_KEYS
        and tool["reading"].keys() <= _READING_KEYS
        and all(_plainly_misses(listed, name) for listed in _stated(policies, "irreversible"))
        and all(tool["class"] in actions["names"] for actions in _stated(scopes, "actions"))
        and all(SENSITIVITIES[tool["sensitivity"]] in data["names"] for data in _stated(scopes, "data"))
        and all(tool["sensitivity"] <= ceiling["limit"] for ceiling in _stated(policies, "max_sensitivity"))
        and all(_is_slight(tool, review) for review in _stated(policies, "impact_review"))
    )


def _is_slight(tool: Json, review: Json) -> bool:
    weighted = (weight * tool["impact"][factor] for factor, weight in review["weights"].items())
    return "impact" in tool and bool(sum(weighted) <= review["threshold"] * MILLION)


def _profile(tool: Json) -> Json:
    facts = ("class", "properties", "domains", "blast", "cost", "basis", "vouches")
    plain = {"sensitivity": SENSITIVITIES[tool["sensitivity"]], "irreversible": False, "risks": [], "basis": {}}
    return plain | {key: tool[key] for key in facts if key in tool}


def _terms(name: str, tool: Json, policies: Sequence[Json], compiled: Json) -> list[Term]:
    def of_its_class(key: str) -> list[Json]:
        return [entry for by_class in _stated(policies, key) for entry in by_class.get(tool["class"], ())]

    scopes = _stated(policies, "scope")
    avoided = [*_stated(scopes, "deny"), *(risk for risks in _stated(policies, "risks") for risk in risks)]
    rules = [rule for rules in _stated(policies, "rules") for rule in rules]
    sequences = sorted({sequence["key"] for sequence in of_its_class("sequences")})
    return [
        *(("not_after", other) for other in sorted({pair["other"] for pair in of_its_class("pairs")})),
        *(("short_of", {"key": key, "last": len(compiled["sequences"][key]) - 1}) for key in sequences),
        *(("true", scope["when"]) for scope in _stated([tool], "scope")),
        *(("false", case["when"]) for case in tool.get("cases", ())),
        *(("pinned", pin["sha256"]) for pin in _stated([tool], "pin")),
        *(("avoids", pattern["regex"]) for pattern in avoided),
        *(("within", pattern["regex"]) for pattern in _stated(scopes, "resources")),
        *(("spared_by", _selectors(rule)) for rule in rules if _may_concern(rule, name, tool)),
    ]


def _holding(tool: Json, bounds: Sequence[Json]) -> list[list[str]]:
    """What its session may hold. A routine call brings in no property, so the Rule of Two minds only one that acts."""
    acts = STATE_CHANGE_OR_EGRESS in tool["properties"]
    return [
        sorted(held)
        for held in _PROPERTY_SETS
        if set(held).issuperset(tool["properties"])
        and not (acts and len(held) > 1 and any(held not in each["allowed_pairs"] for each in bounds))
    ]


def _may_concern(rule: Json, name: str, tool: Json) -> bool:
    is_for_others = "tools" in rule and _plainly_misses(rule["tools"], name)
    return not is_for_others and tool["class"] in rule.get("classes", [tool["class"]])


def _selectors(rule: Json) -> Json:
    return {key: value for key, value in rule.items() if key not in ("effect", "text", "origin")}


def _plainly_misses(pattern: Json, name: str) -> bool:
    """Beyond ASCII, Python and RE2 may differ on letter case. And Python backtracks, so it gets few wildcards."""
    regex: str = pattern["regex"]
    is_plain = (regex + name).isascii() and all(glob.count(".*") <= 3 for glob in regex.split("|"))
    return is_plain and re.fullmatch(regex, name) is None


def _stated(holders: Sequence[Json], key: str) -> list[Any]:
    return [holder[key] for holder in holders if key in holder]
