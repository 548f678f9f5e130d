"""python -m fuzz"""

import faulthandler
import itertools
import random
import time
import traceback
from collections import Counter

import click

from fuzz import conditions, files, filters, globs
from fuzz.rounds import Target

TARGETS: dict[str, Target] = {
    "conditions": conditions.play,
    "globs": globs.play,
    "filters": filters.play,
    "files": files.play,
}


@click.command()
@click.argument("names", metavar="[TARGET]...", type=click.Choice(list(TARGETS)), nargs=-1)
@click.option("--seconds", type=click.FloatRange(0), default=30, show_default=True, help="For each target.")
@click.option("--seed", type=int, default=0, show_default=True, help="Of the first round. Each round has the next.")
def main(names: tuple[str, ...], seconds: float, seed: int) -> None:
    """Fuzz each TARGET, or all, in whole rounds until its time is up. Exits 1 on a finding."""
    passed = [_run(name, seconds, seed) for name in names or TARGETS]
    raise SystemExit(not all(passed))


def _run(name: str, seconds: float, first_seed: int) -> bool:
    counts: Counter[str] = Counter()
    deadline = time.monotonic() + seconds
    for seed in itertools.count(first_seed):
        try:
            TARGETS[name](random.Random(seed), counts)
        except Exception:
            click.echo(traceback.format_exc(), err=True)
            click.echo(f"{name}: a finding. To see it again: python -m fuzz {name} --seed {seed} --seconds 0")
            return False
        if time.monotonic() >= deadline:
            break
    tally = ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))
    click.echo(f"{name}: no finding in seeds {first_seed} to {seed}: {tally}")
    return True


if __name__ == "__main__":
    # A parser in C may end the process.
    faulthandler.enable()
    main()
