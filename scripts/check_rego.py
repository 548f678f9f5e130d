"""Hold a compile's output to `opa fmt`, `opa check --strict` and `regal lint`: check_rego.py OUT"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    failed = [f"{' '.join(map(str, run.args))}\n{run.stdout}{run.stderr}" for run in results if run.returncode]
    return failed or [found for path in sorted(bundle.rglob("*.rego")) for found in fragile_comprehensions(path)]


def fragile_comprehensions(path: Path) -> list[str]:
    """OPA 1.21.0 is reported to fail on a `some ... in` comprehension inside an object literal."""
    command: list[str | Path] = [
        cached_program("opa", OPA_VERSION),
        "parse",
        "--format=json",
        "--json-include=locations",
        path,
    ]
    module = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    inside = (node for literal in _nodes(module) if literal.get("type") == "object" for node in _nodes(literal))
    rows = {node["location"]["row"] for node in inside if "symbols" in node}
    return [f"{path}:{row}: move this comprehension out of the object literal" for row in sorted(rows)]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(child)


if __name__ == "__main__":
    found = complaints(Path(sys.argv[1]))
    print("\n".join(found) or f"The Rego passes Regal {REGAL_VERSION} and OPA {' and '.join(OPA_VERSIONS)}.")
    sys.exit(bool(found))
