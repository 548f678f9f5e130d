"""Random valid manifests with guard rails. Each team has few of them, since one finding hides another of its code."""

from tests.properties.model.calls import EGRESS
from tests.properties.model.findings import ASK, DENY
from tests.properties.worlds import RANKS

THEMES = ("limits", "lifetime", "sums", "denials", "egress", "limits", "content", "style", "credentials", "style")
TEAMS = len(THEMES)
CLASSES = ("read", "pay", "send", "draft")
SYSTEMS = {"crm": ("read", "write", "admin"), "billing": ("read", "refund")}
WINDOWS = (30, 60)
TOOLS = {
    "read_file": {"class": "read", "resource": "file:{path}"},
    "read_folder": {"class": "read", "resource": "file:{folder|tree}"},
    "pay_invoice": {"class": "pay", "resource": "invoice:{id}", "props": [EGRESS]},
    "pay_batch": {"class": "pay", "props": [EGRESS]},
    "fetch_page": {"class": "read", "resource": ["host:{server}", "site:{url|host}"]},
    "send_hook": {"class": "send", "trusted_args": {"url": "url"}, "props": [EGRESS]},
    "send_chat": {"class": "send", "text_args": ["body"], "props": [EGRESS]},
    "send_mail": {
        "class": "send",
        "text_args": ["subject", "body"],
        "props": [EGRESS],
        "cases": [{"when": 'kind == "draft"', "class": "draft", "props": []}],
    },
}
PAYING = ({"classes": ["pay"]}, {"tools": ["PAY_*"]}, {"tools": ["*_invoice", "send_*"], "classes": ["pay"]})
SELECTORS = (*PAYING, {"tools": ["*"]}, {"classes": ["read", "send"]}, {"tools": ["read_file", "*_invoice"]})
HOSTS = ("corp.example", "*.corp.example", "partner.example", "*.partner.example", "*.example", "w???.corp.example")
KINDS = ("payment_card", "iban", "us_ssn", "email", "phone", "secret_key", {"name": "badge", "pattern": r"EMP-\d{6}"})
# Each has a sample text exactly one width outside it, or exactly at its limit.
BANDS = {
    "mean_sentence_words": ([10, 15], [8, 12], [15, 20]),
    "mean_paragraph_words": ([30, 40], [30, 45]),
    "mean_word_letters": ([5, 6], [4, 8]),
    "long_word_share": ([0, 0.5], [0.1, 0.3], [0.4, 0.8]),
}
LONGEST = {"sentence_words": (15, 20), "paragraph_words": (30, 38)}


def world(dice):
    """A catalog, up to two layers, and teams of three agents and two roles. Each team stresses one of the THEMES."""
    costs = {tool: dice.keys(0.7, {"cost_usd": dice.one(0.1, 0.1, 0.2, 0.000001)}) for tool in TOOLS}
    return [
        {
            "catalog": "shared",
            "tools": {tool: {"props": [], "blast": 0.1, **TOOLS[tool], **costs[tool]} for tool in TOOLS},
        },
        *(_layer(dice, number) for number in range(dice.one(0, 1, 1, 2))),
        *(document for team in range(TEAMS) for document in _team(dice, team)),
    ]


def rail(dice, theme):
    """The keys that give one policy one guard rail."""
    match theme:
        case "limits":
            return {"limits": _limits(dice, "calls", "calls", "sum", "distinct", "distinct")}
        case "sums":
            return {"limits": _limits(dice, "sum")}
        case "lifetime":
            return {"session": {"max_lifetime_spend_usd": dice.one(0.3, 0.5, 0.8, 1.2)}}
        case "denials":
            return {"session": {"max_denials": dice.randint(0, 4)}}
        case "egress":
            return {"egress": {"allow": dice.some(HOSTS, 2, 4)}}
        case "content":
            return {"content": {"deny": dice.some(KINDS, 2, 5), **_effect(dice)}}
        case "style":
            return {"style": dice.keys(0.92, {"profile": _profile(dice)})}
        case "credentials":
            return {"credentials": dice.keys(0.9, {name: _scopes(dice, name) for name in SYSTEMS})}


def intent(dice):
    return {
        "objective": "Do the task",
        "actions": dice.some(CLASSES, 2, 3),
        "mode": dice.one("strict", ASK, ASK, "warn"),
    }


def _layer(dice, number):
    theme = "limits" if dice.chance(0.3) else dice.choice(THEMES)
    return {"global": f"layer{number}", "classes": list(CLASSES), **rail(dice, theme)}


def _team(dice, team):
    roles = [{"role": f"role{team}{letter}", **_policy(dice, THEMES[team], 0.6)} for letter in "ab"]
    yield from roles
    for rank in RANKS:
        agent = {
            "agent": f"{rank}{team}",
            "catalogs": ["shared"],
            "tools": {tool: None for tool in TOOLS if tool != "pay_batch" or dice.chance(0.9)},
            "delegation": {"may_call": [f"{other}{team}" for other in dice.some(RANKS, 2, 3)]},
            "intents": {"plain": intent(dice)},
            **dice.keys(0.6, {"roles": [role["role"] for role in dice.some(roles, 1, 2)]}),
            **dice.keys(0.2, {"enforcement": "monitor"}),
            # Without them an agent gets no token, and no other rail would be tried on one.
            **(rail(dice, "credentials") if dice.chance(0.7) else {}),
        }
        yield agent | _policy(dice, THEMES[team], 0.6)


def _policy(dice, theme, density):
    parts = [
        *([rail(dice, theme)] if dice.chance(density) else []),
        *(rail(dice, other) for other in dict.fromkeys(THEMES) if other != theme and dice.chance(0.05)),
        *_other_checks(dice, 0.2 if theme in ("denials", "style") else 0.06),
    ]
    session = {key: value for part in parts for key, value in part.get("session", {}).items()}
    return {key: value for part in parts for key, value in part.items()} | ({"session": session} if session else {})


def _other_checks(dice, density):
    """Pausing, probing and style all depend on what else denies or asks."""
    ceilings = {
        "max_steps": dice.randint(4, 10),
        "max_spend_usd": 0.6,
        "max_wall_clock_seconds": dice.one(60, 120),
        "max_blast_radius": 0.5,
        "max_delegation_depth": 1,
        "require_intent": True,
    }
    checks = [
        {"rules": [{"classes": dice.some(CLASSES, 1, 2), **_effect(dice)}]},
        {"irreversible": [dice.one("send_*", "send_chat", "pay_*")]},
        {"session": dice.at_least_one_key(ceilings, 2) | {"on_exceeded": dice.one("suspend", DENY, ASK)}},
    ]
    return [check for check in checks if dice.chance(density)]


def _limits(dice, *measures):
    limits = [
        _limit(dice, dice.choice(measures)) | dice.keys(0.5, {"id": f"limit{number}"})
        for number in range(dice.one(1, 1, 2))
    ]
    if "id" not in limits[0] and dice.chance(0.3):
        # Two limits on one count.
        wider = {"max": limits[0]["max"] * 2 + 1, "effect": DENY} | dice.keys(0.5, {"window_seconds": 90})
        limits.append(limits[0] | wider)
    return limits


def _limit(dice, measure):
    per = dice.one("session", "agent", "user", *(() if measure == "distinct" else ("resource",)))
    measures = {
        "calls": {"max": dice.one(0, 1, 1, 2, 2, 3, 4), **dice.choice(SELECTORS)},
        "sum": {"sum": dice.one("amount", "items[].amount"), "max": dice.one(0.3, 40, 60, 200), **dice.choice(PAYING)},
        "distinct": {
            "distinct": dice.one("file:**", "FILE:/repo/src/**", "invoice:*", "*:*"),
            "max": dice.randint(1, 3),
            **dice.one({}, {}, *SELECTORS[3:]),
        },
    }
    return {
        **measures[measure],
        **({} if per == "session" and dice.chance(0.5) else {"per": per}),
        **dice.keys(0.45, {"window_seconds": dice.choice(WINDOWS)}),
        **_effect(dice),
    }


def _profile(dice):
    def drawn(options):
        return {metric: dice.choice(values) for metric, values in dice.at_least_one_key(options, 2).items()}

    return dice.at_least_one_key({"bands": drawn(BANDS), "limits": drawn(LONGEST)}, 2)


def _scopes(dice, system):
    return [scope for scope in SYSTEMS[system] if dice.chance(0.8)] or ["read"]


def _effect(dice):
    return dice.keys(0.7, {"effect": dice.one(DENY, ASK, ASK)})
