"""`apc verify` against every short session of small random manifests, tried on a real OPA."""

import json
from collections import Counter

import pytest

from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.verify.report import verify
from tests.properties.brute.outcomes import Explorer, fills, with_outcomes
from tests.properties.brute.sessions import Policy
from tests.properties.brute.teams import LEAD, layer, styles
from tests.properties.brute.witnesses import loaded, played
from tests.properties.seeds import Dice, batches

SEEDS = 2
TEAMS = {"rich": 3, "plain": 17}
# To OPA, for each team. Seeds beyond the default ones go deeper.
QUESTIONS, MORE_QUESTIONS = 150, 300
# Far above any run, so that a slow machine cannot change a verdict.
LIMITS = Limits(seconds=3600)


class Checked:
    """One team's reported outcomes, each held against brute force and the real gate."""

    def __init__(self, team, shared, engine, folder, report, questions):
        self.team = team
        self.policy = Policy(engine, [shared, *team.documents()])
        self.explorer = Explorer(self.policy, team, questions)
        self.outcomes = {outcome["id"]: outcome for outcome in report["outcomes"] if outcome["agent"] == team.lead}
        self.tally = Counter()
        for kind, stated in team.agents[LEAD]["outcomes"].items():
            # One with a dead glob was not written.
            for each in (each for each in stated if each["id"] in self.outcomes):
                outcome = self.outcomes[each["id"]]
                try:
                    self._check(kind, each["sequence"], outcome, folder)
                except AssertionError as error:
                    error.add_note(json.dumps({"steps": each["sequence"], "outcome": outcome, "in": str(folder)}))
                    raise

    def _check(self, kind, steps, outcome, folder):
        status = outcome["status"]
        self.tally[kind, status] += 1
        alone = self.explorer.fewest_steps(steps, reviewed=False)
        fewest = alone if kind == "never" or alone else self.explorer.fewest_steps(steps, reviewed=True)
        if (kind, status) in (("never", "proved"), ("possible", "violated")):
            assert fewest is None, f"brute force does it in {fewest} steps"
        elif status != "unknown":
            taken = self._replay(steps, outcome, folder)
            reviewed = any("approve" in step for step in outcome["witness"])
            assert reviewed == bool(outcome["needs_reviewer"])
            assert not (reviewed and alone), "brute force needs no reviewer"
            # With a reviewer, fewer approvals come before fewer steps.
            assert reviewed or fewest is None or taken <= fewest, f"brute force does it in {fewest} steps"
            self.tally.update({"needs a reviewer": reviewed, "witnesses": 1, "found by both": fewest is not None})
            self.tally.update({key for step in outcome["witness"] for key in step} & {"delegate", "wait"})

    def _replay(self, steps, outcome, folder):
        run = played(self.policy.engine, folder, outcome["opening"], outcome["witness"])
        assert run.stopped_at is None, run.message
        calls = iter(run.admitted)
        assert all(any(fills(step, *call) for call in calls) for step in steps), "the witness is not the outcome"
        return len(run.admitted) + sum("delegate" in step for step in outcome["witness"])


def check_teams(folder, teams, shared, questions):
    with loaded(folder, teams, shared) as engine:
        with Subject(folder) as subject:
            report = verify(subject, LIMITS).to_json()
        return [Checked(team, shared, engine, folder, report, questions) for team in teams]


def with_suggestion(checked, outcome):
    """The team once it has taken the advice. It keeps the outcomes that the advice makes a promise about."""
    team = checked.team.copy()
    lead = team.agents[LEAD]
    # As they were written, or one that overrides the lead's first pair might override the advice.
    lead["intents"] = next(each for each in team.documents() if each.get("agent") == team.lead).get("intents", {})
    for key, entries in outcome["suggestion"].items():
        field = {"prohibited_pairs": "pair", "prohibited_sequences": "sequence"}[key]
        lead.setdefault(key, []).extend(entry if field in entry else {field: entry} for entry in entries)
    promised = {outcome["id"]} | {
        name for name, each in checked.outcomes.items() if (each["kind"], each["status"]) == ("possible", "proved")
    }
    lead["outcomes"] = {
        kind: [each for each in all_ if each["id"] in promised] for kind, all_ in lead["outcomes"].items()
    }
    return team


def tally_of(seed, folder):
    dice = Dice(seed)
    shared, questions = layer(dice), QUESTIONS if seed < SEEDS else MORE_QUESTIONS
    stated = [with_outcomes(style.team(name)) for name, style in styles(dice, **TEAMS)]
    teams = check_teams(folder / "stated", stated, shared, questions)
    advised = [
        with_suggestion(checked, dice.choice(suggested))
        for checked in teams
        if (suggested := [outcome for outcome in checked.outcomes.values() if outcome["suggestion"]])
    ]
    for checked in check_teams(folder / "advised", advised, shared, questions) if advised else ():
        assert {outcome["status"] for outcome in checked.outcomes.values()} == {"proved"}, checked.team.name
    return sum((checked.tally for checked in teams), Counter(suggestions=len(advised)))


def decided_in(tally):
    return [tally[kind, status] for kind in ("never", "possible") for status in ("proved", "violated")]


@pytest.mark.parametrize("batch", batches(SEEDS))
def test_verify_agrees_with_brute_force(tmp_path, batch):
    tallies = [tally_of(seed, tmp_path / str(seed)) for seed in batch]
    print(*map(dict, tallies))
    for tally in tallies:
        assert sum(decided_in(tally)) > 5 * sum(TEAMS.values())
    if 0 in batch:
        check_that_each_verdict_occurs_and_few_are_unknown(sum(tallies, Counter()))


def check_that_each_verdict_occurs_and_few_are_unknown(tally):
    decided = decided_in(tally)
    assert min(decided) >= 10
    assert tally["never", "unknown"] + tally["possible", "unknown"] <= 0.03 * sum(decided)
    assert min(tally[key] for key in ("needs a reviewer", "delegate", "wait", "suggestions")) > 0
    # Otherwise its silence about a proof would mean little.
    assert tally["found by both"] >= 0.8 * tally["witnesses"]
