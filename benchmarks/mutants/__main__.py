"""python -m benchmarks.mutants: exits with 1 if a mutant survives that redundant.yaml does not explain."""

import argparse
import logging
import os
import sys
from collections import Counter
from pathlib import Path

import yaml

from apc.opa.binary import OPA_VERSION, cached_program
from benchmarks.mutants.hunt import Hunt
from benchmarks.mutants.removals import mutants_of
from benchmarks.mutants.suites import SUITES, try_suites
from benchmarks.tables import markdown_table
from tests.support.paths import REPOSITORY


def redundant_names() -> set[str]:
    groups = yaml.safe_load(Path(__file__).with_name("redundant.yaml").read_text())
    return {name for group in groups for name in group["mutants"]}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("suites", nargs="*", type=Path, default=SUITES, help="folders of scenarios, and test files")
    parser.add_argument("--match", default="", help="try only the mutants with this text in their names")
    parser.add_argument("--again", type=Path, help="try only the survivors in this output of an earlier run")
    parser.add_argument("--killers", action="store_true", help="name the test that killed each mutant")
    options = parser.parse_args()
    os.environ.update(GOGC="400", GOMAXPROCS="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    # The sidecar logs each answer that a mutant has spoilt.
    logging.getLogger("apc").addHandler(logging.NullHandler())

    mutants = mutants_of(REPOSITORY / "rego_templates/apc", cached_program("opa", OPA_VERSION))
    redundant = redundant_names()
    gone = sorted(name for name in redundant - {mutant.name for mutant in mutants} if options.match in name)
    mutants = [mutant for mutant in mutants if options.match in mutant.name]
    if options.again:
        earlier = options.again.read_text()
        mutants = [mutant for mutant in mutants if f": {mutant.name}\n" in earlier]

    hunt = Hunt({number: mutant for number, mutant in enumerate(mutants) if mutant.name not in redundant})
    with hunt.serving():
        try_suites(hunt, options.suites)

    for number, killer in sorted(hunt.killers.items()) if options.killers else ():
        print(f"{mutants[number].name} is killed by {killer}")
    for mutant in hunt.living.values():
        print(f"survives at line {mutant.line}: {mutant.name}")
    for name in gone:
        print(f"listed as redundant, but not in the library: {name}")
    columns = {
        "Mutants": Counter(mutant.kind for mutant in mutants),
        "Killed": Counter(mutants[number].kind for number in hunt.killers),
        "Listed as redundant": Counter(mutant.kind for mutant in mutants if mutant.name in redundant),
        "Unexplained": Counter(mutant.kind for mutant in hunt.living.values()),
    }
    rows = [[kind, *(counts[kind] for counts in columns.values())] for kind in ("condition", "rule", "default")]
    print(markdown_table(["Removed", *columns], [*rows, ["all", *(counts.total() for counts in columns.values())]]))
    print(f"{hunt.tests_run} tests, {sum(os.times()[:4]):.0f} s of CPU")
    return 1 if hunt.living or gone else 0


if __name__ == "__main__":
    sys.exit(main())
