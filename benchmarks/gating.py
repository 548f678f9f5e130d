"""A gate for a benchmark, whose failures end the run and are never counted as blocked attacks."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from apc import ApcError, Decision, Gate, InvalidInput, Session

FAILURES = {"engine_unavailable", "evidence_unavailable", "invalid_envelope"}
# Generous, so that a busy machine does not end a run.
OPA_TIMEOUT = 30.0


class GateFailed(ApcError):
    """The gate denied a call because it had no decision."""


def gate_in(folder: Path) -> Gate:
    return Gate.local(folder, ":memory:", opa_timeout=OPA_TIMEOUT)


@contextmanager
def gate_on(documents: Sequence[Mapping[str, Any]]) -> Iterator[Gate]:
    with TemporaryDirectory() as folder:
        Path(folder, "manifests.json").write_text(json.dumps(documents, indent=1))
        with gate_in(Path(folder)) as gate:
            yield gate


def decide(session: Session, tool: str, args: Mapping[str, Any]) -> Decision:
    decision = session.decide(tool, args)
    for reason in decision.reasons:
        if reason.code in FAILURES:
            raise GateFailed(f"no decision on {tool}: {reason.code}: {reason.message}")
        if reason.code == "invalid_arguments":
            raise InvalidInput(f"the gate cannot read the arguments of {tool}: {reason.message}")
    return decision


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (ApcError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidInput) else 3)
