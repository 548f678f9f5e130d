"""apc audit"""

from dataclasses import asdict

import click

from apc.cli import options
from apc.cli.output import counted, print_json, say


@click.group("audit")
def group() -> None:
    """Check the evidence."""


@group.command()
@options.store
@options.as_json
def verify(store: str | None, as_json: bool) -> None:
    """Follow every session's hash chain, and exit 1 if one is broken."""
    from apc.sidecar.evidence import audit

    with options.reading(store) as reader:
        result = audit(reader)
    if as_json:
        print_json({"ok": not result.problems} | asdict(result))
    elif result.problems:
        for found in result.problems:
            say(f"broken: session {found['session']}: {found['problem']}")
    else:
        say(f"ok: {counted(result.records, 'record')} in {counted(result.sessions, 'session')}")
    if result.problems:
        raise SystemExit(1)
