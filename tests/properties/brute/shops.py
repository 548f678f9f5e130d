"""Small random manifests with records and prerequisites, and random steps for their sessions."""

from decimal import Decimal

from tests.properties.model.findings import ASK

ORDER = "seen.order[id]"
KEPT = ["status", "total"]
CONDITIONS = [
    f'{ORDER}.status == "open"',
    f'{ORDER}.status != "paid"',
    f"has({ORDER})",
    f"not has({ORDER})",
    f"has({ORDER}.total)",
    f"amount <= {ORDER}.total",
    f"age({ORDER}) < 60",
    f"age({ORDER}) < 600",
    f"age({ORDER}) > 60",
    'seen.order[ref].status == "open"',
    "len(seen.order) < 2",
    "len(seen.order) > 0",
    'all(each.status == "open" for each in seen.order)',
    'any(each.status == "open" for each in seen.order)',
]
LISTS = [{"order": {"each": "orders[]", "key": key, "keep": KEPT}} for key in ("id", "id", "ref")]
ONE = [{"order": {"key": f"args.{key}", "keep": keep}} for key, keep in (("id", KEPT), ("id", KEPT[:1]), ("ref", KEPT))]
FORGETS = [None, None, ["order"], {"order": "args.id"}, {"order": "args.ref"}]
# Each part of a manifest, with the values that it may have. None leaves it out.
PARTS = {
    "look.remembers": [*LISTS, ONE[0], {"order": LISTS[0]["order"] | {"keep": [*KEPT, "note"]}}],
    "look.reads": [None, None, "doc:{id}"],
    "look.forgets": [None, *FORGETS],
    "edit.remembers": [None, None, None, *ONE],
    "edit.forgets": FORGETS,
    "pay.forgets": FORGETS,
    "pay.scope": [*[None] * 5, *CONDITIONS],
    "rules": [*[None] * 14, *([{"tools": ["pay"], "when": each, "effect": ASK}] for each in CONDITIONS)],
    "limit.max": [100, 100, 2, f"{ORDER}.total", f"{ORDER}.total"],
    "limit.per": ["session", ["session", "resource"]],
    "limit.except_failed": [None, None, True],
    "required.after": [None, None, ["look"], ["look"], ["edit"], ["look", "edit"]],
    "required.same": [None, None, ["id"], ["ref"], ["id", "ref"]],
    "required.within_seconds": [None, None, 60, 600],
    "required.unless_since": [None, None, ["edit"], ["pay"]],
    "required.once": [None, None, True],
    "required.effect": [None, None, ASK],
    "aide": [None, None, {}, {"returns": {"enum": ["yes"]}}],
}
LABELLING = {"add_labels": {"doc:a": ["untrusted_input"]}}
OUTCOMES = {
    "never": [
        {"id": "at-all", "sequence": ["pay"]},
        {"id": "twice", "sequence": ["pay", "pay"]},
        {"id": "unseen", "sequence": ["pay"], "without": ["look"]},
        {"id": "twice-on-one-look", "sequence": ["pay", "pay"], "without": ["look"]},
        {"id": "stale", "sequence": ["edit", "pay"], "without": ["look"]},
    ],
    "at_most": [{"id": "paid", "tools": ["pay"], "sum": "amount", "max": 2}],
}


def drawn(dice):
    return {key: dice.choice(values) for key, values in PARTS.items()}


def edited(dice, parts):
    key = dice.choice([key for key in PARTS if parts["required.after"] or not key.startswith("required.")])
    return parts | {key: dice.choice([each for each in PARTS[key] if each != parts[key]])}


def documents(name, parts):
    def under(prefix):
        own = ((key.rpartition("."), value) for key, value in parts.items() if value is not None)
        return {last: value for (start, _, last), value in own if start == prefix}

    keys = under("")
    aide = keys.pop("aide", None)
    tools = {tool: {"props": []} | under(tool) for tool in ("look", "edit", "pay")}
    tools["pay"]["resource"] = "order:{id}"
    shop = {"agent": name, "tools": tools, "outcomes": OUTCOMES, **keys}
    shop["limits"] = [{"tools": ["pay"], "sum": "amount"} | under("limit")]
    if parts["required.after"]:
        shop["requires"] = [{"tools": ["pay"]} | under("required")]
    if aide is None:
        return [shop]
    shop["delegation"] = {"may_call": [f"{name}-aide"], "inherit_session_properties": not aide}
    return [shop, {"agent": f"{name}-aide", "entry": False, "tools": tools, **aide}]


def step(dice, principals):
    """In the form of a scenario's. Few values are drawn, so that calls meet each other's records."""

    def order():
        fields = {"status": dice.one("open", "open", "paid"), "total": dice.one(1, 2, 5), "note": dice.one(1, 2)}
        return names() | dice.keys(0.9, fields)

    def names():
        return {"id": dice.one("a", "a", "b"), "ref": dice.one("a", "a", "b")}

    if dice.chance(0.12):
        return dice.one(*({"wait": Decimal(seconds)} for seconds in (100, 100, 1000)), LABELLING)
    call = {"call": dice.one("look", "look", "edit", "pay", "pay", "pay"), "by": dice.choice(principals)}
    result = {"result": order() | {"orders": dice.several(order, 1, 2)}}
    return call | {"args": names() | {"amount": dice.one(1, 1, 2)}} | dice.one(*[result] * 6, {"failed": True}, {})
