"""One policy's `limits`, held against every admitted call of the store."""

import math
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from tests.properties.model import globs
from tests.properties.model.calls import Call
from tests.properties.model.conditions import exact
from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.policies import name_of


class Use(NamedTuple):
    """A call, with when and for whom it was made. `binds` has the chain's agents for each policy in force."""

    call: Call
    at: Fraction
    session: int
    user: str | None
    binds: dict


def of_call(policy, use, admitted):
    name = name_of(policy)
    for entry, limit in enumerate(policy.get("limits", [])):
        if _selects(limit, use.call):
            window = exact(limit["window_seconds"]) if "window_seconds" in limit else math.inf
            counted = [each for each in admitted if name in each.binds and _selects(limit, each.call)]
            recent = [each for each in counted if use.at - each.at < window]
            fails = _fails(limit, name, use, recent)
            effect = limit.get("effect", DENY) if fails else PASS
            yield Finding("limit", effect, entry, name, cases=_cases(limit, name, use, counted, fails))


def has_twin(policy, tool, facts, args):
    """Whether an argument differs only in letter case from one that a limit on the tool adds up."""
    classes = {facts.get("class", tool), *(case["class"] for case in facts.get("cases", []) if "class" in case)}
    return any(
        _has_twin(args, limit["sum"].replace("[]", "").split("."))
        for limit in policy.get("limits", [])
        if "sum" in limit and _is_about(limit, tool, classes)
    )


def _has_twin(value, names):
    if isinstance(value, list):
        return any(_has_twin(item, names) for item in value)
    if not names or not isinstance(value, dict):
        return False
    is_here = any(key != names[0] and key.lower() == names[0].lower() for key in value)
    return is_here or _has_twin(value.get(names[0]), names[1:])


def _selects(limit, call):
    return _is_about(limit, call.tool, {call.action})


def _is_about(limit, tool, classes):
    return globs.any_forbids(limit.get("tools", ["*"]), [tool]) and not classes.isdisjoint(
        limit.get("classes", classes)
    )


def _fails(limit, policy, use, earlier):
    owners = _owners(limit, policy, use)
    return not owners or any(
        _exceeds(limit, use.call, [each.call for each in earlier if owner in _owners(limit, policy, each)])
        for owner in owners
    )


def _owners(limit, policy, use):
    """Whose counts a call goes to."""
    return {
        "session": {use.session},
        "agent": use.binds[policy],
        "user": {use.user and _folded(use.user)},
        "resource": set(map(_folded, use.call.resources)),
    }[limit.get("per", "session")]


def _folded(name):
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in letters if not each.isspace() and unicodedata.category(each) != "Cf")


def _exceeds(limit, call, earlier):
    if "distinct" not in limit:
        return sum(_amount(limit, each) for each in [*earlier, call]) > exact(limit["max"])
    seen, named = {resource for each in earlier for resource in _matching(limit, each)}, _matching(limit, call)
    return any(map(globs.is_folder, named)) or (not named <= seen and len(seen | named) > limit["max"])


def _matching(limit, call):
    return {resource for resource in call.resources if globs.forbids(limit["distinct"], resource)}


def _amount(limit, call):
    """One that cannot be read is over every `max`, both now and for as long as it counts."""
    return _sum(call.inputs.args, limit["sum"].replace("[]", ".[]").split(".")) if "sum" in limit else 1


def _sum(value, path):
    if not path:
        return exact(value) if type(value) in (int, float) and value >= 0 else math.inf
    if path[0] == "[]":
        # In an empty list the amount is missing.
        return sum(_sum(item, path[1:]) for item in value) if isinstance(value, list) and value else math.inf
    return _sum(value.get(path[0]), path[1:]) if isinstance(value, dict) else math.inf


def _cases(limit, policy, use, counted, fails):
    measure = next((key for key in ("sum", "distinct") if key in limit), "calls")
    cases = {
        f"{measure} per {limit.get('per', 'session')}": True,
        "window": "window_seconds" in limit and _fails(limit, policy, use, counted),
        "unreadable amount": _amount(limit, use.call) == math.inf,
        "other sessions": fails
        != _fails(limit, policy, use, [each for each in counted if each.session == use.session]),
    }
    return tuple(filter(cases.get, cases))
