"""A gate on a durable store and an OPA of its own, and the timing of its decisions."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from apc import Gate, Session
from apc.backends.local import LocalBackend
from apc.bundle.build import compile_folder
from apc.opa.process import ManagedOpa
from apc.sidecar.clock import keep_time
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from benchmarks.speed import workload

_CONSTANT_POLICY = b'package apc.floor\n\nimport rego.v1\n\ndecision := {"effect": "allow"}\n'


@dataclass(frozen=True)
class Rig:
    gate: Gate
    opa: ManagedOpa
    store: Path


@contextmanager
def rig(manifests: Path, store: Path) -> Iterator[Rig]:
    """As Gate.local wires it, except that its OPA has a constant policy too, as data.apc.floor.decision."""
    bundle = compile_folder(manifests)
    archive = replace(bundle, files={**bundle.files, "apc/floor.rego": _CONSTANT_POLICY}).archive()
    with closing(ManagedOpa(archive)) as opa, closing(open_store(store)) as opened:
        timed, clock = keep_time(opened)
        yield Rig(Gate(LocalBackend(Sidecar(opa, timed, clock=clock))), opa, store)


class Caller:
    """Makes the workload's calls in one session. Each takes a sample, and must get the answer that is meant for it."""

    def __init__(self, session: Session, calls: Iterator[workload.Call] | None = None) -> None:
        self.session = session
        self.effects: list[str] = []
        self._calls = calls or workload.calls()

    def __call__(self) -> float:
        call = next(self._calls)
        start = time.perf_counter()
        decision = self.session.decide(call.tool, call.args)
        seconds = time.perf_counter() - start
        call.confirm(decision)
        self.effects.append(decision.effect)
        return seconds


def confirm_recorded(store: Path | str, session_id: str, effects: list[str]) -> None:
    """By a connection of its own, which sees only what was committed. The first call came with the opening."""
    with closing(open_store(store)) as opened, opened.read() as reader:
        recorded = Counter(record.effect for record in reader.records(session_id) if record.kind == "call")
    if recorded != Counter(["allow", *effects]):
        raise SystemExit(f"the store does not hold the calls that were timed: {recorded}")


def megabytes(pid: int | None, field: str) -> float:
    """VmRSS is what the process holds now, and VmHWM the most that it ever has."""
    [kilobytes] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6
