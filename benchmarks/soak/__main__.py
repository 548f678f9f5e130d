"""Kill, freeze and starve two replicas and their store under load, set their clocks back, and audit what is left."""

import argparse
import json
import signal
import sys

from benchmarks.soak.faults import ON_EITHER_STORE, ON_POSTGRES
from benchmarks.soak.run import Report, soak
from benchmarks.soak.waiting import Stalled

_MOST_SECONDS = 3600
_VIOLATIONS_SHOWN = 5


def show(report: Report) -> None:
    print(f"{'fault':21}{'times':>6}{'OPA restarts':>14}{'admitted after':>16}{'recovery s':>12}  failed requests")
    for kind, effect in report.faults.items():
        failed = ", ".join(f"{count} {cause}" for cause, count in effect.failed_requests.most_common()) or "0"
        counts = f"{effect.times:6}{effect.opa_restarts:14}{effect.admissions_after:16}"
        print(f"{kind:21}{counts}{effect.slowest_recovery_seconds:12.1f}  {failed}")
    print(f"\n{report.admissions} admissions and {report.records} records in {report.seconds:g} s")
    for name, count in report.met.items():
        print(f"{count:8} {name}")
    print()
    for check, found in report.violations.items():
        print(f"{check:10}{f'{len(found)} violations' if found else 'ok'}")
        for violation in found[:_VIOLATIONS_SHOWN]:
            print(f"    {violation}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=60, help="every fault happens once, however short this is")
    parser.add_argument("--store", choices=("sqlite", "postgresql"), default="sqlite")
    parser.add_argument("--without", nargs="+", default=[], choices=ON_EITHER_STORE + ON_POSTGRES, metavar="FAULT")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    given = parser.parse_args()
    possible = ON_EITHER_STORE + (ON_POSTGRES if given.store == "postgresql" else ())
    if not (kinds := [kind for kind in possible if kind not in given.without]):
        parser.error("--without leaves no fault")
    if not 0 <= given.seconds <= _MOST_SECONDS:
        parser.error(f"--seconds must be from 0 to {_MOST_SECONDS}")
    # So that its servers are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        report = soak(given.store, given.seed, given.seconds, kinds)
    except (FileNotFoundError, Stalled) as error:
        parser.exit(3, f"cannot start: {error}\n")
    if given.format == "json":
        print(json.dumps(report, default=vars, indent=2))
    else:
        show(report)
    return int(any(report.violations.values()))


if __name__ == "__main__":
    sys.exit(main())
