"""The bundle's data.json. Where an optional key is absent, there is no such check."""

from apc.bundle.schemas.parts import (
    ANY_OBJECT,
    BASIS,
    COUNT,
    FLAG,
    GRANT_TERMS,
    INTENT_ACTIONS,
    METERS,
    ORIGIN_FIELDS,
    PATH,
    PATTERN,
    PROPERTY_LIST,
    REVIEWER_RULE,
    TEXT,
    TEXTS,
    VOUCH,
    Schema,
    list_of,
    map_of,
    one_of,
    record,
    told,
)
from apc.language.vocabulary import (
    DENY,
    INTENT_MODES,
    LIMIT_SCOPES,
    RECIPIENT_ARGUMENTS,
    REQUIRE_APPROVAL,
    RESOURCE_FILTERS,
)

_ORIGIN = {"$ref": "#/definitions/origin"}
_EFFECT = one_of((DENY, REQUIRE_APPROVAL))
_WHEN = told("The name of a rule in data.apc.conditions.", TEXT)
_LABELS = {"properties": PROPERTY_LIST, "sensitivity": told("0 is public, and 3 is restricted.", COUNT)}
_FACTORS = record({"irreversibility": COUNT, "blast": COUNT, "sensitivity": COUNT})
_SELECTORS = {"tools": PATTERN, "classes": TEXTS, "resources": PATTERN, "when": _WHEN}
_CEILING = record({"limit": COUNT, "text": TEXT, "origin": _ORIGIN})

_PLACEHOLDER = record({"path": PATH, "filters": list_of(one_of(RESOURCE_FILTERS))}, {"default": TEXT})
_TEMPLATES = list_of(list_of({"anyOf": [TEXT, _PLACEHOLDER]}))
_READING = record(
    {},
    {
        "args": told("JSON Schema 2020-12 that the arguments must meet.", ANY_OBJECT),
        "templates": _TEMPLATES,
        "writes": _TEMPLATES,
        "reads": _TEMPLATES,
        "trusted": told("Arguments whose values go in call.values.", list_of(record({"path": PATH, "kind": TEXT}))),
        "texts": told("Arguments that hold free text, for `egress` and `style`.", list_of(PATH)),
        "links": told("Arguments whose links go in call.values, as the kind url.", list_of(PATH)),
        "named": told("No argument may differ from one of these in letter case alone.", list_of(PATH)),
        "named_by_policies": told("As `named`, for each policy whose entries read some.", list_of(list_of(PATH))),
        "urls": told("Arguments that hold a URL or a host, for `egress`.", list_of(PATH)),
        "other_args": told("Whether any other argument that is an address or a link is checked as one too.", FLAG),
        "ignore_args": TEXTS,
        "basis": BASIS,
        "recipients": told(f"Whether the addresses in {', '.join(RECIPIENT_ARGUMENTS)} are needed, in any case.", FLAG),
    },
)

_TOOL = record(
    _LABELS
    | {
        "class": TEXT,
        "domains": TEXTS,
        "blast": COUNT,
        "cost": COUNT,
        "origin": _ORIGIN,
        "reading": told("A key of `readings`.", TEXT),
    },
    {
        "cases": list_of(record(_LABELS | {"class": TEXT, "when": _WHEN, "origin": _ORIGIN})),
        "pin": record({"sha256": TEXT, "origin": _ORIGIN}),
        "vouches": list_of(VOUCH),
        "touches_nothing": FLAG,
        "impact": _FACTORS,
        "scope": record({"when": _WHEN, "origin": _ORIGIN}),
        "recipients": record({"text": TEXT, "origin": _ORIGIN}, {"regex": TEXT, "list": TEXT}),
        "delegate_only": _ORIGIN,
    },
)

_INTENT = record(
    {
        "mode": one_of(INTENT_MODES),
        "actions": INTENT_ACTIONS,
        "deny": PATTERN,
        "overrides": list_of(TEXTS),
        "origin": _ORIGIN,
    }
)

_AGENT = record(
    {
        "name": TEXT,
        "digest": told("A hash of the meaning of every policy that this agent can reach.", TEXT),
        "entry": FLAG,
        "replays": told("Whether a session from another policy may be carried over to this one.", FLAG),
        "policies": told("The policies in force at this agent's hop.", TEXTS),
        "sequence_count": told("How many cursors a session of this agent has.", COUNT),
        "blast_factor": COUNT,
        "tools": map_of(_TOOL),
        "intents": map_of(_INTENT),
        "origin": _ORIGIN,
        "delegation_origin": _ORIGIN,
    },
    {
        "provenance": record({"kinds": map_of(record({"from_request": FLAG, "allow": PATTERN})), "origin": _ORIGIN}),
        "returns": record({"schema": ANY_OBJECT, "origin": _ORIGIN}),
        "digest_without_formats": told("What its digest would be with no `format`. Such a session goes on.", TEXT),
        "hands_off": told("The sub-agents whose untrusted_input does not flow back.", TEXTS),
        "guarded": told("Whether a policy within its reach has guard rails.", FLAG),
        "marks_hops": told("Whether a hop of this agent's sessions may hold properties of its own.", FLAG),
    },
)

_GLOB_LIST = record({"regex": TEXT, "text": TEXT, "origin": _ORIGIN})
_NAME_LIST = record({"names": TEXTS, "origin": _ORIGIN})
_LIMIT = record(
    {
        "key": told("Names it in the input and in the result.", TEXT),
        "counter": told("Names its counts in a store. Limits may share one.", TEXT),
        "per": one_of(LIMIT_SCOPES),
        "max": told("Millionths, of calls and resources too.", COUNT),
        "effect": _EFFECT,
        "text": TEXT,
        "origin": _ORIGIN,
    },
    {"tools": PATTERN, "classes": TEXTS, "sum": PATH, "distinct": PATTERN, "window": COUNT},
)
_STYLE_BOUNDS = told(
    "A metric is stopped at or beyond these, in millionths.",
    record({"at_most": {"type": "integer"}, "at_least": COUNT, "text": TEXT}),
)
_GUARDS = record(
    {},
    {
        "limits": list_of(_LIMIT),
        "lifetime": _CEILING,
        "denials": _CEILING,
        "egress": _GLOB_LIST,
        "content": record({"kinds": map_of(TEXT), "patterns": map_of(TEXT), "effect": _EFFECT, "origin": _ORIGIN}),
        "style": record({"bounds": map_of(_STYLE_BOUNDS), "origin": _ORIGIN}),
        "credentials": record({"scopes": map_of(TEXTS), "origin": _ORIGIN}),
    },
)
_POLICY = record(
    {},
    {
        "scope": record({}, {"resources": _GLOB_LIST, "deny": _GLOB_LIST, "actions": _NAME_LIST, "data": _NAME_LIST}),
        "risks": list_of(record(_LABELS | {"regex": TEXT, "blast": COUNT, "origin": _ORIGIN})),
        "rules": list_of(record({"effect": _EFFECT, "text": TEXT, "origin": _ORIGIN}, _SELECTORS)),
        "rule_of_two": record(
            {
                "allowed_pairs": list_of(PROPERTY_LIST),
                "effect": _EFFECT,
                "check": one_of(("every_call", "egress")),
                "exempt": list_of(record({}, _SELECTORS)),
                "origin": _ORIGIN,
            }
        ),
        "pairs": told("By class.", map_of(list_of(record({"other": TEXT, "effect": _EFFECT, "origin": _ORIGIN})))),
        "sequences": told(
            "By the class of the last step.",
            map_of(list_of(record({"key": TEXT, "text": TEXT, "effect": _EFFECT, "origin": _ORIGIN}))),
        ),
        "ceilings": record({}, dict.fromkeys(METERS, _CEILING)),
        "on_exceeded": one_of(("suspend", DENY, REQUIRE_APPROVAL)),
        "max_sensitivity": _CEILING,
        "single_domain": _ORIGIN,
        "require_intent": _ORIGIN,
        "require_user": _ORIGIN,
        "irreversible": PATTERN,
        "irreversible_review": record(
            {"listed_by": one_of(("this_policy", "any_policy")), "origin": _ORIGIN}, {"delay": COUNT}
        ),
        "impact_review": record({"threshold": COUNT, "weights": _FACTORS, "text": TEXT, "origin": _ORIGIN}),
        "ttl": COUNT,
        "guards": _GUARDS,
        "monitors": told("Its findings are recorded, and stop nothing.", FLAG),
        "reviewers": REVIEWER_RULE,
        "grants": told("By class.", map_of(record(GRANT_TERMS))),
    },
)

_ROUTINE = record(
    {
        "digest": TEXT,
        "sequence_count": COUNT,
        "under": record(dict.fromkeys(("steps", "spend", "tokens", "time", "blast", "domains"), COUNT)),
        "tools": told("Keys of `routine_calls`.", map_of(TEXT)),
    }
)
_ROUTINE_CALL = record(
    {
        "profile": told("The decision's `call`.", ANY_OBJECT),
        "holding": told("A key of `holdings`.", TEXT),
        "terms": told(
            "Each is its kind, and what it is about.", list_of(list_of({"type": ["string", "array", "object"]}))
        ),
    }
)


def data_schema() -> Schema:
    compiled = record(
        {
            "revision": TEXT,
            "agents": map_of(_AGENT),
            "readings": told("How a gateway reads a tool's arguments.", map_of(_READING)),
            "routine": told("By agent: which calls need no check but these.", map_of(_ROUTINE)),
            "routine_calls": map_of(_ROUTINE_CALL),
            "holdings": told("Each state.properties under which a call can be routine.", map_of(list_of(TEXTS))),
            "awaited": told("For each sequence and cursor, the class that moves it on.", map_of(TEXTS)),
            "callees": told("The agents that each agent may start.", map_of(TEXTS)),
            "policies": map_of(_POLICY),
            "sequences": map_of(list_of(record({"class": TEXT}, {"resource": PATTERN}))),
            "conditions": map_of(
                record(
                    {"text": TEXT, "reads": list_of(PATH)},
                    {"by_vouched": told("Its rule has a result for each value of vouched().", FLAG)},
                )
            ),
            "texts": told("Literals of conditions that are not short, plain ASCII.", map_of(TEXT)),
        }
    )
    return {
        "title": "Data of the apc bundle",
        "description": "Money, blast, time and fractions are whole millionths.",
        "definitions": {"origin": record({}, ORIGIN_FIELDS)},
    } | record({"apc": record({"compiled": compiled})})
