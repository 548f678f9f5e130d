"""apc verify"""

from collections.abc import Sequence
from pathlib import Path

import click

from apc.cli import options
from apc.cli.output import paint, print_diagnostics, print_json, say


@click.command("verify")
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--agent", "agents", metavar="NAME", multiple=True, help="Only this agent. May be repeated.")
@click.option(
    "--emit-tests", "tests", metavar="DIR", type=options.FOLDER, help="Write each trace here as a scenario file."
)
@options.max_states
@options.timeout
@options.as_json
def command(
    folder: Path, agents: Sequence[str], tests: Path | None, max_states: int, timeout: float, as_json: bool
) -> None:
    """Prove the `outcomes` of the agents in DIR against a fully compromised model, and exit 1 unless all hold."""
    from apc.analysis.limits import Limits
    from apc.analysis.subject import Subject
    from apc.analysis.verify.report import verify
    from apc.analysis.verify.scenario_files import emit_tests

    with Subject(folder) as subject:
        print_diagnostics(subject.warnings)
        verification = verify(subject, Limits(max_states, timeout), agents)
    if as_json:
        print_json(verification.to_json())
    else:
        click.echo(verification.render(paint))
    for path in emit_tests(verification, tests) if tests else ():
        say(f"wrote {path}", err=True)
    if not verification.ok:
        raise SystemExit(1)
