"""Hold a compile's output to `opa fmt`, `opa check --strict` and `regal lint`: check_rego.py OUT"""

import subprocess
import sys
from pathlib import Path

from apc.opa.binary import OPA_VERSION, cached_program

OPA_VERSIONS = ("0.70.0", OPA_VERSION)
REGAL_VERSION = "0.39.0"


def complaints(out: Path) -> list[str]:
    bundle = out / "bundle"
    regal = cached_program("regal", REGAL_VERSION)
    commands: list[list[str | Path]] = [[regal, "lint", "--fail-level=warning", "--format=compact", bundle]]
    for version in OPA_VERSIONS:
        opa = cached_program("opa", version)
        commands.append([opa, "fmt", "--diff", "--fail", bundle])
        commands.append([opa, "check", "--strict", "--schema", out / "schemas", "--bundle", bundle])
    environment = {"REGAL_DISABLE_VERSION_CHECK": "true"}
    results = [subprocess.run(command, capture_output=True, text=True, env=environment) for command in commands]
    return [f"{' '.join(map(str, run.args))}\n{run.stdout}{run.stderr}" for run in results if run.returncode]


if __name__ == "__main__":
    found = complaints(Path(sys.argv[1]))
    print("\n".join(found) or f"The Rego passes Regal {REGAL_VERSION} and OPA {' and '.join(OPA_VERSIONS)}.")
    sys.exit(bool(found))
