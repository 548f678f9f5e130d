"""`apc diff` on random guard rails and their edits, against random sessions on two real OPAs."""

import json
from collections import Counter
from functools import partial

import pytest
from apc.analysis.calls.concrete import Example
from apc.analysis.diff.lockstep import run_in_lockstep
from apc.analysis.sessions.setting import Setting

from apc.analysis.diff.widenings import widenings
from tests.analysis.test_trust import LIMITS, C, together
from tests.properties.seeds import Dice, seeds

PAIRS, SESSIONS, STEPS = 12, 2, 10
ASK = "require_approval"
TEXTS = ["hello", "hello", "https://a.example/", "https://b.example/", "123-45-6789", "word " * 70, [None]]
LIMITS_OF = {
    "tools": [["pay"], ["send"], ["*"]],
    "max": [1, 2],
    "per": ["session", "session", "user", "agent"],
    "effect": ["deny", ASK],
    "window_seconds": [None, None, 10, 20],
    "sum": [None, None, "amount"],
}
# Each part of a manifest, with the values that it may have. None leaves it out.
PARTS = {
    **{f"limit.{key}": values for key, values in LIMITS_OF.items()},
    "distinct": [None, *({"distinct": "*:*", "max": 1, "tools": t, "effect": ASK} for t in (["pay"], ["*"]))],
    "egress": [None, {"allow": ["a.example"]}, {"allow": ["*.example"]}],
    "content": [None, {"deny": ["us_ssn"]}, {"deny": ["us_ssn"], "effect": ASK}],
    "style": [None, *({"profile": {"limits": {"sentence_words": most}}} for most in (30, 90))],
    "credentials": [None, {"crm": ["read"]}, {"crm": ["read", "write"]}],
    "session": [None, {"max_denials": 1}, {"max_lifetime_spend_usd": 1}, {"max_steps": 2, "on_exceeded": ASK}],
    "rules": [None, None, [{"tools": ["send"], "effect": ASK}]],
    "approvals": [None, {"grants": [{"classes": ["pay", "send"], "max_uses": STEPS, "ttl_seconds": 600}]}],
    "enforcement": [None, None, None, "monitor"],
    "send.props": [[C], [C], []],
    "send.text_args": [["body"], ["body"], None],
    "pay.cost_usd": [0.5, 1],
    "pay.resource": ["host:{to|host}", "site:{to|host}"],
}


def manifest(parts):
    def under(prefix):
        own = ((key.rpartition("."), value) for key, value in parts.items() if value is not None)
        return {name: value for (start, _, name), value in own if start == prefix}

    keys = under("")
    limits = [under("limit"), *([keys.pop("distinct")] if "distinct" in keys else [])]
    tools = {"pay": {"props": []} | under("pay"), "send": {"resource": "host:{to|host}"} | under("send")}
    return [{"agent": "a", "tools": tools, "limits": limits, **keys}]


def wander(dice, root, lockstep):
    lockstep.open({})
    for _ in range(STEPS):
        args = {"to": dice.choice("aab") + ".example", "amount": dice.choice([0, 1, 1]), "body": dice.choice(TEXTS)}
        call = dice.choice(["pay", "send"]), Example({("args", name): value for name, value in args.items()})
        match dice.randrange(12):
            case 0:
                lockstep.reopen()
            case 1:
                lockstep.on_each(lambda stage: stage.wait(15_000_000))
            case 2:
                lockstep.both(
                    partial(lambda stage, s: stage.credential((root,), "crm", s), s=dice.choice(["read", "write"]))
                )
            case _:
                effects = lockstep.both(partial(lambda stage, made: stage.call((root,), *made), made=call))
                for stage, effect in zip(lockstep.stages, effects, strict=True):
                    if effect == ASK:
                        stage.approve(grant=True)
                        assert stage.call((root,), *call)


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_is_wider_where_diff_has_proved_that_none_is(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    before = [{key: dice.choice(values) for key, values in PARTS.items()} for _ in range(PAIRS)]
    after = [parts | {key: dice.choice(PARTS[key]) for key in dice.sample(sorted(PARTS), 3)} for parts in before]
    cases = [dict(enumerate(map(manifest, versions))) for versions in (before, after)]
    with together(tmp_path / "old", cases[0]) as old, together(tmp_path / "new", cases[1]) as new:
        for case in range(PAIRS):
            root, sides = f"a/{case}", dice.sample([old, new], 2)
            found = widenings(*sides, root, LIMITS.afresh(), most=1)
            tally[verdict := "wider" if found.differences else "unknown" if found.doubts else "safe"] += 1
            for _ in range(SESSIONS if verdict == "safe" else 0):
                difference = run_in_lockstep([Setting(side, root, None) for side in sides], partial(wander, dice, root))
                assert difference is None, json.dumps(
                    [cases[0][case], cases[1][case], sides[0] is old, difference.steps]
                )
    print(dict(tally))
    assert min(tally["safe"], tally["wider"]) > 0
