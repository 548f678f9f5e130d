"""`apc verify` and `apc diff` against brute force, on teams with provenance, labels, hand-offs and monitor mode."""

from collections import Counter

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.verify.report import verify
from tests.properties.brute import monitoring, trust
from tests.properties.brute.outcomes import Explorer, fills
from tests.properties.brute.sessions import Policy
from tests.properties.brute.widenings import easier
from tests.properties.brute.witnesses import played, written
from tests.properties.seeds import Dice, seeds
from tests.properties.test_diff import NEW, OLD, check_team

TEAMS = 6
# To OPA, for each team, once the seed is beyond the default ones.
MORE_QUESTIONS = 200
LIMITS = Limits(seconds=3600)
LAYER = {"global": "layer"}


def check_outcomes(team, policy, outcomes, questions, folder):
    explorer = Explorer(policy, team, questions)
    for kind, stated in team.agents["lead"]["outcomes"].items():
        for each in stated:
            outcome, steps = outcomes[team.lead, each["id"]], each["sequence"]
            yield f"{kind} {outcome['status']}"
            fewest = explorer.fewest_steps(steps, reviewed=kind == "possible")
            if (kind, outcome["status"]) in (("never", "proved"), ("possible", "violated")):
                assert fewest is None, f"brute force does {team.name} {each} in {fewest} steps, in {folder}"
            elif outcome["witness"]:
                run = played(policy.engine, folder, outcome["opening"], outcome["witness"])
                calls = iter(run.admitted)
                assert run.stopped_at is None, run.message
                assert all(any(fills(step, *call) for call in calls) for step in steps)
                yield from ["witnesses", *["found by both"] * (fewest is not None)]


def check_both(old, new, questions, folder):
    """Verifies the old teams, and compares each with its new version."""
    counts = Counter()
    with (
        Subject(written(folder / "old", old, LAYER)) as before,
        Subject(written(folder / "new", new, LAYER)) as after,
    ):
        engines = [before.engine, after.engine]
        outcomes = {(each["agent"], each["id"]): each for each in verify(before, LIMITS).to_json()["outcomes"]}
        agents = {agent["agent"]: agent for agent in compare(before, after, LIMITS).to_json()["agents"]}
        for versions in zip(old, new, strict=True):
            policies = [Policy(engines[at], [LAYER, *team.documents()]) for at, team in enumerate(versions)]
            counts.update(check_outcomes(versions[OLD], policies[OLD], outcomes, questions, folder))
            reported = agents[versions[OLD].lead]
            wanted = {OLD, NEW} if reported["verdict"] == "equivalent" else {NEW}
            found = easier(policies, versions[OLD], wanted, questions)
            check_team(reported, found, engines, folder)
            counts[reported["verdict"]] += 1
            counts["widenings found by both"] += bool(reported["widenings"]) and NEW in found
    return counts


def trusting_teams(dice):
    return trust.versions(dice, TEAMS)


def monitoring_teams(dice):
    return zip(*(monitoring.versions_of(dice, number) for number in range(TEAMS)), strict=True)


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize(("teams", "questions"), [(trusting_teams, 140), (monitoring_teams, 60)])
def test_both_agree_with_brute_force(tmp_path, teams, questions, seed):
    tally = check_both(*teams(Dice(seed)), MORE_QUESTIONS if seed else questions, tmp_path)
    print(dict(tally))
    assert tally["never proved"] + tally["never violated"] > 2 * TEAMS
    if seed == 0:
        check_that_brute_force_finds_what_they_find(tally)


def check_that_brute_force_finds_what_they_find(tally):
    """Otherwise its silence about a proof would mean little."""
    assert min(tally[key] for key in ("never proved", "never violated", "widenings found by both", "narrower")) > 0
    assert tally["found by both"] >= 0.8 * tally["witnesses"]
    assert tally["widenings found by both"] >= 0.5 * (tally["wider"] + tally["incomparable"])
