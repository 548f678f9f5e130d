"""Teams in which some agents only monitor, and edits of them."""

from tests.properties.brute import edits, trust
from tests.properties.brute.teams import LEAD, Style

# How many of the first teams also have provenance.
TRUSTING = 1


def switched(team, rank):
    new = team.copy()
    if new.agents[rank].pop("enforcement", None) is None:
        new.agents[rank]["enforcement"] = "monitor"
    return new


def versions_of(dice, number):
    """In the old one somebody monitors. The edit switches an agent's mode, or is any other."""
    is_trusting = number < TRUSTING
    team = trust.team(dice, f"t{number}", "provenance") if is_trusting else Style(dice, plain=True).team(f"t{number}")
    # Otherwise there would seldom be anything left to prove.
    team.role |= team.style.policy(0.15)
    team.agents[LEAD]["has_role"] = dice.chance(0.8)
    old = trust.with_outcomes(dice, team)
    for rank in {dice.one(LEAD, *old.agents), dice.choice(list(old.agents))}:
        old = switched(old, rank)
    if number % 3 < 2:
        new = switched(old, dice.one(LEAD, *old.agents))
    else:
        new = trust.edited(dice, old, "provenance") if is_trusting else edits.edited(dice, old)
    return (new, old) if number % 3 == 1 else (old, new)
