"""apc spend"""

import click

from apc.cli import options
from apc.cli.output import print_json, print_table, say


@click.group("spend")
def group() -> None:
    """See what each agent has spent in all, and let one go on that max_lifetime_spend_usd has paused."""


@group.command("list")
@options.store
@options.as_json
def list_spend(store: str | None, as_json: bool) -> None:
    """List each agent's spend, what operators have added to its ceiling, and the ceiling that last paused it."""
    from apc.sidecar.guard_rails import spend

    with options.reading(store) as reader:
        agents = list(map(spend.describe, reader.spends()))
    if as_json:
        print_json({"agents": agents})
    else:
        print_table(("AGENT", "SPENT", "ADDED", "PAUSED AT"), (list(agent.values()) for agent in agents))


@group.command("raise")
@click.argument("agent")
@click.option("--usd", "by_usd", metavar="AMOUNT", required=True, help="How much to add.")
@options.reason
@options.operator
@options.store
@options.as_json
def raise_spend(agent: str, by_usd: str, reason: str | None, operator: str, store: str | None, as_json: bool) -> None:
    """Add to AGENT's ceiling."""
    _adjust(agent, by_usd, reason, operator, store, as_json)


@group.command("reset")
@click.argument("agent")
@options.reason
@options.operator
@options.store
@options.as_json
def reset_spend(agent: str, reason: str | None, operator: str, store: str | None, as_json: bool) -> None:
    """Count AGENT's spend from zero, and drop what was added to its ceiling."""
    _adjust(agent, None, reason, operator, store, as_json)


def _adjust(
    agent: str, by_usd: str | None, reason: str | None, operator: str, store: str | None, as_json: bool
) -> None:
    from apc.sidecar.clock import system_clock
    from apc.sidecar.guard_rails import spend

    with options.writing(store) as writer:
        now = spend.adjust(writer, agent, raise_by=by_usd, by=operator, reason=reason, now=system_clock())
    if as_json:
        print_json(now)
    else:
        say(f"{agent} has spent {now['spent_usd']} USD, and may go {now['allowance_usd']} USD past its ceiling")
