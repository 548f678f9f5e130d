"""`apc diff` against every short session of small random manifests and their edits, tried on a real OPA."""

import json
from collections import Counter

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from tests.properties.brute.edits import edited, respelled
from tests.properties.brute.sessions import Policy
from tests.properties.brute.teams import layer, styles
from tests.properties.brute.widenings import RANK, easier
from tests.properties.brute.witnesses import loaded, played, written
from tests.properties.model.findings import ALLOW, ASK
from tests.properties.seeds import Dice, batches

SEEDS = 2
TEAMS = {"rich": 3, "plain": 27}
# To OPA, for each team. Seeds beyond the default ones go deeper.
QUESTIONS, MORE_QUESTIONS = 150, 300
# Far above any run, so that a slow machine cannot change a verdict.
LIMITS = Limits(seconds=3600)
OLD, NEW = 0, 1
DECIDED = ("equivalent", "narrower", "wider", "incomparable")


def check_witness(change, easy, strict, engines, folder):
    """It passes on the easy side. The strict side goes along, and stops the last step."""
    opening, steps = change["opening"], change["witness"]
    run = played(engines[easy], folder, opening, steps)
    assert run.stopped_at is None, run.message
    effects = [change["old"], change["new"]]
    if effects == [ASK, ASK]:
        told = [*steps[:-1], steps[-1] | {"because": ["provenance"]}]
        assert played(engines[easy], folder, opening, told).stopped_at == len(steps) - 1
        assert [reason["code"] for reason in change["stopped_by"]][:1] == ["provenance"]
        return
    if not change["lost_labels"]:
        assert RANK[effects[easy]] > RANK[effects[strict]]
        assert not steps or steps[-1]["expect"] == effects[easy]
    if change["before"]:
        opening, steps = change["before"][0]["open"], [*change["before"][1:], {"open": opening}, *steps]
    while (run := played(engines[strict], folder, opening, steps)).message.startswith(f"expected {ASK}, got {ALLOW}"):
        # The strict side needs no review of this earlier call.
        again = next(at for at in range(run.stopped_at + 1, len(steps)) if "call" in steps[at])
        steps = steps[: run.stopped_at] + steps[again:]
    assert run.stopped_at is not None
    # Or it stops sooner, because the reviewers of an earlier call are the wrong ones or too few for it.
    at_a_review = any("approve" in step for step in steps[max(run.stopped_at - 1, 0) : run.stopped_at + 1])
    assert run.stopped_at == len(steps) - 1 or at_a_review, run.message


def check_team(reported, found, engines, folder):
    try:
        check_verdict(reported, found, engines, folder)
    except AssertionError as error:
        error.add_note(json.dumps({"reported": reported, "in": str(folder)}))
        raise


def check_verdict(reported, found, engines, folder):
    verdict = reported["verdict"]
    if verdict in ("equivalent", "narrower"):
        assert NEW not in found, f"NEW is wider: {found[NEW]}"
    if verdict == "equivalent":
        assert OLD not in found, f"OLD is wider: {found[OLD]}"
    if verdict in ("wider", "incomparable"):
        assert reported["widenings"]
    if verdict == "incomparable":
        assert reported["narrowings"]
    for change in reported["widenings"]:
        check_witness(change, NEW, OLD, engines, folder)
    for change in reported["narrowings"]:
        check_witness(change, OLD, NEW, engines, folder)


def compared(folders):
    with Subject(folders[OLD]) as old, Subject(folders[NEW]) as new:
        return compare(old, new, LIMITS).to_json()


def tally_of(seed, folder):
    dice = Dice(seed)
    layers = [layer(dice)] * 2 if seed % 5 < 4 else [layer(dice), layer(dice)]
    old = [style.team(name) for name, style in styles(dice, **TEAMS)]
    new = [edited(dice, team) for team in old]
    folders, counts = [folder / "old", folder / "new"], Counter()
    with loaded(folders[OLD], old, layers[OLD]) as before, loaded(folders[NEW], new, layers[NEW]) as after:
        engines = [before, after]
        agents = {agent["agent"]: agent for agent in compared(folders)["agents"]}
        for versions in zip(old, new, strict=True):
            policies = [Policy(engines[at], [layers[at], *team.documents()]) for at, team in enumerate(versions)]
            reported = agents[versions[OLD].lead]
            wanted = {OLD, NEW} if reported["verdict"] == "equivalent" else {NEW}
            found = easier(policies, versions[OLD], wanted, QUESTIONS if seed < SEEDS else MORE_QUESTIONS)
            check_team(reported, found, engines, folder)
            counts[reported["verdict"]] += 1
            counts["found by both"] += bool(reported["widenings"]) and NEW in found
    return counts


@pytest.mark.parametrize("batch", batches(SEEDS))
def test_diff_agrees_with_brute_force(tmp_path, batch):
    tallies = [tally_of(seed, tmp_path / str(seed)) for seed in batch]
    print(*map(dict, tallies))
    for tally in tallies:
        assert sum(tally[verdict] for verdict in DECIDED) > sum(TEAMS.values()) / 2
    if 0 in batch:
        check_that_each_verdict_occurs_and_few_are_unknown(sum(tallies, Counter()))


def check_that_each_verdict_occurs_and_few_are_unknown(tally):
    assert min(tally[verdict] for verdict in DECIDED) > 0
    assert tally["unknown"] <= 0.05 * SEEDS * sum(TEAMS.values())
    # Otherwise its silence about a proof would mean little.
    assert tally["found by both"] >= 0.8 * (tally["wider"] + tally["incomparable"])


def test_another_spelling_is_equivalent(tmp_path):
    dice = Dice(0)
    old, shared = [style.team(name) for name, style in styles(dice, rich=16, plain=0)], layer(dice)
    new = [respelled(dice, team) for team in old]
    assert (
        compared([written(tmp_path / "old", old, shared), written(tmp_path / "new", new, shared)])["verdict"]
        == "equivalent"
    )
