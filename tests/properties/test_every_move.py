"""`apc verify` and `apc diff` against every short session of small manifests with guard rails, with every move."""

import json
from collections import Counter

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.limits import Limits
from apc.analysis.subject import Subject
from apc.analysis.verify.report import verify
from tests.properties.brute import desks
from tests.properties.brute.every_move import Explorer, replay
from tests.properties.brute.outcomes import fills
from tests.properties.real import real_store
from tests.properties.seeds import Dice, seeds
from tests.properties.test_diff import NEW, OLD
from tests.support.manifests import write_folder

DESKS = 16
# The states whose every move is tried, for each desk.
STATES = 150
# So many of a desk's sessions are played on the real gate too.
REPLAYED = 6
LIMITS = Limits(seconds=3600)
MOVES = {"open", "call", "delegate", "answer", "credential", "wait", "charge", "approve", "grant", "narrow", "reject"}


def subject_of(folder, versions):
    return Subject(write_folder(folder, {f"{number}.json": json.dumps(each) for number, each in enumerate(versions)}))


def replay_some(dice, sessions, subjects, tally):
    for sides in dice.sample(sessions, min(REPLAYED, len(sessions))):
        for side, subject in zip(sides, subjects, strict=True):
            with real_store(subject.engine) as new_session:
                replay(side, new_session)
    tally.update({name for sides in sessions for name, _, _ in sides[0].done})


def reaches(side, kind, outcome):
    calls = side.session.history
    if kind == "at_most":
        own = [call for call in calls if call.tool in outcome.get("tools", outcome.get("classes"))]
        return sum(call.inputs.args.get("amount", 99) if "sum" in outcome else 1 for call in own) > outcome["max"]
    left = iter(calls)
    is_done = all(any(fills(step, call.action, call.resources) for call in left) for step in outcome["sequence"])
    return is_done and (kind == "possible" or not side.was_reviewed)


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_does_what_verify_has_ruled_out(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    drawn = [desks.documents(f"desk{n}", desks.drawn(dice), desks.outcomes(dice)) for n in range(DESKS)]
    with subject_of(tmp_path / "m", drawn) as subject:
        results = {(each["agent"], each["id"]): each for each in verify(subject, LIMITS).to_json()["outcomes"]}
        for documents in drawn:
            sessions = list(Explorer(documents).sessions(STATES))
            replay_some(dice, sessions, [subject], tally)
            for kind, outcome in ((kind, each) for kind, own in documents[0]["outcomes"].items() for each in own):
                result = results[documents[0]["agent"], outcome["id"]]
                shown = next((side.done for (side,) in sessions if reaches(side, kind, outcome)), None)
                is_ruled_out = result["status"] == ("violated" if kind == "possible" else "proved")
                assert not (is_ruled_out and shown), json.dumps([documents, outcome])
                tally["ruled out" if is_ruled_out else "witnesses" if result["witness"] else "unknown"] += 1
                tally["found by both"] += bool(shown and result["witness"])
    print(dict(tally))
    if seed == 0:
        # Otherwise its silence about a proof would mean little.
        assert (MOVES - tally.keys(), tally["ruled out"] > DESKS) == (set(), True)
        assert tally["found by both"] >= 0.8 * tally["witnesses"]


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_is_wider_where_diff_has_proved_that_none_is(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    before = [desks.drawn(dice) for _ in range(DESKS)]
    after = [desks.edited(dice, parts) for parts in before]
    old, new = ([desks.documents(f"desk{n}", parts) for n, parts in enumerate(each)] for each in (before, after))
    with subject_of(tmp_path / "old", old) as one, subject_of(tmp_path / "new", new) as other:
        verdicts = {each["agent"]: each["verdict"] for each in compare(one, other, LIMITS).to_json()["agents"]}
        for versions in zip(old, new, strict=True):
            explorer, verdict = Explorer(*versions), verdicts[versions[OLD][0]["agent"]]
            replay_some(dice, list(explorer.sessions(STATES)), [one, other], tally)
            for side in {"equivalent": (OLD, NEW), "narrower": (NEW,)}.get(verdict, ()):
                assert side not in explorer.wider, json.dumps([side, versions])
            tally[
                "safe" if verdict in ("equivalent", "narrower") else "unknown" if verdict == "unknown" else "wider"
            ] += 1
            tally["found by both"] += verdict in ("wider", "incomparable") and NEW in explorer.wider
    print(dict(tally))
    if seed == 0:
        assert (MOVES - tally.keys(), tally["safe"] > 2) == (set(), True)
        assert tally["found by both"] >= 0.5 * tally["wider"] > 0
