"""Random valid manifests. The vocabulary is small, so that calls and policies often meet."""

from tests.properties.model.calls import EGRESS, PROPS, SENSITIVE, SENSITIVITIES, UNTRUSTED

TEAMS = 6
RANKS = ("lead", "aide", "temp")
CLASSES = ("read", "lookup", "write", "send", "pay")
TOOLS = ("read_page", "read_file", "find_order", "write_file", "send_mail", "send_chat", "pay", "delete_file")
CATALOGUED = TOOLS[::2]
ARGUMENTS = ("path", "copy", "amount", "kind", "to", "cc", "note")
PAIRS = ([UNTRUSTED, SENSITIVE], [EGRESS, UNTRUSTED], [SENSITIVE, EGRESS])
PERMITTING = ("file:**", "file:src/**", "file:src/*", "file:*/*", "file:**/*.py", "file:docs/**", "*:*", "copy:**")
FORBIDDING = ("file:**/.env", "file:SRC/**", "file:*.md", "file:docs/**", "copy:*", "*:src/?.py", "file:7")
TOOL_GLOBS = ("*_file", "send_*", "SEND_MAIL*", "pa?", "read_*", "*delete*")
CONDITIONS = (
    "amount <= 20",
    "0 < amount < 200",
    'kind == "draft"',
    'kind != "final" or amount > 20',
    "not has(copy)",
    "facts.owner == session.customer",
    'kind in ["draft", "final"]',
)
SHARES = (0, 0.1, 0.25, 0.5, 0.8, 1)


def world(dice):
    """A catalog, layers and roles, and teams of three agents that delegate among themselves."""
    facts = {tool: _tool_facts(dice, tool) for tool in TOOLS}
    roles = [{"role": f"role{number}", **policy(dice, 0.14)} for number in range(6)]
    layers = [{"global": f"layer{number}", **policy(dice, 0.05)} for number in range(dice.randint(0, 2))]
    for binder in roles[:2] + layers[1:]:
        binder["catalogs"] = ["shared"]
    return [
        {"catalog": "shared", "tools": {tool: facts[tool] for tool in CATALOGUED}},
        *layers,
        *roles,
        *(_agent(dice, team, rank, facts, roles) for team in range(TEAMS) for rank in RANKS),
    ]


def policy(dice, density):
    """The keys that agents, roles and layers share. Most would deny everything if they had them all."""
    sections = {
        "session": dice.keys(density, _ceilings(dice)),
        "scope": dice.keys(density / 2, _scope(dice)),
        "approvals": dice.keys(density * 1.5, _approvals(dice)),
    }
    if sections["session"]:
        sections["session"] |= dice.keys(0.7, {"on_exceeded": dice.one("suspend", "deny", *["require_approval"] * 2)})
    if dice.chance(density / 4):
        sections["session"]["require_intent"] = dice.chance(0.8)
    lists = {
        "properties": _properties(dice),
        "resources": {glob: _risk(dice) for glob in dice.some(FORBIDDING, 1, 3)},
        "rules": dice.several(lambda: _rule(dice), 1, 2),
        "irreversible": dice.some(TOOL_GLOBS, 1, 2),
        "prohibited_pairs": dice.several(lambda: _entry(dice, "pair", dice.sample(CLASSES, 2)), 1, 2),
        "prohibited_sequences": dice.several(lambda: _entry(dice, "sequence", _sequence(dice)), 1, 2),
    }
    return {key: section for key, section in sections.items() if section} | dice.keys(density * 2, lists)


def intent(dice):
    actions = dice.some(CLASSES, 3, 5)
    limits = {
        "resources": dice.some(PERMITTING, 2, 4),
        "action_resources": {dice.choice(actions): dice.some(PERMITTING, 1, 2)},
        "deny_resources": dice.some(FORBIDDING, 1, 1),
    }
    mode = dice.keys(0.8, {"mode": dice.one("strict", "require_approval", "warn", "audit")})
    return {"objective": "Do the task", "actions": actions, **dice.keys(0.35, limits), **mode}


def _agent(dice, team, rank, facts, roles):
    tools = [tool for tool in TOOLS if dice.chance(0.95)]
    bound = dice.some(roles, 0, 2)
    callees = [f"{other}{team}" for other in RANKS if dice.chance(0.3 if other == "lead" else 0.85)]
    agent = {
        "agent": f"{rank}{team}",
        "classes": list(CLASSES),
        "tools": {tool: (({} if tool in CATALOGUED else facts[tool]) | _limits(dice)) or None for tool in tools},
        **policy(dice, 0.17),
    }
    if bound:
        agent["roles"] = [role["role"] for role in bound]
    if not any("catalogs" in role for role in bound):
        agent["catalogs"] = ["shared"]
    if callees:
        agent["delegation"] = {"may_call": callees, **dice.keys(0.5, {"blast_factor": dice.one(0.333333, 0.5, 1)})}
    if rank == "temp":
        agent["entry"] = dice.chance(0.4)
    agent["intents"] = {"plain": intent(dice)}
    if pairs := agent.get("prohibited_pairs"):
        pair = pairs[0]["pair"] if isinstance(pairs[0], dict) else pairs[0]
        agent["intents"]["overriding"] = {"objective": "Do both", "actions": list(CLASSES), "overrides": [pair[::-1]]}
    return agent


def _tool_facts(dice, tool):
    facts = {"props": _props(dice), "impact": _shares(dice, "irreversibility", "blast", "sensitivity")}
    if tool != "pay":
        facts["class"] = dice.choice(CLASSES)
    if dice.chance(0.85):
        facts["resource"] = dice.one(*["file:{path}"] * 3, ["file:{path}", "copy:{copy}"], "file:{kind}/{path}", [])
    common = {
        "blast": dice.one(0.1, 0.1, 0.2, 0.35),
        "cost_usd": dice.one(0.1, 0.2, 0.000001),
        "domain": dice.one("billing", "support"),
        "ignore_args": ["note"],
    }
    rare = {
        "sensitivity": dice.choice(SENSITIVITIES),
        "cases": dice.several(lambda: _case(dice), 1, 2),
        "args": {"required": ["amount"], "properties": {name: {} for name in ARGUMENTS}},
    }
    return facts | dice.keys(0.55, common) | dice.keys(0.25, rare)


def _props(dice):
    return dice.sample(PROPS, dice.one(0, 1, 1, 1, 1, 2))


def _case(dice):
    changes = {"class": dice.choice(CLASSES), "props": _props(dice)}
    return {"when": dice.choice(CONDITIONS), **dice.at_least_one_key(changes, 2)}


def _limits(dice):
    limits = {
        "scope": dice.choice(CONDITIONS),
        "recipients": dice.one("contacts_only", ["*@shop.example"], ["Ann@*.example", "bob@mail.example"]),
    }
    return dice.keys(0.1, limits) | dice.keys(0.04, {"delegate_only": True})


def _ceilings(dice):
    return {
        "max_steps": dice.randint(3, 16),
        "max_spend_usd": dice.one(0.3, 0.6, 1),
        "max_tokens": dice.one(0, 500, 1000),
        "max_wall_clock_seconds": dice.one(60, 300, 600),
        "max_blast_radius": dice.one(0.3, 0.6, 1, 2),
        "max_irreversible": dice.randint(0, 2),
        "max_sensitivity": dice.choice(SENSITIVITIES[1:]),
        "cross_domain": dice.chance(0.2),
        "max_delegation_depth": dice.randint(0, 2),
    }


def _scope(dice):
    return {
        "resources": dice.some(PERMITTING, 2, 4),
        "deny": dice.some(FORBIDDING, 1, 2),
        "actions": dice.some(CLASSES, 3, 4),
        "data": dice.some(SENSITIVITIES, 3, 3),
    }


def _approvals(dice):
    return {
        "irreversible": dice.one("allow", "require_approval"),
        "ttl_seconds": dice.one(30, 60, 600),
        "threshold": dice.one(0.5, 0.5, 0.65, 0.8),
        "weights": {"irreversibility": 0.5, "blast": 0.5, "sensitivity": 0},
    }


def _properties(dice):
    settings = {
        "allowed_pairs": dice.some(PAIRS, 0, 2),
        "on_third": dice.one("deny", "require_approval"),
        "check": dice.one("egress", "egress", "every_call"),
        "exempt": dice.several(lambda: _selectors(dice, PERMITTING) | {"reason": "It is harmless."}, 1, 2),
    }
    return dice.at_least_one_key(settings, 4)


def _risk(dice):
    risk = {
        "props": dice.some(PROPS, 1, 1),
        "sensitivity": dice.choice(SENSITIVITIES),
        "blast": dice.one(0.1, 0.3, _shares(dice, "scope", "irreversibility", "sensitivity")),
    }
    return dice.at_least_one_key(risk, 3)


def _shares(dice, *names):
    return {name: dice.choice(SHARES) for name in names}


def _selectors(dice, resource_globs):
    selectors = {
        "tools": dice.some(TOOL_GLOBS, 1, 2),
        "classes": dice.some(CLASSES, 1, 2),
        "resources": dice.some(resource_globs, 1, 2),
        "when": dice.choice(CONDITIONS),
    }
    return dice.at_least_one_key(selectors, 3)


def _rule(dice):
    return _selectors(dice, FORBIDDING) | _effect(dice)


def _sequence(dice):
    def step():
        action = dice.choice(CLASSES)
        return {"class": action, "resource": dice.choice(FORBIDDING)} if dice.chance(0.25) else action

    return dice.several(step, 2, 3)


def _entry(dice, key, value):
    return value if dice.chance(0.4) else {key: value, **_effect(dice)}


def _effect(dice):
    return dice.keys(0.8, {"effect": dice.one("deny", "require_approval", "require_approval")})
