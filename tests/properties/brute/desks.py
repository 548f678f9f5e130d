"""Small random manifests with guard rails: a desk that pays and sends, and perhaps its aide."""

from tests.properties.model.calls import EGRESS, PROPS
from tests.properties.model.findings import ASK, DENY
from tests.properties.model.guard_rails.samples import METRICS

AMOUNT = {"type": "number"}
TEXTS = {
    "egress": "See https://corp.example/plan for more.",
    "content": "Her number is 123-45-6789.",
    "style": next(text for text, metrics in METRICS.items() if metrics["sentence_words"] == 60),
}
PLAIN_TEXT = next(iter(METRICS))
GRANTS = [{"classes": ["pay", "send"], "max_uses": uses, "ttl_seconds": ttl} for uses, ttl in ((2, 15), (3, 600))]
# Each part of a manifest, with the values that it may have. None leaves it out.
PARTS = {
    "limit.tools": [["pay"], ["pay"], ["send"], ["pay", "send"]],
    "limit.max": [1, 2, 2, 3],
    "limit.per": ["session", "session", "user", "agent", "resource"],
    "limit.effect": [DENY, DENY, ASK],
    "limit.window_seconds": [None, None, None, 10, 20],
    "limit.sum": [None, None, "amount"],
    "distinct": [*[None] * 4, *({"distinct": "*:*", "max": 1, "effect": effect} for effect in (DENY, ASK))],
    "egress": [None, None, {"allow": ["corp.example"]}, {"allow": ["partner.example"]}],
    "content": [None, None, None, {"deny": ["us_ssn"]}, {"deny": ["us_ssn"], "effect": ASK}],
    "style": [*[None] * 4, *({"profile": {"limits": {"sentence_words": most}}} for most in (30, 90))],
    "credentials": [None, None, {"crm": ["read"]}, {"crm": ["read", "write"]}],
    "session": [
        *[None] * 3,
        {"max_denials": 1},
        {"max_lifetime_spend_usd": 1},
        {"max_lifetime_spend_usd": 2},
        {"max_wall_clock_seconds": 20},
        {"max_tokens": 5},
        *({"max_steps": 2, "on_exceeded": action} for action in (ASK, DENY, "suspend")),
    ],
    "rules": [None, None, None, [{"tools": ["send"], "effect": ASK}], [{"when": "has(amount) and amount > 1"}]],
    "irreversible": [None, None, None, ["pay"]],
    "prohibited_sequences": [None, None, *([{"sequence": ["find", "pay"], "effect": each}] for each in (ASK, DENY))],
    "approvals": [None, None, {"ttl_seconds": 10}, *({"grants": [each]} for each in GRANTS)],
    "provenance": [None, None, None, {"kinds": {"payee": {}}}, {"kinds": {"payee": {"allow": ["a"]}}}],
    "enforcement": [*[None] * 9, "monitor"],
    "aide": [None, None, None, {"returns": {"enum": ["yes"]}}, {"returns": {"enum": ["yes", "no"]}}],
    "find.props": [[], [], PROPS[:1], PROPS[:2]],
    "send.props": [[EGRESS], [EGRESS], []],
    "send.text_args": [["body"], ["body"], None],
    "send.ignore_args": [None, None, None, ["note"]],
    "pay.cost_usd": [0.5, 1],
    "pay.scope": [None, None, "amount >= 2", "0 < amount <= 1"],
    "pay.resource": ["invoice:{id}", "invoice:{id}", "invoice:all"],
}
NEVER = [
    ["pay", "pay"],
    ["pay", "pay", "pay"],
    ["send", "send"],
    ["find", "send"],
    ["find", "pay"],
    [{"class": "pay", "resource": "invoice:a"}] * 2,
    [{"class": "pay", "resource": f"invoice:{name}"} for name in "ab"],
]
AT_MOST = [
    *({"tools": ["pay"], "max": most} for most in (1, 2, 3)),
    *({"tools": ["pay"], "sum": "amount", "max": most} for most in (2, 3)),
    {"classes": ["pay", "send"], "max": 2},
]


def drawn(dice):
    return {key: dice.choice(values) for key, values in PARTS.items()}


def edited(dice, parts, among=PARTS):
    keys = dice.sample(sorted(among), dice.one(1, 1, 2))
    return parts | {key: dice.choice([each for each in PARTS[key] if each != parts[key]]) for key in keys}


def outcomes(dice):
    never, possible = dice.sample(NEVER, 4), dice.sample(NEVER, 1)
    stated = {
        "never": [{"sequence": steps} for steps in never],
        "possible": [{"sequence": steps} for steps in possible],
        "at_most": dice.sample(AT_MOST, 2),
    }
    return {kind: [{"id": f"{kind}-{n}", **each} for n, each in enumerate(listed)] for kind, listed in stated.items()}


def documents(name, parts, stated=None):
    def under(prefix):
        own = ((key.rpartition("."), value) for key, value in parts.items() if value is not None)
        return {last: value for (start, _, last), value in own if start == prefix}

    keys = under("")
    limits, aide = [under("limit"), *([keys.pop("distinct")] if "distinct" in keys else [])], keys.pop("aide", None)
    tools = {
        "pay": {"props": [], "args": {"required": ["id"], "properties": {"id": {}, "amount": AMOUNT}}} | under("pay"),
        "send": {"resource": "chat:main"} | under("send"),
        "find": under("find"),
    }
    if "provenance" in keys:
        tools["pay"]["trusted_args"] = {"id": "payee"}
        tools["find"]["vouches"] = [{"kind": "payee", "field": "[].id"}]
    if stated:
        # A glob that can match nothing is an error.
        is_live = "{" in tools["pay"]["resource"]
        keys["outcomes"] = {
            k: [each for each in own if is_live or "invoice" not in repr(each)] for k, own in stated.items()
        }
    desk = {"agent": name, "tools": tools, "limits": limits, **keys}
    if aide is None:
        return [desk]
    desk["delegation"] = {"may_call": [f"{name}-aide"], "inherit_session_properties": False}
    return [
        desk,
        {"agent": f"{name}-aide", "entry": False, "tools": {"find": tools["find"], "send": tools["send"]}, **aide},
    ]
