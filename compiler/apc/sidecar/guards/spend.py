"""What each agent has spent over all its sessions, and what an operator does about a pause."""

from collections.abc import Iterable

from msgspec.structs import replace

from apc.errors import NotFound
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED, show_millionths
from apc.sidecar import journal
from apc.sidecar.host_input import read_name, read_sign_off, read_spend
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Spend


def to_input(reader: Reader | None, agents: Iterable[str]) -> Json:
    """Without a reader, as if nothing had been spent."""
    found = (reader.spend(agent) if reader else Spend(agent) for agent in sorted(set(agents)))
    return {each.agent: {key: getattr(each, key) for key in ("spent", "allowance", "paused_below")} for each in found}


def add(writer: Writer, agents: Iterable[str], amount: int) -> None:
    for agent in sorted(set(agents)) if amount else ():
        spend = writer.spend(agent)
        writer.save_spend(replace(spend, spent=min(spend.spent + amount, UNBOUNDED)))


def pause(writer: Writer, agent: str, below: int) -> None:
    spend = writer.spend(agent)
    writer.save_spend(replace(spend, paused_below=max(spend.paused_below, below)))


def adjust(writer: Writer, agent: object, *, raise_by: object, by: object, reason: object, now: int) -> Json:
    """Add dollars to the agent's ceilings, or with None start its count afresh."""
    name = read_name(agent, "the agent's name")
    fields = {"agent": name} | read_sign_off(by, reason)
    before = writer.spend(name)
    if before == Spend(name) and not writer.has_run(name):
        raise NotFound(f"no agent called {name} has run on this store; check the name")
    after = (
        Spend(name)
        if raise_by is None
        else replace(before, allowance=min(before.allowance + read_spend(raise_by), UNBOUNDED))
    )
    writer.save_spend(after)
    kind = "spend_reset" if raise_by is None else "spend_raised"
    journal.append(writer, kind, now, fields | {"spent": before.spent, "allowance": after.allowance})
    return describe(after)


def describe(spend: Spend) -> Json:
    return {
        "agent": spend.agent,
        "spent_usd": show_millionths(spend.spent),
        "allowance_usd": show_millionths(spend.allowance),
        # It stays paused until its ceiling, with the allowance, is above this.
        "paused_at_usd": show_millionths(spend.paused_below - 1) if spend.paused_below else None,
    }
