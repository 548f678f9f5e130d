"""Compiled globs match what the model's backtracking matcher does."""

import re
from collections import Counter

import pytest

from apc.language.dead_globs import mistake_in
from apc.language.globs import forbidding, permitting
from apc.language.resource_forms import form_of
from tests.properties.model import globs
from tests.properties.real import real_sessions
from tests.properties.seeds import Dice, seeds
from tests.support.opa import OPA_VERSIONS

GLOBS = 30
# Most of these mean something in a regular expression or in another dialect of globs.
ODD_CHARACTERS = ".+[]{}()|^$\\!,- éÉ😀"


def random_text(dice, fewest, most):
    return "".join(dice.several(lambda: dice.choice(ODD_CHARACTERS if dice.chance(0.2) else "aabA//"), fewest, most))


def random_glob(dice):
    def piece():
        return dice.one("*", "?", "**", "**/", "/") if dice.chance(0.55) else random_text(dice, 1, 2)

    glob = "".join(dice.several(piece, 1, 4)) + dice.one("", "", "/**")
    # The model does not shorten these; the test below covers them.
    return random_glob(dice) if "***" in glob or glob.endswith("**/**") or not compiles(glob) else glob


def compiles(glob):
    return not mistake_in(glob, frozenset(), (form_of(((),)),), permits=False, may_wait=False)


def text_near(dice, glob):
    """The glob with its wildcards filled in, and often with one slip."""
    text = re.sub(r"\*\*/|/\*\*$|\*+|\?", lambda wildcard: _filling(dice, wildcard[0]), glob)
    at = dice.randint(0, len(text))
    slips = [text.swapcase(), text[:at] + text[at + 1 :], text[:at] + random_text(dice, 1, 1) + text[at:]]
    return dice.one(text, text, text, *slips)


def _filling(dice, wildcard):
    run = random_text(dice, 0, 3)
    return {"?": random_text(dice, 1, 1), "**/": dice.one("", f"{run}/"), "/**": dice.one("", "/", f"/{run}")}.get(
        wildcard, run
    )


def documents_for(patterns):
    """One call shows all three readings of every glob: a role holds each permitting one, and rules hold the rest."""
    roles = [{"role": f"permits{number}", "scope": {"resources": [glob]}} for number, glob in enumerate(patterns)]
    rules = [{"id": f"forbids{number}", "resources": [glob]} for number, glob in enumerate(patterns)]
    rules += [{"id": f"matches{number}", "when": f"matches(text, {glob!r})"} for number, glob in enumerate(patterns)]
    tools = {"probe": {"props": [], "resource": "{text}"}}
    return [*roles, {"agent": "probe", "roles": [role["role"] for role in roles], "tools": tools, "rules": rules}]


def readings(decision, number):
    refusing = {re.search(r"permits\d+", each.policy)[0] for each in decision.reasons if each.code == "resource_scope"}
    fired = {reason.id for reason in decision.reasons}
    return f"permits{number}" not in refusing, f"forbids{number}" in fired, f"matches{number}" in fired


@pytest.mark.parametrize("seed", seeds(2))
def test_opa_matches_globs_as_the_model_does(tmp_path, seed):
    dice = Dice(seed)
    patterns = [random_glob(dice) for _ in range(GLOBS)]
    texts = [
        text
        for glob in patterns * 3
        if (text := text_near(dice, glob)) and ".." not in text.replace("\\", "/").split("/")
    ]
    outcomes = Counter()
    with real_sessions(tmp_path, documents_for(patterns), OPA_VERSIONS[seed % len(OPA_VERSIONS)]) as new_session:
        session = new_session()
        session.open("probe")
        for text in texts:
            decision = session.decide(0, "probe", {"text": text})
            for number, glob in enumerate(patterns):
                expected = globs.permits(glob, text), globs.forbids(glob, text), globs.matches(glob, text)
                assert readings(decision, number) == expected, f"{glob!r} against {text!r}"
                outcomes[expected] += 1
    # Each reading is wider than the one before it, and the texts fall into every gap.
    assert set(outcomes) == {(True, True, True), (False, True, True), (False, True, False), (False, False, False)}


@pytest.mark.parametrize("translate", [permitting, forbidding])
@pytest.mark.parametrize(("long", "short"), [("a/**/**", "a/**"), ("a/***", "a/**"), ("***/**/b", "**/b")])
def test_repeated_stars_say_no_more_than_two(translate, long, short):
    assert translate([long]) == translate([short])
