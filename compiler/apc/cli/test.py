"""apc test"""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from apc.cli import options
from apc.cli.output import paint, print_diagnostics, print_json
from apc.errors import InvalidInput
from apc.language.text import printable

if TYPE_CHECKING:
    from apc.scenarios.runner import Outcome


@click.command("test")
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@options.opa_bundles
@options.as_json
def command(folder: Path, files: tuple[Path, ...], opa_bundles: tuple[str, ...], as_json: bool) -> None:
    """Run DIR's scenario files (*.test.yaml), or the given ones, on a real OPA."""
    from apc.bundle.build import compile_folder
    from apc.manifest.diagnostics import Report
    from apc.manifest.files import scenario_files
    from apc.opa.bundles import read_bundles
    from apc.scenarios.grammar import read_scenarios
    from apc.scenarios.runner import run

    bundle = compile_folder(folder)
    print_diagnostics(bundle.warnings)
    report = Report()
    scenarios = [scenario for path in files or scenario_files(folder) for scenario in read_scenarios(path, report)]
    report.raise_errors()
    print_diagnostics(report.diagnostics)
    if not scenarios:
        raise InvalidInput(f"there is no scenario to run; add `tests` to a file in {folder} named *.test.yaml")

    outcomes = []
    for outcome in run(bundle, scenarios, read_bundles(opa_bundles)):
        outcomes.append(outcome)
        if not as_json:
            _print(outcome)
    failed = sum(outcome.failure is not None for outcome in outcomes)
    if as_json:
        print_json({"passed": len(outcomes) - failed, "failed": failed, "tests": list(map(_to_json, outcomes))})
    else:
        click.echo(f"\n{len(outcomes) - failed} passed, {failed} failed")
    if failed:
        raise SystemExit(1)


def _print(outcome: "Outcome") -> None:
    failure = outcome.failure
    click.echo(f"{paint('FAIL', 'deny') if failure else paint('ok  ', 'allow')}  {printable(outcome.scenario.name)}")
    if failure:
        click.echo(printable(f"      {failure.step.span}: {failure.message}"))
        if failure.explanation:
            click.echo(f"\n{textwrap.indent(failure.explanation, ' ' * 6)}\n")


def _to_json(outcome: "Outcome") -> dict[str, Any]:
    span, failure = outcome.scenario.span, outcome.failure
    return {
        "name": outcome.scenario.name,
        "file": span.file.path,
        "line": span.line,
        "passed": failure is None,
        "failure": failure
        and {"line": failure.step.span.line, "message": failure.message, "explanation": failure.explanation},
    }
