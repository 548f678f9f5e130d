"""python -m fuzz.api"""

import importlib.util
import os
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from apc.language.vocabulary import HOST, OPERATOR, TOKEN_ROLES
from tests.support.serving import Served

_HERE = Path(__file__).parent


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--seconds", type=click.IntRange(1), default=60, show_default=True, help="For each role.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--role", "roles", type=click.Choice(TOKEN_ROLES), multiple=True, help="Default: each.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(seconds: int, seed: int, roles: tuple[str, ...], options: tuple[str, ...]) -> None:
    """Run schemathesis, with any further OPTIONS, against an `apc serve` on loopback. Exits 1 on a finding."""
    if importlib.util.find_spec("schemathesis") is None:
        raise click.UsageError('this needs the `fuzz` extra: pip install --constraint constraints.txt ".[fuzz]"')
    bounds = (f"--max-time={seconds}", f"--seed={seed}", *options)
    failed = [role for role in roles or TOKEN_ROLES if not _passes(role, bounds)]
    click.echo(f"findings for: {', '.join(failed)}" if failed else "no finding")
    raise SystemExit(bool(failed))


def _passes(role: str, options: tuple[str, ...]) -> bool:
    with TemporaryDirectory() as folder, closing(Served(_HERE, store=Path(folder) / "state.db")) as server:
        tokens = {each: server.token(each) for each in TOKEN_ROLES}
        environment = os.environ | {
            "SCHEMATHESIS_HOOKS": "fuzz.api.hooks",
            "PYTHONPATH": os.pathsep.join([str(_HERE.parents[1]), *sys.path]),
            "FUZZ_URL": server.url,
            "FUZZ_HOST_TOKEN": tokens[HOST],
            "FUZZ_OPERATOR_TOKEN": tokens[OPERATOR],
            "no_proxy": "*",
        }
        program = [sys.executable, "-m", "schemathesis.cli", f"--config-file={_HERE / 'schemathesis.toml'}", "run"]
        chosen = [f"--include-tag={role}", "--include-tag=open", f"--header=Authorization: Bearer {tokens[role]}"]
        command = [*program, f"{server.url}/openapi.json", *chosen, *options]
        status = subprocess.run(command, cwd=folder, env=environment, check=False).returncode
        log = server.log()
    errors = [line for line in log if line["level"] == "error"]
    for line in errors[:10]:
        click.echo(f"the server logged: {line}")
    answers = Counter(line["status"] for line in log if "status" in line)
    click.echo(f"{role}: the server answered {', '.join(f'{n:,} x {code}' for code, n in sorted(answers.items()))}")
    return status == 0 and not errors


if __name__ == "__main__":
    main()
