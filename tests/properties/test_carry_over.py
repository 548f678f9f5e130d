"""`apc diff` against sessions that begin under the old policy and are carried over to the new, on the real gate."""

import json
from collections import Counter

import pytest

from apc.analysis.diff.comparison import compare
from tests.properties.brute import desks
from tests.properties.brute.every_move import RANK, Explorer
from tests.properties.model.findings import ALLOW, DENY
from tests.properties.real import real_store
from tests.properties.seeds import Dice, seeds
from tests.properties.test_every_move import LIMITS, STATES, subject_of

DESKS = 12
# Of each desk's sessions whose last proposal is stopped.
PLAYED = 20
PLAIN = {key: values[0] for key, values in desks.PARTS.items()}
# What a carry-over neither counts nor prices again.
COUNTED = [key for key in desks.PARTS if key.startswith(("limit", "distinct", "session", "pay"))]


class Switch:
    """Asks whichever OPA is current, as a gate does when a new bundle is published."""

    def __init__(self, engine):
        self.current, self.timeout = engine, engine.timeout

    def query(self, rule, document):
        return self.current.query(rule, document)


def replaying(name, parts):
    return desks.documents(name, parts | {"session": (parts["session"] or {}) | {"on_policy_change": "replay"}})


def first_difference(moves, old, new, *, at):
    """The old policy's answer, and the one that the session gets instead. None if there is no difference."""
    switch, session = Switch(old.engine), None
    with real_store(switch) as new_session:
        for number, (name, args, expected) in enumerate(moves):
            switch.current = new.engine if number >= at else old.engine
            session = new_session() if name == "open" else session
            got = getattr(session, name)(*args)
            if getattr(got, "effect", got) != getattr(expected, "effect", expected):
                return expected, got
    return None


def explored(dice, versions, old, new):
    """For some sessions that both policies stop: whether the change lets it through, and whether it outlasts it."""
    sides = (own for own, _ in Explorer(*versions).sessions(STATES))
    stopped = [side.done for side in sides if getattr(side.answer, "effect", ALLOW) != ALLOW]
    for moves in dice.sample(stopped, min(PLAYED, len(stopped))):
        at = dice.one(len(moves) - 1, dice.randrange(1, len(moves)))
        expected, got = first_difference(moves, old, new, at=at) or (None, None)
        if hasattr(got, "effect") and RANK[got.effect] > RANK[expected.effect]:
            yield "gains"
        elif got is None and any(getattr(answer, "effect", DENY) != DENY for _, _, answer in moves[at:]):
            yield "goes on"


@pytest.mark.parametrize("seed", seeds(1))
def test_no_session_gains_from_a_change_that_diff_has_proved_safe(tmp_path, seed):
    dice, tally = Dice(seed), Counter()
    # With every part drawn, most sessions would be stopped for something that the change leaves alone.
    before = [PLAIN | dice.keys(0.4, desks.drawn(dice)) for _ in range(DESKS)]
    after = [desks.edited(dice, parts, among=COUNTED if n % 2 else desks.PARTS) for n, parts in enumerate(before)]
    # This looks stricter, but its limit counts from zero.
    before, after = [PLAIN, *before], [PLAIN | {"limit.tools": ["pay", "send"]}, *after]
    old, new = ([replaying(f"desk{n}", parts) for n, parts in enumerate(each)] for each in (before, after))
    with subject_of(tmp_path / "old", old) as one, subject_of(tmp_path / "new", new) as other:
        verdicts = {each["agent"]: each["verdict"] for each in compare(one, other, LIMITS).to_json()["agents"]}
        for number, versions in enumerate(zip(old, new, strict=True)):
            is_safe = verdicts[f"desk{number}"] in ("equivalent", "narrower")
            found = Counter(explored(dice, versions, one, other) if is_safe or number == 0 else ())
            assert not (is_safe and found["gains"]), json.dumps(versions)
            tally += found
    print(dict(tally))
    # Otherwise its silence would mean little.
    assert min(tally["gains"], tally["goes on"]) > 0
