"""What each agent has spent over all its sessions, and what an operator does about a pause."""

from collections.abc import Iterable

from msgspec.structs import replace

from apc.errors import NotFound
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED, show_millionths
from apc.protocol import questions
from apc.sidecar.host_input import read_name, read_sign_off, read_spend
from apc.sidecar.records import journal
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Spend


def to_input(reader: Reader, agents: Iterable[str]) -> dict[str, questions.Spend]:
    found = map(reader.spend, sorted(set(agents)))
    return {each.agent: questions.Spend(each.spent, each.allowance, each.paused_below) for each in found}


def unspent(agents: Iterable[str]) -> dict[str, questions.Spend]:
    return dict.fromkeys(agents, questions.Spend(0, 0, 0))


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
    after = Spend(name)
    if raise_by is not None:
        amount = read_spend(raise_by)
        # With several ceilings, the pause may have been above the lowest by more than is added.
        after = Spend(
            name, before.spent, min(before.allowance + amount, UNBOUNDED), 0 if amount else before.paused_below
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
