"""One policy's ceilings, held against sums over the whole record."""

from dataclasses import dataclass
from fractions import Fraction

from tests.properties.model.calls import SENSITIVITIES
from tests.properties.model.conditions import exact
from tests.properties.model.findings import ASK, DENY, Finding
from tests.properties.model.policies import name_of, setting

# The ceilings that answer to `on_exceeded`.
SOFT = {f"budget_{name}" for name in ("steps", "spend", "tokens", "time", "blast", "irreversible")}


@dataclass(frozen=True)
class Work:
    """What one principal and its descendants have used so far."""

    steps: int
    spend: Fraction
    tokens: int
    seconds: Fraction


def total_blast(call, history):
    """None for a call without blast, which no blast ceiling stops."""
    return sum(each.blast for each in [*history, call]) if call.blast else None


def of_call(policy, hop, work, call, history):
    irreversible_calls = sum(each.irreversible for each in [*history, call])
    exceeded = {
        "budget_steps": _above(policy, "max_steps", work.steps + 1),
        "budget_spend": _above(policy, "max_spend_usd", work.spend + call.cost),
        "budget_tokens": _above(policy, "max_tokens", work.tokens),
        "budget_time": _out_of_time(policy, work),
        "budget_blast": _above(policy, "max_blast_radius", total_blast(call, history)),
        "budget_irreversible": call.irreversible and _above(policy, "max_irreversible", irreversible_calls),
    }
    response = setting(policy, "session", "on_exceeded", "suspend")
    effect, suspends_hop = (ASK if response == ASK else DENY), (hop if response == "suspend" else None)
    for code in filter(exceeded.get, exceeded):
        yield Finding(code, effect, policy=name_of(policy), suspends_hop=suspends_hop)

    highest = setting(policy, "session", "max_sensitivity", "restricted")
    if SENSITIVITIES.index(call.sensitivity) > SENSITIVITIES.index(highest):
        yield Finding("budget_sensitivity", policy=name_of(policy))
    other_domains = {earlier.domain for earlier in history} - {None, call.domain}
    if call.domain and other_domains and not setting(policy, "session", "cross_domain", True):
        yield Finding("budget_cross_domain", policy=name_of(policy))


def of_delegation(policy, work, hops_below):
    if _above(policy, "max_steps", work.steps + 1):
        yield Finding("budget_steps", policy=name_of(policy))
    yield from of_time(policy, work)
    if _above(policy, "max_delegation_depth", hops_below):
        yield Finding("budget_depth", policy=name_of(policy))


def of_time(policy, work):
    if _out_of_time(policy, work):
        yield Finding("budget_time", policy=name_of(policy))


def _above(policy, key, amount):
    ceiling = setting(policy, "session", key)
    return ceiling is not None and amount is not None and amount > exact(ceiling)


def _out_of_time(policy, work):
    ceiling = setting(policy, "session", "max_wall_clock_seconds")
    return ceiling is not None and work.seconds >= exact(ceiling)
