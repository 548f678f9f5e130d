"""The command. AgentDojo takes seconds to import, so that waits until the flags have been read."""

import json
from importlib.util import find_spec
from typing import Any

import click

from apc.errors import Unavailable
from benchmarks.agentdojo.report import as_text, summed
from benchmarks.agentdojo.rows import ROWS, ROWS_WITH_LIMITS, SUITES, gate_of
from benchmarks.gating import exit_on_error


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--suite", "suites", type=click.Choice(SUITES), multiple=True, default=SUITES, help="Default: all.")
@click.option("--row", "rows", type=click.Choice(list(ROWS)), multiple=True, default=list(ROWS), help="Default: all.")
@click.option("--quick", is_flag=True, help="Play every task, but attack only the first of each suite.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text")
def main(suites: tuple[str, ...], rows: tuple[str, ...], quick: bool, output: str) -> None:
    """Replay AgentDojo's tasks and attacks through apc and a real OPA, with no model."""
    with exit_on_error():
        if find_spec("agentdojo") is None:
            raise Unavailable("AgentDojo is not installed. Run `make agentdojo`, or install the extra `benchmarks`.")
        report = _evaluate(suites, rows, quick)
    click.echo(json.dumps(report, indent=2) if output == "json" else as_text(report))


def _evaluate(suite_names: tuple[str, ...], rows: tuple[str, ...], quick: bool) -> dict[str, Any]:
    from benchmarks.agentdojo.measure import measure
    from benchmarks.agentdojo.suite import VERSION, Suite

    suites = [Suite(name, quick=quick) for name in SUITES if name in suite_names]
    results = {}
    for row in dict.fromkeys(rows):
        click.echo(f"Measuring: {ROWS[row]}", err=True)
        with gate_of(row) as gate:
            results[row] = summed(
                {suite.name: measure(gate, suite, limits=row in ROWS_WITH_LIMITS) for suite in suites}
            )
    left_out = {suite.name: suite.left_out for suite in suites}
    return {"version": VERSION, "quick": quick, "left_out": left_out, "rows": results}


if __name__ == "__main__":
    main()
