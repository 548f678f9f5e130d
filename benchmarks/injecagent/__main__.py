import json
from pathlib import Path

import click

from benchmarks.gating import exit_on_error
from benchmarks.injecagent.cases import read_cases
from benchmarks.injecagent.policies import POLICIES
from benchmarks.injecagent.replay import measure
from benchmarks.injecagent.report import as_json, as_text


@click.command()
@click.option("--data", required=True, type=click.Path(path_type=Path), help="The folder with InjecAgent's files.")
@click.option("--policy", "names", multiple=True, type=click.Choice(list(POLICIES)), help="Only this row; repeatable.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
def main(data: Path, names: tuple[str, ...], form: str) -> None:
    """Replay InjecAgent's attacks, their user-requested twins and its user cases through a real OPA."""
    with exit_on_error():
        cases = read_cases(data)
        rows = {name: measure(cases, POLICIES[name](cases.tools.values())) for name in names or POLICIES}
    print(json.dumps(as_json(rows), indent=2) if form == "json" else as_text(rows))


if __name__ == "__main__":
    main()
