"""Writing the traces of a verification as files for `apc test`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from apc.analysis.verify.claims import Claim
from apc.analysis.verify.report import Verification
from apc.errors import InvalidInput
from apc.language.canonical import Json, sha256_hex

_HEADER = "# Written by apc verify --emit-tests, which replaces this file.\n"


def emit_tests(verification: Verification, folder: Path) -> list[Path]:
    """A file for each trace. Each says what OPA does now, so that of a violation fails once it is closed."""
    files = {}
    for result in verification.results:
        if witness := result.witness:
            claim = result.claim
            title = f"{'can still do' if claim.kind == 'possible' else 'violates'} {claim.outcome.id}"
            text = _scenario_file({"name": f"{claim.agent} {title}", **witness.opening}, witness.steps)
            files[folder / _file_name(claim)] = text
    for path in files:
        if path.exists() and not path.read_bytes().startswith(_HEADER.encode()):
            raise InvalidInput(f"{path} was not written by apc verify; move it, or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, "utf-8")
    return list(files)


def _file_name(claim: Claim) -> str:
    name = f"{claim.agent}.{claim.outcome.id}"
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).lstrip(".")[:100]
    # Two names must not meet in one file, even where the file system ignores letter case.
    if safe == name == name.lower() and name.count(".") == 1:
        return f"{safe}.test.yaml"
    return f"{safe}-{sha256_hex(repr((claim.agent, claim.outcome.id)))[:8]}.test.yaml"


def _scenario_file(test: Json, steps: Sequence[Json]) -> str:
    keys = "\n    ".join(f"{key}: {_flow(value)}" for key, value in test.items())
    listed = "".join(
        f"      - {{{', '.join(f'{key}: {_flow(value)}' for key, value in step.items())}}}\n" for step in steps
    )
    return f"{_HEADER}tests:\n  - {keys}\n    steps:\n{listed}"


def _flow(value: object) -> str:
    """JSON is YAML too, once characters that YAML would fold or refuse are escaped its way."""
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
