"""Time `apc verify` and `apc diff` on a large agent, and count their unknowns on random manifests."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from apc.language.canonical import Json
from benchmarks.analysis import company, random_manifests
from benchmarks.tables import markdown_table


def timed(*words: str | Path) -> tuple[float, Json]:
    """A whole command, with the start of Python and of OPA."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "apc", *words, "--format=json"], capture_output=True, check=False)
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - started, json.loads(done.stdout)


def saved(folder: Path, documents: Sequence[Json]) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "company.yaml").write_text(yaml.safe_dump_all(documents, sort_keys=False))
    return folder


def speed_rows(folder: Path, runs: int) -> Iterator[list[str]]:
    def row(name: str, *words: str | Path) -> list[str]:
        seconds, (result, *_) = zip(*(timed(*words) for _ in range(runs)), strict=True)
        statuses = Counter(outcome["status"] for outcome in result.get("outcomes", ()))
        answer = result.get("verdict") or ", ".join(f"{count} {status}" for status, count in statuses.items())
        return [name, f"{statistics.median(seconds):.1f} s", answer]

    old = saved(folder / "old", company.documents())
    yield row("`verify`, 12 outcomes", "verify", old)
    for name, edited in company.edits():
        yield row(f"`diff`, {name}", "diff", old, saved(folder / "new", edited))


def unknown_rows(folder: Path, seeds: range) -> Iterator[list[str]]:
    for number, family in enumerate(random_manifests.FAMILIES):
        statuses, verdicts = list[str](), list[str]()
        for seed in seeds:
            old, new = random_manifests.write(family, seed, folder / f"{number}-{seed}")
            statuses += (outcome["status"] for outcome in timed("verify", old)[1]["outcomes"])
            changes = timed("diff", old, new)[1]["agents"]
            # The others are its sub-agents, or agents that the edit has left alone.
            verdicts += (c["verdict"] for c in changes if c["agent"].startswith("lead") and "aide" not in c["agent"])
        shares = ((answers.count("unknown"), len(answers)) for answers in (statuses, verdicts))
        yield [family, *(f"{count} of {whole:,} ({count / whole:.1%})" for count, whole in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.analysis", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of each timed command; 0 skips them")
    parser.add_argument("--seeds", type=int, default=8, help="of each family of random manifests; 0 skips them")
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.runs > 0:
            print(markdown_table(["Command", "Median", "Answer"], speed_rows(Path(scratch), given.runs)), end="\n\n")
        if given.seeds > 0:
            rows = unknown_rows(Path(scratch), range(given.first_seed, given.first_seed + given.seeds))
            print(markdown_table(["Random manifests with", "Unknown outcomes", "Unknown verdicts"], rows))


if __name__ == "__main__":
    main()
