"""Plain teams with provenance, labels and hand-offs, edits of those keys, and the calls that tell them apart."""

import itertools
import json

from tests.properties.brute.surroundings import Surroundings
from tests.properties.brute.teams import LEAD, Style, found_under
from tests.properties.brute.vocabulary import ABSENT, CLASSES, TOOLS
from tests.properties.model.calls import PROPS
from tests.properties.worlds import PAIRS

KIND, LISTED, STRANGER, LINK, TITLE = "payee", "acct-1", "zed", "zed.example/", "plan"
THEMES = ("provenance", "labels", "hand-off")
REQUESTS = ("", TITLE, f"{STRANGER} {LINK}")
_OTHER_KEYS = ("session", "scope", "rules", "irreversible", "prohibited_pairs", "prohibited_sequences", "intents")
_VALUES = {"id": (LISTED, STRANGER, ABSENT), "other": (STRANGER, ABSENT), "body": (LINK, ABSENT), "key": ("a", "b")}
_RECORDS = (("id", "me"), ("id", "you"), ("ref", "me"))
_RESULTS = (*([{field: STRANGER, "title": TITLE, "owner": owner}] for field, owner in _RECORDS), None)


def team(dice, name, theme):
    """One theme is sure to be there, and the others may be."""
    style = Style(dice, plain=True)
    style.trusting = True
    themes = {theme, *(other for other in THEMES if dice.chance(0.2))}
    made = style.team(name)
    while "hand-off" in themes and not made.agents[LEAD].get("delegation", {}).get("may_call"):
        made = style.team(name)
    made.catalogued = dice.chance(0.3)
    for facts, prop in zip(made.facts.values(), dice.sample(PROPS, 3), strict=True):
        facts["props"] = [prop] if theme == "hand-off" or dice.chance(0.7) else []
    bounds = _bounds(dice)
    for policy in [made.role, *made.agents.values()]:
        # These have teams of their own, and would mostly hide the keys that are in question here.
        for key in (key for key in _OTHER_KEYS if dice.chance(0.8)):
            policy.pop(key, None)
        policy["properties"] = dict(bounds)
    for edit in (edit for each in sorted(themes) for edit in _EDITS[each]):
        for _ in range(dice.randint(1, 2) if edit is not _hand_off else 1):
            edit(dice, made)
    _declare_the_kind(made)
    return made


def with_outcomes(dice, team):
    """Each tool has a class of its own, so that an outcome can name all three."""
    for facts, action in zip(team.facts.values(), CLASSES, strict=True):
        facts["class"] = action
    stated = {"never": [dice.sample(CLASSES, size) for size in (1, 2, 3)], "possible": [dice.sample(CLASSES, 3)]}
    team.agents[LEAD]["outcomes"] = {
        kind: [{"id": f"{kind}-{len(steps)}", "sequence": steps} for steps in each] for kind, each in stated.items()
    }
    return team


def edited(dice, old, theme):
    new = old.copy()
    while new.documents() == old.documents():
        dice.choice([*_EDITS[theme] * 4, _props, _rule_of_two])(dice, new)
        _declare_the_kind(new)
    return new


def _declare_the_kind(team):
    """A tool may vouch only for a kind that something else names."""
    documents = team.documents()
    vouches, checks, terms = (any(found_under(key, documents)) for key in ("vouches", "trusted_args", "provenance"))
    if vouches and not (checks or terms):
        team.agents[LEAD]["provenance"] = {"kinds": {KIND: {}}}


def _bounds(dice):
    keys = {"allowed_pairs": dice.some(PAIRS, 0, 2), "check": "egress", "on_third": "deny"}
    return dice.keys(0.5, keys)


def _set(dice, mapping, key, value):
    if key in mapping and dice.chance(0.3):
        del mapping[key]
    else:
        mapping[key] = value


def _facts(dice, team, key):
    return dice.choice([*team.facts.values(), *(facts for facts in team.facts.values() if key in facts)])


def _props(dice, team):
    team.facts[dice.choice(TOOLS)]["props"] = dice.some(PROPS, 0, 2)


def _rule_of_two(dice, team):
    dice.choice(list(team.agents.values()))["properties"] = _bounds(dice)


def _terms(dice, team):
    kinds = {
        KIND: dice.keys(0.3, {"from_request": True, "allow": [dice.one("acct-*", LISTED, "*")]}),
        "url": dice.keys(0.3, {"from_request": True, "allow": ["*.example"]}),
    }
    _set(dice, dice.one(*[team.agents[LEAD]] * 3, *team.agents.values()), "provenance", {"kinds": kinds})


def _checked(dice, team):
    if dice.chance(0.2):
        _set(dice, _facts(dice, team, "text_args"), "text_args", ["body"])
        return
    facts = _facts(dice, team, "trusted_args")
    _set(dice, facts, "trusted_args", dict.fromkeys(dice.one(["id"], ["id"], ["id", "other"]), KIND))
    if "args" not in facts and dice.chance(0.5):
        facts["args"] = {"required": ["id"], "properties": {name: {"type": "string"} for name in (*_VALUES, "note")}}


def _vouches(dice, team):
    narrowing = dice.keys(0.35, {"named_by": "title", "for": dice.some(CLASSES, 1, 2)})
    narrowing |= dice.keys(0.25, {"only_if": {"owner": dice.one("me", "*")}})
    vouch = {"kind": KIND, "field": dice.one("[].id", "[].id", "[].ref"), **narrowing}
    _set(dice, _facts(dice, team, "vouches"), "vouches", [vouch])


def _vouched(dice, team):
    agent, when = dice.one(team.agents[LEAD], *team.agents.values()), dice.one(*["vouched()"] * 3, "not vouched()")
    if (draw := dice.random()) < 0.6:
        for policy in [team.role, *team.agents.values()] if dice.chance(0.7) else [agent]:
            _set(dice, policy.setdefault("properties", {}), "exempt", [{"when": when}])
    elif draw < 0.8 and agent["tools"]:
        _set(dice, dice.choice(list(agent["tools"].values())), "scope", when)
    else:
        _set(dice, agent, "rules", [{"classes": dice.some(CLASSES, 1, 1), "when": when}])


def _writes(dice, team):
    _set(dice, _facts(dice, team, "writes"), "writes", _place(team, dice.one("{key}", "a", "a", "b")))


def _reads(dice, team):
    _set(dice, _facts(dice, team, "reads"), "reads", _place(team, dice.one("{key}", "a", "a", "*")))
    if dice.chance(0.1):
        team.agents[LEAD]["scope"] = {"data": ["confidential"]}


def _place(team, name):
    return f"{team.name}-memory:{name}"


def _hand_off(dice, team):
    parents = [agent for agent in team.agents.values() if agent.get("delegation", {}).get("may_call")]
    delegation = dice.one(*[team.agents[LEAD]] * 4, *parents)["delegation"]
    if delegation.pop("inherit_session_properties", True):
        delegation["inherit_session_properties"] = False
        for callee in dice.some(delegation["may_call"], 1, len(delegation["may_call"])):
            team.agents[callee]["returns"] = {"type": "boolean"}


_EDITS = {"provenance": [_terms, _checked, _vouches, _vouched], "labels": [_writes, _reads], "hand-off": [_hand_off]}


def calls(tool, documents):
    """Pairs of arguments and a result, as JSON."""
    facts = [document["tools"][tool] for document in documents if tool in document.get("tools", {})]
    stated = json.dumps([list(found_under(key, facts)) for key in ("trusted_args", "text_args", "required")])
    places = json.dumps([list(found_under(key, facts)) for key in ("writes", "reads")])
    names = [name for name in _VALUES if f'"{name}"' in stated or f"{{{name}}}" in places]
    for values in itertools.product(*map(_VALUES.get, names)):
        args = {name: value for name, value in zip(names, values, strict=True) if value is not ABSENT}
        for result in _RESULTS if any(found_under("vouches", facts)) else [None]:
            yield json.dumps(args), json.dumps(result)


def surroundings(team, documents):
    """What a session may start in, as far as these could notice. An older policy may have stored any labels."""
    noticed = (True, *(any(found_under(key, documents)) for key in ("named_by", "from_request")))
    stores = ([], PROPS[:1], PROPS[1:2], PROPS[:2]) if any(found_under("reads", documents)) else [[]]
    return [
        Surroundings(request, labels=frozenset((_place(team, "a"), label) for label in labels))
        for labels in stores
        for request in itertools.compress(REQUESTS, noticed)
    ]


def versions(dice, count):
    themes = THEMES * (count // len(THEMES))
    old = [with_outcomes(dice, team(dice, f"t{number}", theme)) for number, theme in enumerate(themes)]
    new = [edited(dice, each, theme) for each, theme in zip(old, themes, strict=True)]
    # Most edits add a key, and so half are undone instead.
    old[::2], new[::2] = new[::2], old[::2]
    return old, new
