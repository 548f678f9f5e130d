"""apc sessions"""

from collections.abc import Mapping
from typing import Any

import click

from apc.cli import options
from apc.cli.output import print_json, print_records, print_table, say
from apc.errors import Conflict
from apc.language.vocabulary import PRINCIPAL_STATUSES


@click.group("sessions")
def group() -> None:
    """List, inspect, revoke and resume sessions."""


@group.command("list")
@click.option("--agent", help="Only sessions of this agent.")
@click.option("--status", type=click.Choice(PRINCIPAL_STATUSES), help="Only these.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Only the newest N.")
@options.store
@options.as_json
def list_sessions(agent: str | None, status: str | None, limit: int | None, store: str | None, as_json: bool) -> None:
    """List sessions, newest first."""
    from apc.sidecar.sessions.principals import listed

    with options.reading(store) as reader:
        sessions = listed(reader, agent=agent, status=status, limit=limit)
    if as_json:
        print_json({"sessions": sessions})
    else:
        print_records(("id", "agent", "user", "status", "steps", "started_at"), sessions)


@group.command()
@click.argument("session_id")
@options.store
@options.as_json
def show(session_id: str, store: str | None, as_json: bool) -> None:
    """Show a session's principals and everything that happened in it. A sub-agent's id works too."""
    from apc.sidecar.clock import show_time
    from apc.sidecar.sessions.principals import describe_session

    with options.reading(store) as reader:
        session = describe_session(reader, session_id)
    if as_json:
        print_json(session)
        return
    say(f"session {session['id']} of {session['agent']}" + (f", for {session['user']}" if session["user"] else ""))
    say(f"holds {' + '.join(session['state'].get('properties', ())) or 'no property'}")
    click.echo()
    print_records(("id", "agent", "parent", "status", "steps", "spend_usd", "tokens"), session["principals"])
    click.echo()
    agents = {principal["id"]: principal["agent"] for principal in session["principals"]}
    print_table(
        ("RECORD", "AT", "AGENT", "WHAT", "OUTCOME"),
        (
            (record["id"], show_time(record["at"]), agents.get(record["principal"]), _what(record), _outcome(record))
            for record in session["records"]
        ),
    )


def _what(record: Mapping[str, Any]) -> str:
    subject = next((record[key] for key in ("tool", "system", "agent", "approval", "decision") if key in record), "")
    return f"{record['kind']} {subject}".rstrip()


def _outcome(record: Mapping[str, Any]) -> str:
    codes = ", ".join(dict.fromkeys(reason["code"] for reason in record.get("reasons", ())))
    words = (
        record.get("effect") or record.get("status"),
        codes and f"({codes})",
        record.get("by") and f"by {record['by']}",
    )
    return " ".join(filter(None, words))


@group.command()
@click.argument("session_id")
@options.operator
@options.store
@options.as_json
def revoke(session_id: str, operator: str, store: str | None, as_json: bool) -> None:
    """Stop a session or a sub-agent, with all its descendants, for good."""
    _change(session_id, "revoke", operator, store, as_json)


@group.command()
@click.argument("session_id")
@options.operator
@options.store
@options.as_json
def resume(session_id: str, operator: str, store: str | None, as_json: bool) -> None:
    """Lift a suspension. No count is reset."""
    _change(session_id, "resume", operator, store, as_json)


def _change(session_id: str, action: str, operator: str, store: str | None, as_json: bool) -> None:
    from apc.sidecar.clock import store_time
    from apc.sidecar.sessions import principals

    with options.writing(store) as writer:
        changed = principals.change_status(writer, session_id, action, by=operator, now=store_time(writer))
        chain = principals.chain_of(writer, session_id)
    stopped = next((hop for hop in chain if hop.status != "active"), None)
    if action == "resume" and stopped:
        raise Conflict(
            f"{session_id} cannot go on: {'it' if stopped.id == session_id else stopped.id} is {stopped.status}"
        )
    if as_json:
        print_json(principals.describe(chain[-1]) | {"changed": changed})
    else:
        say(f"{session_id} is {'now' if changed else 'already'} {chain[-1].status}")
