"""apc sessions"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from apc.cli import options, searching
from apc.cli.output import counted, print_json, print_records, print_table, say
from apc.errors import Conflict, Forbidden, InvalidInput, NotFound
from apc.language.vocabulary import EFFECTS, PRINCIPAL_STATUSES, STARTED_FROM


@click.group("sessions")
def group() -> None:
    """List, inspect, revoke and resume sessions, and start a new one for `apc mcp`."""


@group.command("list")
@searching.filters(EFFECTS, "Only with a decision that had this effect.")
@click.option("--status", type=click.Choice(PRINCIPAL_STATUSES), help="Only these.")
@options.usual_store
@options.as_json
def list_sessions(limit: int | None, store: str | None, as_json: bool, **given: str | None) -> None:
    """Search sessions, newest first. One decision must meet all of --tool, --resource, --outcome and the times."""
    from apc.sidecar import search
    from apc.sidecar.clock import store_time

    with options.reading(store) as reader:
        sessions = search.sessions(reader, search.session_filters(given, store_time(reader)), limit=limit)
    if as_json:
        print_json({"sessions": sessions})
    else:
        print_records(("id", "agent", "user", "status", "steps", "started_at"), sessions)


@group.command()
@click.argument("session_id")
@options.usual_store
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
@options.usual_store
@options.as_json
def revoke(session_id: str, operator: str, store: str | None, as_json: bool) -> None:
    """Stop a session or a sub-agent, with all its descendants, for good."""
    _change(session_id, "revoke", operator, store, as_json)


@group.command()
@click.argument("session_id")
@options.operator
@options.usual_store
@options.as_json
def resume(session_id: str, operator: str, store: str | None, as_json: bool) -> None:
    """Lift a suspension. No count is reset."""
    _change(session_id, "resume", operator, store, as_json)


@group.command()
@click.argument("name", required=False)
@options.operator
@options.gateways_store
@click.option("--url", help="The `apc serve` that the gateway asks. Set APC_TOKEN to the gateway's token.")
@click.option("--ca-file", type=click.Path(exists=True, dir_okay=False), help="What that URL's certificate chains to.")
@options.as_json
def new(
    name: str | None, operator: str, store: str | None, url: str | None, ca_file: str | None, as_json: bool
) -> None:
    """End the session of `apc mcp`, so that its next call starts with no history.

    Begin a new conversation in the client too: the old one still holds what the model read.
    NAME is the session's name, or its agent's. It may be left out if the store has only one.
    """
    from apc.gate import Gate
    from apc.sidecar.clock import store_time
    from apc.sidecar.sessions import names

    if STARTED_FROM in os.environ:
        raise Forbidden("a server behind the gateway is running this; only a person starts a new session")
    if url and (store or not name):
        raise click.UsageError("--url needs NAME, such as mcp-AGENT, and takes no --store")
    if url and name:
        with Gate.connect(url, ca_file=ca_file) as gate:
            ended = gate.release_name(name)
    else:
        store = _store_with(name, store)
        name = _meant(name, _fitting(name, store))
        with options.writing(store) as writer:
            ended = names.release(writer, name, host=None, by=operator, now=store_time(writer))
    if as_json:
        print_json({"name": name, "ended": ended})
    else:
        say(f"{ended} has ended, and the next call in {name} starts a new session.")
        say("Begin a new conversation in the client, since the old one still holds what the model read.")


@group.command()
@click.argument("token_id")
@click.argument("chosen", metavar="[NAME]...", nargs=-1)
@options.operator
@options.store
@options.as_json
def release(token_id: str, chosen: tuple[str, ...], operator: str, store: str | None, as_json: bool) -> None:
    """Free these names of a host token's sessions, or else those of all its revoked ones.

    The next use of such a name starts with no history, so its conversation must start afresh too.
    """
    from apc.sidecar.clock import store_time
    from apc.sidecar.sessions import names

    with options.writing(store) as writer:
        if (token := writer.token(token_id)) is None:
            raise NotFound(f"there is no token {token_id!r}; see `apc token list`")
        for name in chosen:
            names.release(writer, name, host=token.holder, by=operator, now=store_time(writer))
        freed = chosen or names.release_revoked(writer, token.holder, by=operator, now=store_time(writer))
    if as_json:
        print_json({"released": list(freed)})
    else:
        say(f"released {counted(len(freed), 'name')}")


def _store_with(word: str | None, given: str | None) -> str:
    """A gateway may have been given this folder's store, which apc's other commands use."""
    from apc.sidecar.stores import DEFAULT_STORE

    may_be_here = not (given or os.environ.get("APC_STORE")) and Path(DEFAULT_STORE).exists()
    return DEFAULT_STORE if may_be_here and _fitting(word, DEFAULT_STORE) else options.store_of_gateway(given)


def _fitting(word: str | None, store: str) -> list[str]:
    """The names that this word may stand for. An erased session's is not among them."""
    from apc.sidecar.sessions import names

    with options.reading(store) as reader:
        held = list(names.held(reader))
    return [each.name for each in held if each.name == word] or [
        each.name for each in held if word in (None, each.agent)
    ]


def _meant(word: str | None, fitting: list[str]) -> str:
    if len(fitting) > 1:
        raise InvalidInput(f"say which session, as the gateway's log names it: {', '.join(fitting)}")
    if not (name := next(iter(fitting), word)):
        raise InvalidInput("no session in this store has a name; if it was erased, give the name that its denial has")
    return name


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
