"""`apc verify` and `apc diff` against random sessions with records and prerequisites, on the real gate."""

from collections import Counter
from contextlib import closing

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.verify.report import verify
from apc.scenarios.grammar import ROOT
from apc.scenarios.stage import Stage
from tests.properties.brute import shops
from tests.properties.brute.every_move import RANK
from tests.properties.model.findings import ALLOW, ASK, DENY
from tests.properties.seeds import Dice, seeds
from tests.properties.test_every_move import LIMITS, subject_of

SHOPS = 10
SESSIONS = 16
STEPS = 14


def effect_of(stage, step):
    return next(stage.decisions(step)).effect


def played(dice, name, has_an_aide, subjects):
    """The steps of one session that every side admits or asks about, with their effects, up to the first difference."""
    with closing(stage_of(subjects[0])) as tight, closing(stage_of(subjects[-1])) as loose:
        stages, asked = [tight, loose][-len(subjects) :], []
        for stage in stages:
            effect_of(stage, {"open": {"agent": name}})
            if has_an_aide:
                effect_of(stage, {"delegate": f"{name}-aide", "as": "aide"})
        for _ in range(STEPS):
            is_again = asked and dice.chance(0.3)
            step = dice.choice(asked) if is_again else shops.step(dice, [ROOT, *["aide"] * has_an_aide])
            if "call" not in step:
                for stage in stages:
                    stage.act(step)
                yield step, []
            elif (effect := effect_of(loose, step)) != DENY:
                yield step, (effects := [*(effect_of(stage, step) for stage in stages[:-1]), effect])
                if len(set(effects)) > 1:
                    return
                asked += [step] * (effect == ASK)
                for stage in stages if effect == ASK and len(stages) > 1 and not is_again else ():
                    stage.act({"approve": "last"})


def stage_of(subject):
    return Stage(subject.engine, descriptions=subject.descriptions)


def is_a_gain(move):
    _, effects = move
    return bool(effects) and RANK[effects[-1]] > RANK[effects[0]]


def reaches(calls, kind, outcome):
    if kind == "at_most":
        return sum(call["args"]["amount"] for call in calls if call["call"] == "pay") > outcome["max"]
    tools, (*earlier, last), without = [call["call"] for call in calls], outcome["sequence"], outcome.get("without", ())
    ends = (tools[:place] for place, tool in enumerate(tools) if tool == last)
    if not earlier:
        return any(set(before).isdisjoint(without) for before in ends)
    starts = (before[place + 1 :] for before in ends for place, tool in enumerate(before) if [tool] == earlier)
    return any(set(between).isdisjoint(without) for between in starts)


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_contradicts_a_proof(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    drawn = {f"shop{number}": shops.drawn(dice) for number in range(SHOPS)}
    with subject_of(tmp_path, [shops.documents(*each) for each in drawn.items()]) as subject:
        statuses = {(each.claim.agent, each.claim.outcome.id): each.status for each in verify(subject, LIMITS).results}
        for name, parts in drawn.items():
            sessions = (played(dice, name, parts["aide"] is not None, [subject]) for _ in range(SESSIONS))
            admitted = [[step for step, effects in session if effects == [ALLOW]] for session in sessions]
            for kind, outcome in ((kind, each) for kind, own in shops.OUTCOMES.items() for each in own):
                found = next((calls for calls in admitted if reaches(calls, kind, outcome)), None)
                assert not (found and statuses[name, outcome["id"]] == "proved"), repr([parts, outcome, found])
                tally[statuses[name, outcome["id"]], "reached" if found else "not reached"] += 1
    print(dict(tally))
    # Otherwise its silence would mean little.
    assert min(tally["proved", "not reached"], tally["violated", "reached"]) > 0


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_gains_from_a_change_that_diff_has_proved_safe(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    before = {f"shop{number}": shops.drawn(dice) for number in range(SHOPS)}
    after = {name: shops.edited(dice, parts) for name, parts in before.items()}
    old, new = ([shops.documents(*each) for each in version.items()] for version in (before, after))
    with subject_of(tmp_path / "old", old) as one, subject_of(tmp_path / "new", new) as other:
        verdicts = {each["agent"]: each["verdict"] for each in compare(one, other, LIMITS).to_json()["agents"]}
        for name, versions in ((name, [before[name], after[name]]) for name in before):
            has_an_aide = all(parts["aide"] is not None for parts in versions)
            is_safe = all(verdicts[each] in ("equivalent", "narrower") for each in {name, f"{name}-aide"} & {*verdicts})
            # The others are played only until one shows that a gain can be found.
            count = 2 * SESSIONS * (is_safe or not tally[False, True])
            sessions = (list(played(dice, name, has_an_aide, [one, other])) for _ in range(count))
            found = next((steps for steps in sessions if any(map(is_a_gain, steps))), None)
            assert not (found and is_safe), repr([*versions, found])
            tally[is_safe, bool(found)] += 1
    print(dict(tally))
    assert min(tally[True, False], tally[False, True]) > 0
